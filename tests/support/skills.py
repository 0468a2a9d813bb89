"""Writing small skills for tests."""


def skill_md(name, description=None, body=None, extra=""):
    description = description or f"Does {name} things."
    body = body or f"Instructions of {name}."
    return f"---\nname: {name}\ndescription: {description}\n{extra}---\n\n{body}\n"


def write_files(folder, files):
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def write_skill(root, path, description=None, body=None, extra="", files=None):
    """Write the skill `root/path`, named after its folder, and return that folder."""
    folder = root / path
    text = skill_md(folder.name, description, body, extra)
    return write_files(folder, {"SKILL.md": text, **(files or {})})
