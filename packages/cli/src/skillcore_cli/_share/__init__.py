"""The commands that install, publish and serve skills."""

from .._declare import DIRS, JSON, Command, argument, flag, several

_GLOBAL = argument(
    "-g",
    "--global",
    dest="for_user",
    action="store_true",
    help="work on the skills in your home folder, and not this project's",
)
_FORCE = flag("--force", help="overwrite or delete local edits")
_SERVICES = ["anthropic", "openai"]

COMMANDS = [
    Command(
        "add",
        "Install skills from a repository, a bucket or an archive",
        "_share.install:add",
        details="They go in .agents/skills, are recorded in skills.lock, and stay untrusted.\n"
        "Without --skill, a terminal is asked which to install; otherwise all are.",
        arguments=[
            argument(
                "source",
                metavar="SOURCE",
                complete="file",
                help="owner/repo[/folder][@ref] on GitHub, a Git or S3 URL, or an archive",
            ),
            several("-s", "--skill", metavar="NAME", help="only these skills"),
            several(
                "-a",
                "--agent",
                metavar="NAME",
                help="install for these agents, such as claude, codex, copilot or cursor",
            ),
            flag("-y", "--yes", help="install all of them without asking"),
            _GLOBAL,
            _FORCE,
        ],
        examples=[
            "skillcore add anthropics/skills --skill pdf xlsx",
            "skillcore add s3://acme/skills --agent claude cursor --global",
        ],
    ),
    Command(
        "sync",
        "Install exactly what skills.lock names",
        "_share.install:sync",
        arguments=[_GLOBAL, _FORCE],
        examples=["skillcore sync"],
    ),
    Command(
        "update",
        "Move installed skills to their sources' latest, and show what changed",
        "_share.install:update",
        arguments=[
            argument("names", metavar="NAME", nargs="*", help="only these skills"),
            flag("-n", "--dry-run", help="show what would change, and change nothing"),
            _GLOBAL,
            _FORCE,
        ],
        examples=["skillcore update --dry-run", "skillcore update pdf"],
    ),
    Command(
        "remove",
        "Uninstall skills, and take them out of skills.lock",
        "_share.install:remove",
        arguments=[
            argument("names", metavar="NAME", nargs="+", help="the skills to remove"),
            _GLOBAL,
            _FORCE,
        ],
        examples=["skillcore remove pdf"],
    ),
    Command(
        "pack",
        "Zip a skill, as providers take it",
        "_share.publish:pack",
        details="Dotfiles, caches and links out of the skill are left out.",
        arguments=[
            argument(
                "path",
                metavar="PATH",
                complete="directory",
                help="a skill's folder, a folder of skills, or a source URL",
            ),
            argument(
                "-o",
                "--output",
                metavar="FILE",
                complete="file",
                help="the zip to write, or a folder for it (default: NAME.zip)",
            ),
            argument("--to", choices=_SERVICES, help="check this service's limits"),
            flag("--force", help="replace an existing file"),
        ],
        examples=["skillcore pack ./skills/csv-analyser", "skillcore pack ./skills -o dist/"],
    ),
    Command(
        "upload",
        "Upload a skill to Anthropic or OpenAI",
        "_share.publish:upload",
        details="It prints each skill's name, id and version. The key comes from\n"
        "ANTHROPIC_API_KEY or OPENAI_API_KEY. At OpenAI, a skill of the same name gets\n"
        "a new version if its files differ. At Anthropic, that takes --id.",
        arguments=[
            argument(
                "path",
                metavar="PATH",
                nargs="?",
                complete="directory",
                help="a skill's folder, a folder of skills, or a source URL",
            ),
            argument(
                "--path",
                dest="path_option",
                metavar="PATH",
                complete="directory",
                help="the same as PATH",
            ),
            argument("--to", choices=_SERVICES, default="anthropic", help="(default: anthropic)"),
            argument("--title", metavar="TEXT", help="a new skill's display name, at Anthropic"),
            argument("--id", help="add a version to the skill with this id"),
            JSON,
        ],
        examples=[
            'skillcore upload ./skills/brand-kit --title "Brand kit"',
            "skillcore upload --path ./skills --to openai",
        ],
    ),
    Command(
        "cache",
        "Show or prune the cache",
        "_share.cache:cache",
        details="Pruning spares whatever a running process is using.",
        arguments=[
            argument(
                "action",
                nargs="?",
                choices=["show", "prune"],
                default="show",
                help="(default: show)",
            ),
            argument(
                "--older-than",
                metavar="DAYS",
                type=float,
                help="prune what has gone unused for this long (default: 30; 0 for everything)",
            ),
            JSON,
        ],
        examples=["skillcore cache", "skillcore cache prune --older-than 7"],
    ),
    Command(
        "serve",
        "Serve skills over MCP",
        "_share.serve:serve",
        details="Clients get the Skills extension, and tools if they lack it. There is no\n"
        "authentication.",
        arguments=[
            DIRS,
            flag("--http", help="use streamable HTTP, and not stdio"),
            argument("--host", help="the address for HTTP (default: 127.0.0.1)"),
            argument("--port", type=int, help="the port for HTTP (default: 8000)"),
            flag("--scripts", help="let clients run the skills' scripts"),
            argument(
                "--workdir",
                metavar="DIR",
                complete="directory",
                help="where scripts work (default: a private folder)",
            ),
            argument(
                "--catalog-budget",
                metavar="CHARACTERS",
                type=int,
                default=16_000,
                help="the most that the list of skills may take (default: 16000)",
            ),
        ],
        examples=["skillcore serve --dirs ./skills", "skillcore serve --http --port 8080"],
    ),
]
