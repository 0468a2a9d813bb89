"""What is kept from the model: files of secrets, ignored files, and secrets within the rest."""

import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from pathspec import GitIgnoreSpec

_MASK = "[secret removed]"

_SECRET_FILE = re.compile(
    r"""
      \.env([.-].*|rc)? | .*\.(env|pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|gpg|ovpn|tfvars)
    | .*\.tfstate(\..*)? | id_(rsa|dsa|ecdsa|ed25519).* | [._]netrc | kubeconfig
    | \.(npmrc|pypirc|pgpass|htpasswd|git-credentials|ssh|aws|gnupg|kube)
    | (.*[._-])?(secrets?|credentials?|passwords?|service.?account)
      (([._-].*)?\.(json|ya?ml|toml|ini|cfg|conf|txt|csv|xml|properties))?
    | (.*[._-])?(token|api.?keys?)(\.(json|txt))?
    """,
    re.VERBOSE | re.IGNORECASE,
)
# The dotfiles that say how a project works. Others are read only when named themselves.
_PROJECT_DOTFILE = re.compile(
    r"\.(github|gitlab-ci|circleci|editorconfig|pre-commit|eslint|prettier|flake8|ruff|golangci).*"
)
_NOT_THE_PROJECT = {"node_modules", "__pycache__", "site-packages", "venv"}

_SECRET_NAME = (
    r"(?:secret|passw(?:or)?d|passphrase|pwd|token|credentials?|apikey|[_.-](?:key|pass|auth))"
    r"(?:[_.-](?:key|base|value|prod|production))?"
)
# In each pattern, the one group is the secret.
_SECRETS = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        r"(?s)(-----BEGIN [A-Z ]*PRIVATE KEY.*?(?:-----END [A-Z ]*-----|\Z))",
        r"(?<![\w-])((?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|npm_|"
        r"pypi-|AIza)[\w-]{16,}|A[KS]IA[A-Z0-9]{16}|eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]+)",
        r"://[^\s/:@]*+:([^\s/]{1,200})@",
        r"hooks\.slack\.com/services/(\S+)",
        r"(?i)\b(?:bearer|authorization\W{1,4}(?:basic|token)) +([\w.~+/=-]{12,})",
        # An assignment, unless its value is a reference, a call or a placeholder.
        rf"""(?i){_SECRET_NAME}["']?(?:: str)?[ \t]*(?::=|=>|[:=])[ \t]*["']"""
        r"""(?![$<{])([^"'\n]{4,})""",
        rf"""(?i){_SECRET_NAME}["']?[ \t]*[:=][ \t]*(?![$<{{\[=]|"""
        r"""(?:string|none|null|true|false|write|read)(?![^\s,;)])|[a-z_.]+[(\[]|"""
        r"""(?:self|this|args|config|settings|process|var)\.)"""
        r"""([^\s"'`]\S{3,})""",
        rf"""(?i)(?:<[\w.-]{{0,40}}{_SECRET_NAME}>|--[\w-]{{0,40}}{_SECRET_NAME} )"""
        r"""(?![$<-])([^\s<]{4,})""",
    )
]


def is_secret_file(path: Path) -> bool:
    return bool(_SECRET_FILE.fullmatch(path.name)) or not {".ssh", ".aws"}.isdisjoint(path.parts)


def is_private(name: str) -> bool:
    """Whether a file or folder is passed over when its parent is named."""
    hidden = name.startswith(".") and not _PROJECT_DOTFILE.fullmatch(name)
    return hidden or name in _NOT_THE_PROJECT or bool(_SECRET_FILE.fullmatch(name))


def masked(text: str) -> str:
    def mask(found: re.Match[str]) -> str:
        before, after = text[found.start() : found.start(1)], text[found.end(1) : found.end()]
        return before + _MASK + after

    for pattern in _SECRETS:
        text = pattern.sub(mask, text)
    for name, value in os.environ.items():
        if len(value) >= 12 and re.search(r"KEY|TOKEN|SECRET|PASSWORD", name):
            text = text.replace(value, _MASK)
    return text


def open_files(folder: Path) -> Iterator[Path]:
    """The files below a folder that may be read, shallowest first. No link is followed."""
    # Rules from above apply too, unless they ignore the very folder that was asked for.
    inherited = [rule for rule in _rules_above(folder) if not _is_ignored(folder, [rule])]
    pending = [(folder, inherited)]
    for parent, rules in pending:
        rules = rules + _rules(parent, parent / ".git/info/exclude", parent / ".gitignore")
        with suppress(PermissionError):
            for path in sorted(parent.iterdir()):
                if is_private(path.name) or path.is_symlink() or _is_ignored(path, rules):
                    continue
                if path.is_dir():
                    pending.append((path, rules))
                elif path.is_file():
                    yield path


_Rules = list[tuple[Path, GitIgnoreSpec]]


def _is_ignored(path: Path, rules: _Rules) -> bool:
    for base, spec in reversed(rules):
        if path != base:
            name = path.relative_to(base).as_posix() + "/" * path.is_dir()
            if (verdict := spec.check_file(name).include) is not None:
                return verdict
    return False


def _rules_above(folder: Path) -> _Rules:
    top = next((p for p in (folder, *folder.parents) if (p / ".git").exists()), None)
    rules = _rules(top or folder, _personal_ignore_file())
    for parent in reversed(folder.parents):
        if parent.is_relative_to(top or Path.cwd()):
            rules += _rules(parent, parent / ".git/info/exclude", parent / ".gitignore")
    return rules


def _rules(base: Path, *files: Path) -> _Rules:
    texts = [file.read_text("utf-8-sig", "replace") for file in files if os.path.isfile(file)]
    return [(base, GitIgnoreSpec.from_lines(filter(_is_rule, text.splitlines()))) for text in texts]


def _is_rule(line: str) -> bool:
    """Git passes over a malformed line, where pathspec would refuse the whole file."""
    try:
        return bool(GitIgnoreSpec.from_lines([line]))
    except ValueError, re.error:
        return False


def _personal_ignore_file() -> Path:
    with suppress(OSError, subprocess.CalledProcessError):
        command = ["git", "config", "--path", "core.excludesFile"]
        return Path(subprocess.check_output(command, text=True).strip())
    return Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "git/ignore").expanduser()
