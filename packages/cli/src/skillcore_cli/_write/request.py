"""What a request names. All else is closed to the model, so a doubtful word names nothing."""

import glob
import os
import re
from pathlib import Path

from .._errors import Failure
from .private import open_files

_WORD = re.compile(r"""(?<!\w)(["'`])(.+?)\1(?!\w)|“([^“”]+)”|(\S+)""")
_URL = re.compile(r"https?://[^\s<>\"`]+", re.IGNORECASE)
_HERE = re.compile(
    r"\b(?:this|current) (?:repo(?:sitory)?|project|code ?base|folder|directory)\b"
    r"(?![/-]|\W*(?:at\W*)?\0)",  # not where a URL follows, to say which is meant
    re.IGNORECASE,
)
_KIND = re.compile(r"\s+(?:folder|directory|dir|repo|repository|file)\b")


def named_urls(request: str) -> list[str]:
    return list(dict.fromkeys(map(_without_punctuation, _URL.findall(request))))


def named_paths(request: str) -> list[Path]:
    """Words written as paths; else `this repo`; else, with no URL, plain words that name files."""
    certain: list[str] = []
    plain: list[str] = []
    text = _URL.sub(" \0 ", request)
    for found in _WORD.finditer(text):
        quoted = found[2] or found[3]
        word = quoted or _without_punctuation(found[4].lstrip("([<@"))
        if not re.search(r"\w", word) and word not in (".", "..", "./", "../"):
            continue  # such as the / in "JSON / YAML"
        is_path = bool(re.search(r"[./\\]", word))
        path = os.path.expanduser(word)
        matches = [path] if os.path.exists(path) else _matching(path) if is_path else []
        if not matches and word.startswith(("./", "../", "~/")):
            raise Failure(
                f"The request names {word}, which does not exist. Quote a path with spaces."
            )
        (certain if quoted or is_path or _KIND.match(text, found.end()) else plain).extend(matches)
    if not certain and _HERE.search(text):
        certain = ["."]
    elif not (certain or named_urls(request)):
        certain = plain
    return list(dict.fromkeys(Path(path).resolve() for path in certain))


def _matching(pattern: str) -> list[str]:
    """A pattern names no file outright, so it finds only what naming its folder would."""
    fixed, star, _ = pattern.partition("*")
    folder = Path(os.path.dirname(fixed)).resolve()
    if not (star and os.path.isdir(folder)):
        return []
    found = {os.path.realpath(path) for path in glob.iglob(pattern, recursive=True)}
    return [path for path in map(str, open_files(folder)) if path in found] if found else []


def _without_punctuation(word: str) -> str:
    if word.rstrip(",;") in (".", ".."):
        return word.rstrip(",;")
    trimmed = re.sub(r"['\u2019]s$", "", word.rstrip(".,;:!?'\">])"))
    return trimmed + ")" * (trimmed.count("(") > trimmed.count(")"))
