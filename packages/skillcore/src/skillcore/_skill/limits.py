"""Bounds on what a skill may cost to read. Each is far above the largest public skill."""

SKILL_FILE_BYTES = 4 * 1024 * 1024
FRONTMATTER_BYTES = 64 * 1024
YAML_DEPTH = 32
YAML_VALUES = 20_000  # counted with aliases expanded
YAML_CHARACTERS = 4 * FRONTMATTER_BYTES  # likewise
NAME_CHARACTERS = 256
FOLDER_DEPTH = 32
FOLDERS_WITHOUT_SKILLS = 200_000
FILES_PER_SKILL = 20_000

# The specification's own bounds. Past them a skill still loads, with a warning.
SPEC_NAME_CHARACTERS = 64
SPEC_DESCRIPTION_CHARACTERS = 1024
SPEC_COMPATIBILITY_CHARACTERS = 500
