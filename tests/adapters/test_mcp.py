"""SkillServer, through the SDK's own client, in memory."""

import asyncio
import base64
import logging
import signal
import subprocess
import sys

import pytest
from mcp import Client, MCPError
from mcp.extensions.skills.client import SkillsClientExtension
from mcp.extensions.skills.types import LIST_SKILLS, ListSkillsRequestParams

from skillcore import PythonSkill, Registry, Snapshot, Toolkit
from skillcore_mcp import SkillServer
from tests.support.skills import skill_md, write_files, write_skill

pytestmark = pytest.mark.anyio

PNG = b"\x89PNG\r\n\x1a\n\xff"
MARK = "import sys; open(sys.argv[1], 'w').close()"


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def skills(tmp_path):
    files = {"a b/é#%41.md": "Odd", "logo.png": PNG, "form.pdf": b"%PDF-1", "mark.py": MARK}
    write_skill(tmp_path / "skills", "pdf", files={**files, "empty": "", ".env": "KEY=1"})
    write_skill(tmp_path / "skills", "csv")
    return tmp_path / "skills"


def connect(skills, **options):
    return Client(SkillServer(skills, **options), extensions=[SkillsClientExtension()])


async def listed(client):
    result = await client.extension(SkillsClientExtension).list_skills()
    return {skill.name: skill for skill in result.skills}


async def verified(client, name, path="SKILL.md"):
    extension = client.extension(SkillsClientExtension)
    entry = (await extension.get_skill(f"skill://{name}/SKILL.md")).skill
    return (await extension.read_file(entry, path)).content


async def error_of(request):
    with pytest.raises(MCPError) as caught:
        await request
    return caught.value.code, caught.value.message


async def tools_of(client):
    return {tool.name: tool for tool in (await client.list_tools()).tools}


class Counting:
    """A remote source that notes what is fetched."""

    def __init__(self, files):
        self.files, self.fetched = files, []

    def open(self):
        listing = {path: (len(text), 1) for path, text in self.files.items()}
        return Snapshot("db://acme", listing, self.fetch)

    def fetch(self, path, _):
        self.fetched.append(path)
        return self.files[path].encode()


async def test_every_listed_file_passes_the_clients_verification(skills):
    async with connect(skills) as client:
        entries = await listed(client)
        assert list(entries) == ["csv", "pdf"]
        contents = [await verified(client, "pdf", file.uri) for file in entries["pdf"].resources]
    assert contents == [skill_md("pdf").encode(), b"Odd", b"", b"%PDF-1", PNG, MARK.encode()]


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("name: a\ndescription: D\nlevel: 2", {"name": "a", "description": "D", "level": 2}),
        ("name: My Skill\ndescription: D", {"name": "my-skill", "description": "D"}),
        ("name: ../../up\ndescription: D", {"name": "up", "description": "D"}),
        ("description: Use when: C #1", {"name": "folder", "description": "Use when: C #1"}),
        ("name: 1e3\ndescription: " + "x" * 2000, {"name": "1e3", "description": "x" * 1024}),
        (
            "name: a\ndescription: D\nallowed-tools: [Read, Bash]\nmetadata: {v: 1.10, n: [x]}",
            {
                "name": "a",
                "description": "D",
                "allowed-tools": "Read Bash",
                "metadata": {"v": "1.10", "n": '["x"]'},
            },
        ),
    ],
)
async def test_a_loosely_written_skill_is_served_in_a_form_that_clients_accept(
    tmp_path, header, expected
):
    write_files(tmp_path, {"folder/skill.md": f"---\n{header}\n---\n\n  Indented body\n"})
    async with connect(tmp_path) as client:
        [entry] = (await listed(client)).values()
        assert entry.frontmatter == expected
        assert (await verified(client, entry.name)).endswith(b"---\n\n  Indented body\n")


async def test_names_that_clients_would_refuse_never_displace_or_lose_a_skill(tmp_path):
    for folder, name in enumerate(["A B", "a-b", "a_b", "表格"]):
        write_files(tmp_path, {f"{folder}/SKILL.md": skill_md(name)})
    async with connect(tmp_path) as client:
        entries = await listed(client)
    assert len(entries) == 4
    assert entries["a-b"].description == "Does a-b things."


