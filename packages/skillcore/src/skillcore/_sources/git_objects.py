"""Getting a commit's files into a scratch repository, and out of it again."""

from collections.abc import Collection, Iterator

from .git_errors import UnadvertisedError
from .git_process import Repository

EVERY_REF = ("refs/heads/*:refs/heads/*", "refs/tags/*:refs/tags/*")


def fetch_whole(repository: Repository, ref: str) -> str:
    """For a server that gives nothing by its id: a commit with all its files. Gives its name."""
    try:
        repository.fetch([ref], "--depth=1", "--no-filter")
    except UnadvertisedError:  # it is no branch's tip
        repository.fetch(EVERY_REF, "--no-filter")
        return ref
    return "FETCH_HEAD"


def sizes_in(repository: Repository) -> dict[str, int]:
    """The size of each object that has arrived."""
    lines = repository.run("cat-file", "--batch-all-objects", "--batch-check", "--buffer")
    return {id: int(size) for id, _, size in map(str.split, lines.splitlines())}


def blobs(repository: Repository, ids: Collection[str]) -> Iterator[tuple[str, bytes]]:
    with repository.stream("cat-file", "--batch", "--buffer", lines=ids) as output:
        while (header := output.readline()).endswith(b"\n"):
            id, _, size = header.decode().split()
            data = output.read(int(size))
            if output.read(1):  # the closing newline, which a killed command never wrote
                yield id, data
