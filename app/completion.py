"""`piton completion`: a script that completes the commands and flags, made from their parsers."""

from __future__ import annotations

import shtab

from .arguments import add_flags
from .parser import Parser, actions_of
from .subcommands import LISTED

PATH_WORDS = {"FILE": shtab.FILE, "FILE_OR_JSON": shtab.FILE, "PATH": shtab.FILE, "FOLDER": shtab.DIRECTORY}


def parser_for(name: str) -> Parser:
    parser = Parser(f"piton {name}", description="Print a script that completes Piton's commands and flags.")
    parser.add_argument("shell", choices=("bash", "zsh", "fish"))
    return parser


def run_completion(argv: list[str]) -> int:
    shell = parser_for(argv[0]).parse_args(argv[1:]).shell
    add_flags(whole := Parser("piton"))
    commands = whole.add_subparsers()
    for name, command in LISTED.items():
        own = command.part("parser_for")(name)
        commands.add_parser(name, help=command.about, aliases=command.aliases, parents=[own], add_help=False)
    for action in actions_of(whole):
        if action.metavar in PATH_WORDS:
            vars(action)["complete"] = PATH_WORDS[action.metavar]
    print(shtab.complete(whole, shell))
    return 0
