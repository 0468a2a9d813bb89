"""From what git complains of to an error with the cause and the remedy."""

import re
from collections.abc import Iterable

from .._skill.errors import SourceError
from .cache import writing
from .remote import UnreachableError, quotable

_REFUSED = re.compile(
    r"Authentication failed|could not read (Username|Password)|returned error: 40[13]|HTTP 40[13]"
)
_MISSING = re.compile(r"couldn't find remote ref|not our ref")
_UNREACHABLE = re.compile(
    r"(?i)could not resolve|(failed|unable|couldn't) (to )?connect|unable to look up|timed out|"
    r"connection (refused|reset|closed)|unreachable|no route to host|empty reply|early EOF|"
    r"RPC failed|hung up|transfer closed|(recv|send) failure|returned error: (5..|408|429)"
)


class MissingObjectError(SourceError):
    """The repository answered, and has no such ref, commit or file."""


class UnadvertisedError(MissingObjectError):
    """The server gives only its refs, as on protocol 0, to which many an sshd confines Git."""


def explain(complaint: str, url: str, secrets: Iterable[str]) -> SourceError:
    said = quotable(complaint, secrets)
    if re.search(r"No space left|quota exceeded|File too large", complaint):
        with writing():
            raise OSError(0, said)
    if "Host key verification failed" in complaint:
        return SourceError(
            f"The host key of {url} is unknown or has changed. Check it with the server's "
            "owner, and put it in known_hosts."
        )
    if "Permission denied (" in complaint:
        return SourceError(
            f"{url} refused the credentials, or needs some ({said}). Give GitSource a valid "
            "ssh_key=, or add one to ssh-agent, which is where a key with a passphrase must be."
        )
    if _REFUSED.search(complaint):
        return SourceError(
            f"{url} refused the credentials, or needs some ({said}). Check the URL, and give "
            "GitSource a valid token=, or set up Git's own credentials."
        )
    if "unadvertised object" in complaint:
        return UnadvertisedError(f"{url} gives nothing by its id ({said}).")
    if _MISSING.search(complaint):
        return MissingObjectError(f"{url} lacks what was asked for ({said}).")
    if _UNREACHABLE.search(complaint):
        return UnreachableError(
            f"{url} cannot be reached ({said}). Check the network, or raise timeout=."
        )
    return SourceError(f"{url} cannot be fetched ({said}). Check the URL and your access.")
