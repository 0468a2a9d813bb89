"""SkillServer in another process, over stdio and streamable HTTP, in both eras of the protocol."""

import os
import sys
from urllib.parse import urlsplit

import httpx2
import psutil
import pytest
from mcp import Client, StdioServerParameters
from mcp.extensions.skills.client import SkillsClientExtension

from tests.support.mcp_process import listening
from tests.support.skills import write_skill

pytestmark = pytest.mark.anyio

SERVER = (
    "import sys; from skillcore_mcp import SkillServer; "
    "server = SkillServer(sys.argv[1], scripts=True); "
    "server.serve_http(port=int(sys.argv[2])) if sys.argv[2:] else server.serve_stdio()"
)
COUNT = """
with open("runs", "a") as file:
    file.write("x")
print("run number", len(open("runs").read()))
"""


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    folder = write_skill(tmp_path_factory.mktemp("skills"), "count", files={"count.py": COUNT})
    return [sys.executable, "-c", SERVER, str(folder)]


@pytest.fixture(scope="module")
def url(command, tmp_path_factory):
    env = {**os.environ, "SKILLCORE_CACHE_DIR": str(tmp_path_factory.mktemp("cache"))}
    with listening(command, env=env) as url:
        yield url


async def run_number(client):
    call = {"skill_name": "count", "script_name": "count.py"}
    result = await client.call_tool("run_skill_script", call)
    return int(result.content[0].text.partition("run number ")[2][0])


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.parametrize("transport", ["stdio", "http"])
async def test_the_extension_and_the_tools_work(command, url, transport, mode):
    stdio = StdioServerParameters(command=command[0], args=command[1:], env=dict(os.environ))
    target = url if transport == "http" else stdio
    async with Client(target, mode=mode, extensions=[SkillsClientExtension()]) as client:
        extension = client.extension(SkillsClientExtension)
        [entry] = (await extension.list_skills()).skills
        assert (await extension.read_file(entry, "count.py")).text == COUNT
        loaded = await client.call_tool("load_skill", {"skill_name": "count"})
        assert "Instructions of count." in loaded.content[0].text
        # Stateless HTTP has nothing by which to find a working folder again.
        second = 1 if (transport, mode) == ("http", "auto") else 2
        assert [await run_number(client), await run_number(client)] == [1, second]


async def test_http_clients_do_not_share_a_working_folder(url):
    async with Client(url, mode="legacy") as first, Client(url, mode="legacy") as second:
        assert [await run_number(client) for client in (first, second, first)] == [1, 1, 2]


def test_http_listens_on_loopback_only(url):
    addresses = [
        connection.laddr
        for child in psutil.Process().children()
        for connection in child.net_connections()
        if connection.status == psutil.CONN_LISTEN
    ]
    assert [ip for ip, port in addresses if port == urlsplit(url).port] == ["127.0.0.1"]


@pytest.mark.parametrize(
    ("header", "status"), [({"Host": "site.example"}, 421), ({"Origin": "https://a.example"}, 403)]
)
def test_a_web_page_cannot_reach_the_server(url, header, status):
    ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
    assert httpx2.post(url, json=ping, headers=header, trust_env=False).status_code == status
