"""Checking a repository's address, and parting it from its credentials."""

import os
import re
from pathlib import Path
from urllib.parse import unquote

from .._skill.errors import SourceError
from .git_process import Access
from .remote import USER_INFO, without_credentials

_URL = re.compile(rf"(?i)(https?|ssh|git|file)://({USER_INFO})?((?!-)[^/@?#]*)(/[^?#]*)?")
_SCP_STYLE = re.compile(r"(?:\w[\w.-]*@\w[\w.-]*|\w[\w.-]+):(?![:-]|//)[^@]+")

# Git asks this only for the host that it is set for, so a redirect cannot take the token along.
_HELPER = (
    "!f() { printf 'username=%s\\npassword=%s\\n' "
    '"$SKILLCORE_GIT_USER" "$SKILLCORE_GIT_TOKEN"; }; f'
)
_SHORTEST_TOKEN = 20


def access_to(
    url: str,
    username: str | None,
    token: str | None,
    ssh_key: str | os.PathLike[str] | None,
    timeout: float,
) -> Access:
    if not (url.startswith("-") or "://" in url or "::" in url or _SCP_STYLE.fullmatch(url)):
        url = Path(os.path.abspath(os.path.expanduser(url))).as_uri()
    parts = _URL.fullmatch(url)
    if not (url.isprintable() and (parts or _SCP_STYLE.fullmatch(url))):
        raise SourceError(
            f"{without_credentials(url)!r} was refused as a Git URL. Use https://, http://, "
            "ssh://, file://, git@host:repository or a folder, without a query."
        )
    over_ssh = not parts or parts[1].lower() == "ssh"
    ssh = _key_options(ssh_key) if ssh_key else () if over_ssh else None
    url = without_credentials(url).rstrip("/")
    if not parts or not parts[1].lower().startswith("http"):
        return Access(url, timeout, (), {}, (), ssh)

    user, _, password = map(unquote, (parts[2] or "")[:-1].partition(":"))
    username = username or user
    token = (token or password).strip()  # one read from a file ends in a newline
    if not (username + token).isprintable():
        raise SourceError(f"The token or user name for {url} has a control character. Retype it.")
    scope = f"credential.{parts[1]}://{parts[3]}"
    if not token and len(user) < _SHORTEST_TOKEN:  # a longer one is https://TOKEN@host
        return Access(
            url, timeout, [(f"{scope}.username", username)] if username else (), {}, (), ssh
        )
    env = {"SKILLCORE_GIT_USER": username or "x-access-token", "SKILLCORE_GIT_TOKEN": token}
    # The empty value switches off the user's own helpers, which would save the token.
    settings = [("credential.helper", ""), (f"{scope}.helper", _HELPER)]
    return Access(url, timeout, settings, env, [token or user], ssh)


def _key_options(key: str | os.PathLike[str]) -> tuple[str, ...]:
    path = os.path.abspath(os.path.expanduser(key))
    if not os.path.isfile(path):
        # The value is not shown, in case it is the key itself.
        raise SourceError("ssh_key= names no file. Give the path of a private key.")
    # ssh expands % in a key's path, and -i takes no escape for it.
    escaped = path.translate(str.maketrans({"%": "%%", '"': r"\"", "\\": r"\\"}))
    return "-o", f'IdentityFile="{escaped}"', "-o", "IdentitiesOnly=yes"
