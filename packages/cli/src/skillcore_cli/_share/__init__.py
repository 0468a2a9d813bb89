"""The commands that install, publish and serve skills."""

from .._declare import Command

COMMANDS: list[Command] = []
