"""The few environment variables that a child process may take from the application."""

import os

# What programs need in order to find their way on this machine. None holds a secret.
_MACHINE = (
    *("HOME", "LANG", "LC_ALL", "LC_CTYPE", "LOGNAME", "PATH", "TMPDIR", "TZ", "USER"),
    *("APPDATA", "COMSPEC", "LOCALAPPDATA", "PATHEXT", "PROGRAMDATA", "PROGRAMFILES"),
    *("SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "TMP", "USERNAME", "USERPROFILE", "WINDIR"),
    *("NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "SSL_CERT_DIR", "SSL_CERT_FILE"),
)

PROXIES = tuple(
    spell(f"{scheme}_proxy")
    for scheme in ("all", "ftp", "http", "https", "no")
    for spell in (str.lower, str.upper)
)


def inherited(names: tuple[str, ...] = _MACHINE) -> dict[str, str]:
    return {name: os.environ[name] for name in names if name in os.environ}
