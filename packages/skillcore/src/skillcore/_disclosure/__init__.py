"""What the model sees and may do: catalog, tools and session."""
