"""Every command, in the order that --help lists them."""

from . import _share
from ._declare import Command, argument

COMMANDS = [
    *_share.COMMANDS,
    Command(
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
    ),
]