async def test_a_renamed_skill_has_only_its_new_name(skills):
    async with connect(Registry.load(skills).prefixed("acme-")) as client:
        assert list(await listed(client)) == ["acme-csv", "acme-pdf"]
        assert b"name: acme-csv\n" in await verified(client, "acme-csv")
        assert (await error_of(client.read_resource("skill://csv/SKILL.md")))[0] == -32602


async def test_hidden_skills_look_like_missing_ones_by_every_route(skills):
    write_skill(skills / "pdf", "deploy", extra="disable-model-invocation: true\n")
    write_skill(skills, "payroll", files={"pay.md": "Secret"})
    server = SkillServer(Registry.load(skills).select(exclude=["payroll"]))
    async with (
        Client(server, extensions=[SkillsClientExtension()]) as client,
        Client(server) as old,
    ):

        async def answers(name):
            uri = f"skill://{name}/SKILL.md"
            file = {"skill_name": name, "resource_name": "pay.md"}
            return [
                await error_of(client.extension(SkillsClientExtension).get_skill(uri)),
                await error_of(client.read_resource(uri)),
                await error_of(client.read_resource(f"skill://pdf/{name}/SKILL.md")),
                (await client.call_tool("load_skill", {"skill_name": name})).content,
                (await client.call_tool("read_skill_resource", file)).content,
            ]

        assert await answers("deploy") == await answers("payroll") == await answers("absent")
        shown = repr([await listed(client), await old.list_resources(), await old.list_tools()])
    assert "deploy" not in shown
    assert "payroll" not in shown


@pytest.mark.parametrize(
    "path", [".env", "../csv/SKILL.md", "%2e%2e/csv/SKILL.md", "link", "/etc/passwd", "", "%00"]
)
async def test_only_bundled_files_can_be_read(skills, path):
    (skills / "pdf/link").symlink_to(skills / "csv/SKILL.md")
    async with connect(skills) as client:
        assert (await error_of(client.read_resource(f"skill://pdf/{path}")))[0] == -32602


async def test_a_toolkit_without_resources_serves_no_bundled_file(skills):
    async with connect(Toolkit(skills, resources=False)) as client:
        assert len((await listed(client))["pdf"].resources) == 1
        assert (await error_of(client.read_resource("skill://pdf/logo.png")))[0] == -32602


async def test_a_file_over_the_limit_is_refused(skills):
    write_files(skills, {"pdf/big": bytes(2**24 + 1)})
    async with connect(skills) as client:
        assert "16 MiB" in (await error_of(client.read_resource("skill://pdf/big")))[1]


async def test_digests_follow_edits_and_the_list_follows_a_refresh(skills):
    toolkit = Toolkit(skills)
    async with connect(toolkit) as client:
        await listed(client)
        (skills / "pdf/logo.png").unlink()
        write_files(skills, {"pdf/form.pdf": "%PDF-2", "pdf/new.md": "New"})
        assert await verified(client, "pdf", "form.pdf") == b"%PDF-2"
        assert await verified(client, "pdf", "new.md") == b"New"
        write_skill(skills, "csv", "New words.")
        write_skill(skills, "zip")
        await listed(client)
        toolkit.refresh()
        assert list(await listed(client)) == ["csv", "pdf", "zip"]
        assert await verified(client, "csv") == skill_md("csv", "New words.").encode()


async def test_an_unreadable_skill_costs_no_other_and_shows_no_path(skills, caplog):
    async with connect(skills) as client:
        (skills / "csv/SKILL.md").unlink()
        with caplog.at_level(logging.WARNING, "skillcore"):
            assert list(await listed(client)) == ["pdf"]
        error = await error_of(client.read_resource("skill://csv/SKILL.md"))
    assert error == (-32603, "The skill csv cannot be read.")
    assert "'csv' cannot be served" in caplog.text


async def test_ten_thousand_skills_are_paged_and_only_a_page_is_fetched():
    names = [f"skill-{number:05}" for number in range(10_000)]
    files = {f"{name}/SKILL.md": skill_md(name) for name in names}
    source = Counting(files | {f"{name}/notes.md": "Notes" for name in names})
    async with connect(source) as client:
        assert len(source.fetched) == 10_000  # each SKILL.md, and nothing else
        first = await client.request(LIST_SKILLS, ListSkillsRequestParams())
        last = await client.request(LIST_SKILLS, ListSkillsRequestParams(cursor=names[-201]))
        assert [skill.name for skill in first.skills + last.skills] == names[:200] + names[-200:]
        assert (first.next_cursor, last.next_cursor) == (names[199], None)
        assert len(source.fetched) == 10_400

        seen, cursor = [], None
        while cursor or not seen:
            page = await client.list_resources(cursor=cursor)
            seen, cursor = seen + [resource.name for resource in page.resources], page.next_cursor
        assert seen == names
        assert len(source.fetched) == 10_400


