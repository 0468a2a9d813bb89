"""Finding the files of a commit that are only pointers into Git LFS."""

from collections.abc import Iterable

from .._skill.bundle import LFS_POINTER
from .git_process import Repository
from .store import DiskStore

ATTRIBUTES = ".gitattributes"
LEFT_OUT = "it is in Git LFS, which is not fetched. Commit the file itself, or load a clone"


def tracked(
    repository: Repository, commit: str, attributes: Iterable[bytes], paths: Iterable[str]
) -> list[str]:
    """The paths that the commit's attributes hand to LFS. An older file may still be whole."""
    if not any(b"filter=lfs" in text for text in attributes):
        return []
    repository.run("read-tree", commit)
    request = "".join(f"{path}\0" for path in paths if path.isprintable())
    answer = repository.run("check-attr", "--cached", "--stdin", "-z", "filter", lines=[request])
    words = answer.split("\0")
    return [path for path, value in zip(words[::3], words[2::3], strict=False) if value == "lfs"]


def is_pointer(store: DiskStore, id: str) -> bool:
    return bool(store.size(id) and LFS_POINTER.match(store.read(id, 0, 100)))
