"""The commands that find what is wrong with skills."""
