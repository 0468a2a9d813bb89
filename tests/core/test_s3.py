import asyncio
import os
import subprocess
import sys
import threading
import uuid

import pytest
from werkzeug.serving import make_server, make_ssl_devcert

from skillcore import FsspecSource, Registry, SourceError
from skillcore._skill.errors import StaleSourceError
from skillcore._sources import limits
from skillcore._sources import s3 as paging
from tests.support.s3_server import KINDS, S3Server, error_response
from tests.support.skills import skill_md

FILES = {
    "skills/pdf/SKILL.md": skill_md("pdf"),
    "skills/pdf/references/forms.md": "Forms.",
    "skills/pdf/references/a[1] +ü?.md": "Odd.",
    "skills/pdf/empty.txt": "",
    "skills/docx/SKILL.md": skill_md("docx"),
    "skills-private/secret/SKILL.md": skill_md("secret"),
}


@pytest.fixture(scope="module", params=KINDS)
def running(request):
    with S3Server(request.param) as server:
        yield server


@pytest.fixture
def s3(running):
    running.bucket = uuid.uuid4().hex
    running.put(running.bucket, FILES)
    running.requests.clear()
    yield running
    running.intercept = None
    running.stop()
    running.start()


def source(s3, prefix="skills", **options):
    once = {"retries": {"total_max_attempts": 1}}
    return FsspecSource(f"s3://{s3.bucket}/{prefix}", **s3.options | options, config_kwargs=once)


def load(s3, *arguments, **options):
    return Registry.load(source(s3, *arguments, **options))


def test_a_start_lists_once_and_fetches_only_skill_files_and_a_warm_one_only_lists(s3):
    registry = load(s3)
    assert (list(registry), registry.problems, len(s3.requests)) == (["docx", "pdf"], (), 3)
    assert not registry["pdf"].trusted
    assert load(s3)["pdf"].instructions == "Instructions of pdf."
    assert len(s3.requests) == 4


def test_a_listing_goes_on_past_a_thousand_keys(s3):
    if s3.kind != KINDS[-1]:
        pytest.skip("slow to set up, so run on one server")
    s3.put(s3.bucket, {f"skills/docx/data/{number}": "" for number in range(1000)})
    registry = load(s3)
    assert (list(registry), len(registry["docx"].files)) == (["docx", "pdf"], 1000)
    assert len(s3.requests) == 4
    assert (len(load(s3)["docx"].files), len(s3.requests)) == (1000, 6)


@pytest.fixture
def paged(s3, monkeypatch):
    """A library that was listed before, in pages so short that it takes five."""
    monkeypatch.setattr(paging, "_PAGE_KEYS", 10)
    monkeypatch.setattr(paging, "_ROOM_TO_GROW", 2)
    s3.put(s3.bucket, {f"skills/docx/data/{number:02} +ü": "" for number in range(35)})
    load(s3)
    s3.requests.clear()
    return s3


def test_a_warm_start_asks_for_all_its_pages_at_once(paged):
    together = threading.Barrier(5, timeout=20)
    paged.intercept = lambda _: together.wait() and None
    assert len(load(paged)["docx"].files) == 35
    assert (len(paged.requests), together.broken) == (5, False)


@pytest.mark.parametrize("deleted", [[6], [6, 14], range(30), range(20, 35), []])
@pytest.mark.parametrize("added", [[], ["06 0", "06 z"], [f"10-{n}" for n in range(25)]])
def test_pages_guessed_from_an_older_listing_lose_no_file(paged, deleted, added):
    for number in deleted:
        paged.client.delete_object(Bucket=paged.bucket, Key=f"skills/docx/data/{number:02} +ü")
    paged.put(paged.bucket, {f"skills/docx/data/{name}": "" for name in added})
    kept = [f"{number:02} +ü" for number in range(35) if number not in deleted]
    registry = load(paged)
    assert set(registry["docx"].files) == {f"data/{name}" for name in [*kept, *added]}
    assert len(registry["pdf"].files) == 3


def test_a_listing_stops_at_the_limit_on_files(s3, monkeypatch):
    monkeypatch.setattr(paging, "_PAGE_KEYS", 1)
    monkeypatch.setattr(limits, "LISTED_FILES", 2)
    with pytest.raises(SourceError, match="too many files"):
        load(s3)
    assert len(s3.requests) == 3


