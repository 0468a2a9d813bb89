"""An S3 server on loopback: moto, or MinIO where `minio` is on PATH.

with S3Server() as server:
    server.put("acme", {"skills/pdf/SKILL.md": text})
    Registry.load(FsspecSource("s3://acme/skills", **server.options))  # or set `server.env`
    server.requests, server.stop(), server.start()

Clients reach it through a relay, which counts requests, and can stop while the data stays.
"""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property

KINDS = ["moto", "minio"] if shutil.which("minio") else ["moto"]

_KEY, _SECRET = "dummy-key", "dummy-secret"
_REQUEST = re.compile(rb"(?:GET|HEAD|PUT|POST|DELETE) /\S*(?= HTTP/1\.1\r\n)")


class S3Server:
    def __init__(self, kind="moto"):
        self.kind = kind
        self.port = 0
        self.requests = []  # "METHOD /path", without those of `client`
        self.intercept = None  # called with each of those; bytes that it returns are the answer
        self._listener = None
        self._connections = set()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def options(self):
        return {"endpoint_url": self.url, "key": _KEY, "secret": _SECRET}

    @property
    def env(self):
        return {
            "AWS_ENDPOINT_URL": self.url,
            "AWS_ACCESS_KEY_ID": _KEY,
            "AWS_SECRET_ACCESS_KEY": _SECRET,
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    @cached_property
    def client(self):
        """A boto3 client that goes round the relay."""
        import boto3

        session = boto3.Session(_KEY, _SECRET, region_name="us-east-1")
        return session.client("s3", endpoint_url=self.direct_url)

    def put(self, bucket, files):
        """Upload `files`, making the bucket if need be."""
        client = self.client
        with suppress(client.exceptions.BucketAlreadyOwnedByYou):
            client.create_bucket(Bucket=bucket)
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda k: client.put_object(Bucket=bucket, Key=k, Body=files[k]), files))

    def start(self):
        self._listener = socket.create_server(("127.0.0.1", self.port), backlog=256)
        self.port = self._listener.getsockname()[1]
        _in_background(self._accept, self._listener)
        return self

    def stop(self):
        for connection in filter(None, [self._listener, *self._connections]):
            _hang_up(connection)
        self._listener = None

    def __enter__(self):
        self._folder = tempfile.TemporaryDirectory()
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._address = _, port = probe.getsockname()
        self.direct_url = f"http://127.0.0.1:{port}"
        command = {
            "moto": [sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)],
            "minio": ["minio", "server", "--address", f"127.0.0.1:{port}", self._folder.name],
        }[self.kind]
        env = {
            "PATH": os.environ["PATH"],
            "HOME": self._folder.name,
            "AWS_EC2_METADATA_DISABLED": "true",
            "MINIO_ROOT_USER": _KEY,
            "MINIO_ROOT_PASSWORD": _SECRET,
            **dict.fromkeys(["MINIO_UPDATE", "MINIO_BROWSER", "MINIO_CALLHOME_ENABLE"], "off"),
        }
        silent = subprocess.DEVNULL
        self._process = subprocess.Popen(command, env=env, stdout=silent, stderr=silent)
        try:
            self._wait_until_ready()
        except BaseException:
            self.__exit__()
            raise
        return self.start()

    def __exit__(self, *_):
        self.stop()
        self._process.kill()
        self._process.wait()
        self._folder.cleanup()

    def _wait_until_ready(self):
        deadline = time.monotonic() + 60
        while self._process.poll() is None and time.monotonic() < deadline:
            with suppress(OSError, self.client.exceptions.ClientError):
                socket.create_connection(self._address).close()
                self.client.list_buckets()
                return
            time.sleep(0.05)
        raise RuntimeError(f"{self.kind} did not start")

    def _accept(self, listener):
        with suppress(OSError):
            while True:
                client, _ = listener.accept()
                server = socket.create_connection(self._address)
                self._connections |= {client, server}
                _in_background(self._relay, client, server, True)
                _in_background(self._relay, server, client, False)

    def _relay(self, source, target, from_client):
        with suppress(OSError):
            target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(2**18):
                if from_client and (request := _REQUEST.match(data)):
                    self.requests.append(request[0].decode())
                    if self.intercept and (answer := self.intercept(request[0].decode())):
                        source.sendall(answer)
                        continue
                target.sendall(data)
        for connection in (source, target):
            _hang_up(connection)
            self._connections.discard(connection)


def error_response(status, code):
    """What S3 sends for an error, to return from `intercept`."""
    body = f"<Error><Code>{code}</Code><Message>{code}</Message></Error>"
    return f"HTTP/1.1 {status} Error\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()


def _in_background(function, *arguments):
    threading.Thread(target=function, args=arguments, daemon=True).start()


def _hang_up(connection):
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
    connection.close()
