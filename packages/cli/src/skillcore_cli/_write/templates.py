"""What `create` writes without a model: a body, and one of the scripts in `scripts/`."""

import ast
import re
from importlib.resources import files

SCRIPT = "scripts/script.py"

_CSV = r"csvs?|tsvs?|spreadsheets?|tabular"
_PDF = r"pdfs?"
_IMAGE = r"images?|photos?|photographs?|pictures?|thumbnails?|screenshots?|pngs?|jpe?gs?|webp|gifs?"
_HTTP = r"apis?|https?|endpoints?|webhooks?|restful|graphql"
_DATA = r"json|ya?ml"
# The first group with a match decides, and within it the subject that is mentioned first. So
# "text from PDF files" is about PDF, and "JSON from an API" about HTTP.
_SUBJECTS = [
    {"csv_summary": _CSV, "pdf_text": _PDF, "image_tool": _IMAGE, "http_request": _HTTP},
    {"json_yaml": _DATA},
    {"http_request": r"urls?|rest"},
    {
        "text_stats": r"texts?|words?|prose|markdown|logs?",
        "file_report": r"files?|folders?|director(?:y|ies)|disks?",
    },
]


def script_for(description: str) -> str:
    name = "text_stats"
    for group in _SUBJECTS:
        choices = "|".join(f"(?P<{script}>{words})" for script, words in group.items())
        if found := re.search(rf"\b(?:{choices})\b", description, re.IGNORECASE | re.ASCII):
            name = str(found.lastgroup)
            break
    return files(__package__).joinpath(f"scripts/{name}.py").read_text("utf-8")


def usage_of(script: str) -> str:
    """A script's docstring is its section of SKILL.md."""
    return f"## Script\n\n{ast.get_docstring(ast.parse(script))}\n"


def template_body(name: str, has_script: bool) -> str:
    work = (
        f"Run `{SCRIPT}` as shown below, and work from what it prints."
        if has_script
        else "Do the work one step at a time, and keep the user's originals unchanged."
    )
    return f"""\
# {name.replace("-", " ").capitalize()}

## Steps

1. Find the input that the user means, and the result that they want. Ask if either is unclear.
2. {work}
3. Check the result against the request.
4. Give the answer first, then anything that you assumed or left out.
"""
