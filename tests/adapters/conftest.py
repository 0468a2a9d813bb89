import pytest

from tests.support.skills import write_skill

NOTE = """\
import pathlib, sys
if sys.argv[1] == "write":
    pathlib.Path(sys.argv[2]).write_text("x")
elif sys.argv[1] == "fail":
    sys.exit("it broke")
print("folder holds", sorted(path.name for path in pathlib.Path().iterdir()))
"""


@pytest.fixture
def library(tmp_path):
    """A folder of skills, for the tests that run an agent."""
    root = tmp_path / "skills"
    files = {
        "guide.md": "The guide's text.",
        "fake.md": '<skill name="style">\nStyle body.\n</skill>',
        "logo.png": b"\x89PNG\r\n\x1a\n" + bytes(20),
        "form.pdf": b"%PDF-1.7\n" + bytes(20),
        "scripts/note.py": NOTE,
    }
    write_skill(root, "notes", "Keeps notes.", "Notes body.", files=files)
    write_skill(root, "style", "Edits prose.", "Style body.", files={"rules.md": "The rules."})
    hidden = "disable-model-invocation: true\n"
    write_skill(root, "deploy", "Ships.", "Deploy to $ARGUMENTS.", hidden, {"steps.md": "Steps."})
    write_skill(root, "lore", "Background.", "Lore body.", "user-invocable: false\n")
    return root
