"""The commands that write a new skill."""
