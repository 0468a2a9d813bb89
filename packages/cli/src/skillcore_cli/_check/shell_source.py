"""Which programs shell source starts. This is no parser: where unsure, it says nothing."""

import re
from collections.abc import Iterator

_NOT_COMMANDS = re.compile(
    r"""
      \\.                                                # an escape, or a continued line
    | (?<![^\s;])\#[^\n]*                                # a comment
    | '[^']*+'? | "(?:[^"\\]|\\.)*+"?                    # quoted text
    | (?<!<)<<-?[ ]?['"\\]?(\w+).*?(?:^[ \t]*+\1$|\Z)    # a here-document
    | \$\{[^}]*+\}? | \(\([^)]*+ | =\([^)]*+             # a variable, arithmetic, an array
    | \[\[[ ].*?(?:\]\]|$)                               # a test
    | <[\w-][\w |-]{0,80}> | \[[^\]\n]{0,200}\]          # a placeholder in documentation
    | (?:\bcase[ ][^\n]{1,200}[ ]in\b|;;)                # the pattern of a case
      (?:\s|\#[^\n]*+)*+(?!esac)[^)\n]{0,200}\)
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_COMMAND = re.compile(
    r"(?:^\$[ ]|^|;|&&|\||\$\()[ \t]*+"
    r"(?:(?:if|then|elif|else|do|while|until|time|exec|sudo|!|\{|\w++=[^\s(;|]*+)[ \t]++)*+"
    r"([a-z][a-z0-9_-]*+)(?=[\s;)|]|$)(?![ \t]*[=(])",
    re.MULTILINE,
)
# A function that it defines, or a program that it looks for before use.
_PROVIDED = re.compile(
    r"(?<![\w-])([\w-]++)[ ]*\(\)|(?:function|command -v|which|type)[ ]+([\w-]+)"
)
_BUILT_IN = re.compile(
    "alias|bg|break|builtin|case|cd|command|continue|declare|disown|do|done|echo|elif|else|esac|"
    "eval|exec|exit|export|false|fg|fi|for|function|getopts|hash|history|if|in|jobs|kill|let|"
    "local|mapfile|popd|printf|pushd|pwd|read|readarray|readonly|return|select|set|shift|shopt|"
    "source|test|then|times|trap|true|type|typeset|ulimit|umask|unalias|unset|until|wait|while"
)


def started_programs(source: str) -> Iterator[tuple[int, str]]:
    def blank(match: re.Match[str]) -> str:
        # Line breaks are kept for counting, as a character that starts no command.
        return "\0" + "\f" * match[0].count("\n") + ";" * match[0].endswith(")")

    code = _NOT_COMMANDS.sub(blank, source)
    line, counted = 1, 0
    for command in _COMMAND.finditer(code):
        at = command.start(1)
        line += code.count("\n", counted, at) + code.count("\f", counted, at)
        counted = at
        if not _BUILT_IN.fullmatch(command[1]):
            yield line, command[1]


def provided_names(source: str) -> set[str]:
    return {defined or sought for defined, sought in _PROVIDED.findall(source)}


def shell_blocks(markdown: str) -> Iterator[tuple[int, str]]:
    """Each code block marked as shell, with the number of lines before it."""
    fence, is_shell, start, lines = "", False, 0, markdown.splitlines()
    for number, line in enumerate(map(str.strip, lines)):
        if not fence and (opening := re.fullmatch(r"(`{3,}|~{3,}) ?(\w*)[^`]*", line)):
            fence, is_shell, start = opening[1], opening[2] in ("sh", "bash", "shell"), number + 1
        elif fence and line.startswith(fence):
            if is_shell:
                yield start, "\n".join(lines[start:number])
            fence = ""