async def test_the_catalog_goes_to_a_client_that_lacks_the_extension(skills):
    async with Client(SkillServer(skills)) as old, connect(skills) as new:
        assert (await tools_of(old))["load_skill"].description.endswith(Toolkit(skills).catalog)
        assert "Does pdf things." not in (await tools_of(new))["load_skill"].description


async def test_a_skill_with_functions_is_reached_through_the_tools(skills):
    clock = PythonSkill("clock", "Tells the time.")
    clock.instructions(lambda context: f"You sent {context.method}.")
    async with connect([clock, skills]) as client:
        assert list(await listed(client)) == ["csv", "pdf"]
        assert "Tells the time." in (await tools_of(client))["load_skill"].description
        result = await client.call_tool("load_skill", {"skill_name": "clock"})
    assert "You sent tools/call." in result.content[0].text


async def test_tools_need_no_earlier_load_and_send_media_in_mcps_forms(skills):
    async with Client(SkillServer(skills)) as client:
        schema = (await tools_of(client))["read_skill_resource"].input_schema
        image, pdf, mistake = [
            await client.call_tool(
                "read_skill_resource", {"skill_name": "pdf", "resource_name": file}
            )
            for file in ("logo.png", "form.pdf", "logo.pgn")
        ]
        assert (await client.call_tool("load_skill")).is_error
    assert schema["required"] == ["skill_name", "resource_name"]
    assert image.content[1].mime_type == "image/png"
    assert base64.b64decode(image.content[1].data) == PNG
    assert base64.b64decode(pdf.content[1].resource.blob) == b"%PDF-1"
    assert mistake.is_error
    assert "logo.png" in mistake.content[0].text


@pytest.mark.parametrize(
    ("given", "options", "runs"),
    [
        (Registry.load, {}, False),
        (Toolkit, {}, False),
        (lambda folder: lambda context: folder, {}, False),
        (lambda folder: Toolkit(folder, scripts=False), {"scripts": True}, False),
        (Registry.load, {"scripts": True}, True),
    ],
)
async def test_scripts_run_only_when_asked_for(skills, tmp_path, given, options, runs):
    call = {"skill_name": "pdf", "script_name": "mark.py", "args": [str(tmp_path / "ran")]}
    async with connect(given(skills), **options) as client:
        assert ("run_skill_script" in await tools_of(client)) == runs
        assert (await client.call_tool("run_skill_script", call)).is_error != runs
    assert (tmp_path / "ran").exists() == runs


async def test_each_request_sees_only_its_own_tenants_skills(tmp_path):
    tenants = {name: Toolkit(write_skill(tmp_path / name, "pay", body=name)) for name in "ab"}
    async with connect(lambda context: tenants[context.meta["tenant"]]) as client:
        extension = client.extension(SkillsClientExtension)

        async def read(tenant):
            meta = {"tenant": tenant}
            [entry] = (await extension.list_skills(meta=meta)).skills
            return (await extension.read_file(entry, meta=meta)).text.split()[-1]

        assert await asyncio.gather(*map(read, "ab" * 20)) == list("ab" * 20)


async def test_an_empty_registry_offers_nothing():
    async with connect(Registry()) as client:
        assert await listed(client) == await tools_of(client) == {}


def test_importing_without_the_extra_names_the_extra():
    code = "import sys; sys.modules['mcp'] = None; import skillcore_mcp"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.stderr.splitlines()[-1].startswith("ImportError: skillcore_mcp needs mcp")
    assert '".[mcp]"' in result.stderr


def test_an_idle_server_notices_a_signal_that_did_not_wake_it():
    # A signal taken by another thread is like one that comes just before the loop sleeps.
    code = (
        "import signal, threading; from skillcore_mcp import SkillServer;"
        "signal.signal(signal.SIGINT, signal.default_int_handler); server = SkillServer([]);"
        "threading.Timer(1, signal.raise_signal, [signal.SIGINT]).start(); server.serve_stdio()"
    )
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE) as process:
        assert process.wait(30) == -signal.SIGINT
