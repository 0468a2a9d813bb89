"""Talking to a model. Only `choice` can be imported without the agent extra."""
