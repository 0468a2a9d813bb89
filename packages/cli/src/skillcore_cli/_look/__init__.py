"""The commands that read skills and change nothing."""
