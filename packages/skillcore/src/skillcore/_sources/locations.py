"""Which source a string stands for."""

import os
import re
lazy from urllib.parse import parse_qs, unquote

from .._skill.errors import SourceError
from .._skill.storage import Source, Storage
from .folder import FolderSource
lazy from .fsspec import FsspecSource
lazy from .git import GitSource
lazy from .git_errors import MissingObjectError
lazy from .remote import USER_INFO, UnreachableError

ARCHIVE_SUFFIX = re.compile(r"(?i)\.(zip|skill|tar|tgz|tbz2|txz|tar\.(gz|bz2|xz))$")

_GITHUB = re.compile(
    r"(?i)(?P<start>https?://(?:[^/]*@)?)(?:www\.)?(?P<repository>github\.com/[^/?#]+/[^/?#@]+)"
    r"(?:(?P<pin>(?:@|#subdirectory=).+)|(?:/(?:tree|blob)/(?P<rest>[^?#]+))?/?(?:[?#].*)?)"
)
_GIT_URL = re.compile(r"git\+|git://|ssh://git@|(https?|ssh|file)://[^?#]*\.git/?([@#]|$)")
_SCP_STYLE = re.compile(r"[\w.-]+@[\w.-]+:(?!//)")


def source_at(location: str) -> Source:
    """The source for a URL, an archive's path or, failing those, a folder's."""
    text = location.strip()
    github = _GITHUB.fullmatch(text)
    if github and github["rest"]:
        return _GitHubTree(github["start"] + github["repository"], github["rest"])
    if github:
        return _git_source(github["start"] + github["repository"] + (github["pin"] or ""))
    if _GIT_URL.match(text) or _SCP_STYLE.match(text):
        return _git_source(text.removeprefix("git+"))
    is_archive = ARCHIVE_SUFFIX.search(text) and not os.path.isdir(os.path.expanduser(text))
    if is_archive or re.match(r"[A-Za-z][\w+.-]+:(//|:)", text):
        return FsspecSource(text)
    return FolderSource(location)


def _git_source(text: str) -> GitSource:
    """Read `url@ref#subdirectory=path`, as pip does."""
    address, _, fragment = text.partition("#")
    # Before the repository's path, an @ is not yet the start of a ref.
    repository = re.sub(rf"^(\w+://({USER_INFO})?[^/]*|[^/:]*:)", "", address)
    host = address.removesuffix(repository)
    repository, _, ref = repository.partition("@")
    options = parse_qs(fragment.replace("+", "%2B"), keep_blank_values=True)
    if options.keys() - {"subdirectory", "egg"}:
        raise SourceError("A Git URL takes only `#subdirectory=path` after its `@ref`.")
    return GitSource(host + repository, unquote(ref), options.get("subdirectory", [""])[0])


class _GitHubTree:
    """In `tree/a/b/c` the branch may be `a` or `a/b`, and only the repository can tell."""

    def __init__(self, url: str, rest: str) -> None:
        names = unquote(rest).strip("/").split("/")
        self._first = GitSource(url, names[0], "/".join(names[1:]))
        self._names = names
        self._found: GitSource | None = None

    def open(self) -> Storage:
        if self._found:
            return self._found.open()
        errors: list[SourceError] = []
        for cut in range(1, len(self._names) + 1):
            try:
                source = self._first.at("/".join(self._names[:cut]), "/".join(self._names[cut:]))
            except SourceError:
                break  # that cannot be a branch's name, and nor can anything longer
            # In an outage, only a reading that is in the cache is worth another wait.
            if errors and isinstance(errors[0], UnreachableError) and not source.is_cached():
                continue
            try:
                storage = source.open()
            except (MissingObjectError, UnreachableError) as error:
                errors.append(error)
            else:
                self._found = source
                return storage
        raise errors[0]
