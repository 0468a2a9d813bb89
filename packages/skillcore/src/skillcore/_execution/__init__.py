"""Running one script: its command line, and the host, sandbox or container that runs it."""
