"""Every command, in the order that --help lists them."""

from . import _share
from ._declare import DIRS, JSON, Command, argument, flag, several

_LLM = argument(
    "--llm",
    metavar="MODEL",
    help="a model's name, or openai:NAME or anthropic:NAME (default: $SKILLCORE_MODEL, "
    "else one to suit the API key that is set)",
)
_OUTPUT_DIR = argument(
    "--output-dir",
    metavar="DIR",
    default=".",
    complete="directory",
    help="where to put the skill's folder (default: here)",
)
_FORCE = flag("--force", help="replace a skill of the same name")

_LOOK = [
    Command(
        "list",
        "List skills, and whatever was skipped or shadowed",
        "_look.listing:list_skills",
        arguments=[
            DIRS,
            flag("-v", "--verbose", help="show whole descriptions, metadata and every warning"),
            JSON,
        ],
        examples=["skillcore list", "skillcore list --dirs ./skills s3://acme/skills --json"],
    ),
    Command(
        "show",
        "Show what a model receives from a skill, and how large it is",
        "_look.show:show",
        arguments=[
            argument("name", metavar="NAME", help="a skill's name or folder", complete="directory"),
            DIRS,
        ],
        examples=["skillcore show pdf", "skillcore show ./skills/csv-analyser"],
    ),
    Command(
        "prompt",
        "Print an <available_skills> block for a system prompt",
        "_look.prompt:prompt",
        details="Skills that set disable-model-invocation are left out. A skill from a URL or an\n"
        "archive is fetched whole, and its path is a folder in the cache.",
        arguments=[
            several(
                "--skills",
                metavar="SKILL",
                complete="directory",
                help="only these names or folders",
            ),
            DIRS,
            argument("-o", "--output", metavar="FILE", complete="file", help="write to this file"),
        ],
        examples=["skillcore prompt --dirs ./skills", "skillcore prompt --skills pdf -o pdf.xml"],
    ),
    Command(
        "eligible",
        "Rank skills for a task, and filter them by the tools at hand",
        "_look.listing:eligible",
        details="Scores run from 0 to 1. With --tools, a skill stays if all of its allowed-tools\n"
        "are among them; `Bash` covers `Bash(git:*)`.",
        arguments=[
            argument("--task", metavar="TEXT", help="what is to be done"),
            several("--tools", metavar="TOOL", help="the tools that the agent has"),
            argument(
                "--limit",
                metavar="N",
                type=int,
                help="show at most this many (default: 10 for a task, else all)",
            ),
            DIRS,
            JSON,
        ],
        examples=[
            'skillcore eligible --task "fill in a PDF form"',
            "skillcore eligible --tools Read Bash --json",
        ],
    ),
]

_CHECK = [
    Command(
        "validate",
        "Check skills against each rule of the specification",
        "_check.validate:validate_paths",
        details="The exit code is 1 if a rule fails. Warnings do not fail.",
        arguments=[
            argument(
                "paths",
                metavar="PATH",
                nargs="*",
                complete="file",
                help="a skill, its SKILL.md, a folder of skills, or a source URL",
            ),
            several("--path", "--dirs", metavar="PATH", complete="file", help="the same as PATH"),
            flag("-v", "--verbose", help="show every rule for every skill"),
            JSON,
        ],
        examples=["skillcore validate ./skills/csv-analyser", "skillcore validate ./skills --json"],
    ),
    Command(
        "check",
        "Check the health of a whole library on this machine",
        "_check.health:check",
        details="It looks at validity, missing files, script syntax, interpreters, Python imports\n"
        "and programs that are not installed, and descriptions too alike to choose\n"
        "between. None of a skill's code is run. The exit code is 1 if there is an error.",
        arguments=[DIRS, flag("-v", "--verbose", help="list the healthy skills too"), JSON],
        examples=["skillcore check", "skillcore check --dirs ./skills --json"],
    ),
]

_WRITE = [
    Command(
        "create",
        "Write a new skill from a name and a description",
        "_write.create:create",
        details="A model writes the instructions if one is configured, and a template otherwise.\n"
        "The description chooses what --script adds: a working script for CSV, PDF,\n"
        "an HTTP API, images, JSON or YAML, text, or files.",
        arguments=[
            argument("--name", required=True, help="lowercase letters, digits and hyphens"),
            argument(
                "--description",
                metavar="TEXT",
                required=True,
                help="what the skill does, and when to use it",
            ),
            argument("--author", metavar="NAME", help="who wrote it"),
            argument("--license", metavar="TEXT", help="its licence, such as MIT"),
            argument("--compatibility", metavar="TEXT", help="what it needs of its environment"),
            _OUTPUT_DIR,
            flag("--script", help="add scripts/script.py, and its usage"),
            flag("--template", help="use the template even if a model is configured"),
            _LLM,
            _FORCE,
        ],
        examples=[
            'skillcore create --name sales --description "Summarise sales CSV files" --script'
        ],
    ),
    Command(
        "learn",
        "Have a model write a skill from your files, repositories or URLs",
        "_write.learn:learn",
        details="The model can read only what the request names: paths, URLs, or `this repo`.\n"
        "Ignored files, links and files of secrets are left out, and keys and passwords in\n"
        "the rest are masked. The skill ends with a list of the sources that were read.",
        arguments=[
            argument("request", metavar="REQUEST", help="what to learn, and from where"),
            argument("--name", help="the skill's name (default: the model's choice)"),
            _OUTPUT_DIR,
            _LLM,
            _FORCE,
        ],
        examples=[
            'skillcore learn "how we cut a release, from ./docs and release.sh"',
            'skillcore learn "the coding conventions of this repo" --name conventions',
        ],
    ),
]

_RUN = Command(
    "run",
    "Give a task to an agent that has these skills",
    "_agent.run:run",
    details="The agent works in the current directory, and can read its files, except dotfiles.\n"
    "Each load, read and script is shown on stderr, and the answer on stdout.",
    arguments=[
        argument("prompt", metavar="PROMPT", help="the task; /NAME at its start loads that skill"),
        several(
            "--skills", metavar="PATH", complete="directory", help="skills' folders, URLs or names"
        ),
        DIRS._replace(names=("--skills-dirs", "--dirs")),
        _LLM,
        flag("-v", "--verbose", help="show what each tool returned"),
        flag("--metrics", help="show requests, tokens and time in detail"),
    ],
    examples=[
        'skillcore run "Which region sold most in sales.csv?" --skills-dirs ./skills',
        'skillcore run "/house-style notes.md" --llm anthropic:claude-sonnet-5-6 --metrics',
    ],
)

_COMPLETION = Command(
    "completion",
    "Print a completion script for your shell",
    "_completion:completion",
    arguments=[
        argument(
            "shell",
            choices=["bash", "zsh", "fish", "tcsh", "powershell"],
            metavar="SHELL",
            help="bash, zsh, fish, tcsh or powershell",
        )
    ],
    examples=[
        'eval "$(skillcore completion bash)"',
        "skillcore completion fish > ~/.config/fish/completions/skillcore.fish",
    ],
)

COMMANDS = [*_LOOK, *_CHECK, *_WRITE, _RUN, *_share.COMMANDS, _COMPLETION]