def test_a_server_s_certificate_is_checked(tmp_path):
    requests = []

    def refuse(request, respond):
        requests.append(request["PATH_INFO"])
        respond("403 Forbidden", [])
        return []

    certificate, key = make_ssl_devcert(str(tmp_path / "own"), host="localhost")
    server = make_server("127.0.0.1", 0, refuse, ssl_context=(certificate, key))
    threading.Thread(target=server.serve_forever).start()
    options = {
        "endpoint_url": f"https://localhost:{server.port}",
        "config_kwargs": {"retries": {"total_max_attempts": 1}},
    }
    try:
        with pytest.raises(SourceError, match="certificate"):
            Registry.load(FsspecSource("s3://acme", **options))
        assert requests == []
        with pytest.raises(SourceError, match="denied"):
            Registry.load(
                FsspecSource("s3://acme", **options, client_kwargs={"verify": certificate})
            )
        assert requests == ["/acme"]
    finally:
        server.shutdown()


def test_a_profile_that_assumes_a_role_starts_from_an_empty_a_warm_and_a_damaged_cache(
    s3, tmp_path, cache_dir
):
    if s3.kind == "minio":
        pytest.skip("only moto has roles")
    (tmp_path / "config").write_text(
        "[profile skills]\nrole_arn = arn:aws:iam::123456789012:role/reader\n"
        "credential_source = Environment\nregion = us-east-1\n"
    )
    env = os.environ | s3.env | {"AWS_CONFIG_FILE": str(tmp_path / "config")}
    given = f"FsspecSource('s3://{s3.bucket}/skills', profile='skills')"
    start = [sys.executable, "-c", f"from skillcore import *; print(*Registry.load({given}))"]
    for _ in range(2):
        assert subprocess.check_output(start, env=env, text=True) == "docx pdf\n"
    for file in cache_dir.glob("*/sources/*/*"):
        os.truncate(file, file.stat().st_size // 2)
    assert subprocess.check_output(start, env=env, text=True) == "docx pdf\n"
    assert s3.requests.count("POST /") == 3


def test_a_full_disk_does_not_stop_a_warm_start(s3, cache_dir):
    load(s3)
    for file in cache_dir.glob("*/sources/*/*"):
        if file.stat().st_size > 10_000:  # botocore's models, as after an upgrade
            file.unlink()
    start = (
        "import resource; from skillcore import *; "
        "resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000)); "
        f"print(*Registry.load(FsspecSource('s3://{s3.bucket}/skills', **{s3.options})))"
    )
    assert subprocess.check_output([sys.executable, "-Bc", start], text=True) == "docx pdf\n"


def test_a_forked_child_leaves_its_parents_connections_alone(s3):
    start = (
        "import os, s3fs; from skillcore import *; parent = os.getpid(); "
        "s3fs.S3FileSystem.close_session = lambda *_: print(os.getpid() == parent); "
        f"kept = Registry.load(FsspecSource('s3://{s3.bucket}/skills', **{s3.options})); "
        "os.fork() and os.wait()"
    )
    assert subprocess.check_output([sys.executable, "-c", start], text=True) == "True\n"


def test_other_files_come_once_when_they_are_read(s3):
    pdf = load(s3)["pdf"]
    s3.requests.clear()
    for _ in range(2):
        assert [pdf.read(file) for file in pdf.files] == [b"", b"Odd.", b"Forms."]
    assert sorted(os.listdir(pdf.local_path())) == ["SKILL.md", "empty.txt", "references"]
    assert len(s3.requests) == 3


def test_a_plain_url_uses_the_usual_variables_from_async_code(s3, monkeypatch):
    for name, value in s3.env.items():
        monkeypatch.setenv(name, value)
    assert len(asyncio.run(Registry.aload(f"s3://{s3.bucket}"))) == 3
    assert list(Registry.load(f"s3://{s3.bucket}/skills/pdf/SKILL.md")) == ["pdf"]


@pytest.mark.parametrize("change", ["Other.", "Longer than before.", None])
def test_a_file_that_changed_since_the_listing_is_never_mixed_in(s3, change):
    registry = load(s3)
    key = "skills/pdf/references/forms.md"
    if change:
        s3.put(s3.bucket, {key: change})
    else:
        s3.client.delete_object(Bucket=s3.bucket, Key=key)
    with pytest.raises(StaleSourceError, match="Refresh"):
        registry["pdf"].read("references/forms.md")
    with pytest.raises(StaleSourceError):
        registry["pdf"].local_path()
    s3.requests.clear()
    assert registry.refresh().changes == ((), ("pdf",), ())
    assert len(s3.requests) == 1


def test_a_skill_file_that_changes_during_the_start_is_listed_again(s3):
    def publish(request):
        if "pdf/SKILL.md" in request:
            s3.intercept = None
            s3.put(s3.bucket, {"skills/pdf/SKILL.md": skill_md("pdf", "Newer.")})

    s3.intercept = publish
    assert load(s3)["pdf"].description == "Newer."


def test_offline_covers_what_was_fetched_and_prefetch_fetches_everything(s3):
    load(s3)
    s3.stop()
    registry = load(s3)
    assert "last good copy" in registry.problems[0].message
    with pytest.raises(SourceError, match="cannot be reached"):
        registry["pdf"].read("references/forms.md")
    s3.start()
    registry.prefetch()
    s3.stop()
    assert os.path.isfile(f"{load(s3)['pdf'].local_path()}/references/forms.md")


def test_a_copy_is_not_served_to_other_credentials(s3):
    load(s3)
    s3.stop()
    with pytest.raises(SourceError, match="cannot be reached"):
        load(s3, secret="another")


def test_a_server_error_is_an_outage_and_a_refusal_is_not(s3):
    load(s3)
    s3.intercept = lambda _: error_response(500, "InternalError")
    assert "last good copy" in load(s3).problems[0].message
    s3.intercept = lambda _: error_response(403, "AccessDenied")
    with pytest.raises(SourceError, match="Check the credentials"):
        load(s3)


def test_leave_to_list_without_leave_to_read_raises(s3):
    s3.intercept = lambda request: "SKILL.md" in request and error_response(403, "AccessDenied")
    with pytest.raises(SourceError, match="denied"):
        load(s3)


def test_a_wrong_secret_raises_without_being_shown(s3):
    if s3.kind == "moto":
        pytest.skip("moto accepts any secret")
    with pytest.raises(SourceError, match="Check the credentials") as caught:
        load(s3, secret="wrong-secret")
    assert "wrong-secret" not in str(caught.value)


def test_a_missing_prefix_or_bucket_raises(s3):
    with pytest.raises(SourceError, match="does not exist"):
        load(s3, "skill")
    s3.bucket = "no-such-bucket"
    with pytest.raises(SourceError, match="bucket does not exist"):
        load(s3)


def test_hostile_keys_are_refused_and_folder_markers_ignored(s3, cache_dir):
    if s3.kind == "minio":
        pytest.skip("MinIO refuses such keys itself")
    hostile = ["skills/pdf/../../../escape", "skills/pdf//escape", "skills/pdf/..\\escape"]
    s3.put(s3.bucket, dict.fromkeys([*hostile, "skills/pdf/", "skills/pdf/references"], ""))
    registry = load(s3)
    assert ["unsafe" in problem.message for problem in registry.problems] == [True] * 3
    assert os.path.isdir(f"{registry['pdf'].local_path()}/references")
    assert not list(cache_dir.rglob("*escape"))


def test_an_oversized_skill_file_is_reported_without_being_fetched(s3):
    s3.put(s3.bucket, {"skills/huge/SKILL.md": "x" * 5 * 2**20})
    registry = load(s3)
    assert (len(registry), registry.problems[0].severity) == (2, "error")
    assert not any("huge" in request for request in s3.requests)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("own", [False, True])
def test_a_forked_child_reads_and_refreshes_and_so_does_its_parent(s3, own):
    import s3fs

    filesystem = s3fs.S3FileSystem(**s3.options)
    given = FsspecSource(f"{s3.bucket}/skills", filesystem=filesystem) if own else source(s3)
    registry = Registry.load(given)
    if not (child := os.fork()):
        try:
            os._exit(registry.refresh()["pdf"].read("references/forms.md") != b"Forms.")
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0
    assert len(registry.refresh().prefetch()) == 2


def test_a_lock_loads_offline_when_warm_and_with_lent_options_when_cold(s3, tmp_path, monkeypatch):
    lock = tmp_path / "skills.lock"
    load(s3).lock(lock)
    assert s3.options["secret"] not in lock.read_text()
    for name, value in s3.env.items():
        monkeypatch.setenv(name, value)
    s3.requests.clear()
    assert Registry.from_lock(lock)["pdf"].read("references/forms.md") == b"Forms."
    assert s3.requests == []

    monkeypatch.setenv("SKILLCORE_CACHE_DIR", str(tmp_path / "cold"))
    assert len(Registry.from_lock(lock, source(s3))) == 2
    s3.put(s3.bucket, {"skills/pdf/references/forms.md": "Other."})
    monkeypatch.setenv("SKILLCORE_CACHE_DIR", str(tmp_path / "colder"))
    with pytest.raises(SourceError, match=r"skill 'pdf'\..*digest"):
        Registry.from_lock(lock, source(s3))
