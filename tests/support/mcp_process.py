"""An MCP server in a child process."""

import socket
import subprocess
import time
from contextlib import contextmanager


@contextmanager
def listening(command, **options):
    """Run `command` with a free port as its last argument, until the block ends. Yields its URL."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = probe.getsockname()
    with subprocess.Popen([*command, str(address[1])], **options) as process:
        try:
            while not _accepts(address):
                assert process.poll() is None, "the server did not start"
                time.sleep(0.05)
            yield f"http://127.0.0.1:{address[1]}/mcp"
        finally:
            process.terminate()


def _accepts(address):
    with socket.socket() as client:
        return client.connect_ex(address) == 0
