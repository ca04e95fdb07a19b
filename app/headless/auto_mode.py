"""`piton auto-mode`."""

from __future__ import annotations

import asyncio
import json
import os
import sys

from ...engine.config.json_files import read_object, update_object
from ...engine.config.layers import user_settings_files
from ...engine.config.load import Config, Flags, load_config
from ...engine.data import Json, PitonError
from ...engine.model.request import Conversation
from ...engine.permissions import auto_mode
from ...engine.session import Session
from ..launch import current_folder, say
from ..parser import Parser
from .process import agrees, warn

CRITIQUE = (
    "Above are the instructions of a safety check, with the rules in force. Do not judge any action. The user wrote "
    "the rules below, and wants them reviewed: say which are unclear, too broad, redundant or in conflict, whether "
    "leaving out $defaults has dropped a protection, and how to reword each. Be brief.\n\n"
)


def parser_for(name: str) -> Parser:
    parser = Parser(f"piton {name}")
    add = parser.add_subparsers(dest="action", required=True).add_parser
    add("defaults", help="print the built-in rules").add_argument(
        "--label", default="", help="only those that start so"
    )
    add("config", help="print the rules in force")
    add("critique", help="have the model review your rules")
    add("reset", help="remove autoMode from your settings").add_argument("-y", "--yes", action="store_true")
    return parser


def run_auto_mode(argv: list[str]) -> int:
    arguments = parser_for(argv[0]).parse_args(argv[1:])
    config = load_config(current_folder(), os.environ, Flags())
    if arguments.action == "critique":
        say(asyncio.run(_critique(config)), sys.stdout)
    elif arguments.action == "reset":
        _reset(config, arguments.yes)
    else:
        warn(*config.settings.broken, *config.settings.problems)
        label = getattr(arguments, "label", "").lower()
        rules = auto_mode.default_rules() if arguments.action == "defaults" else auto_mode.rules_in_force(config)
        shown = {
            section: [rule for rule in listed if rule.lower().startswith(label)] for section, listed in rules.items()
        }
        print(json.dumps(shown, indent=2))
    return 0


async def _critique(config: Config) -> str:
    own = {key: [rule for rule, _ in config.settings.pooled(f"autoMode.{key}")] for key in auto_mode.HEADINGS}
    if not any(own.values()):
        raise PitonError("Your settings have no autoMode rules to review.")
    question = f"{auto_mode.instructions(config)}\n\n---\n\n{CRITIQUE}{json.dumps(own, indent=2)}"
    session = Session(config, attended=False)
    try:
        return await session.ask_aside(
            Conversation([], [], [{"role": "user", "content": [{"type": "text", "text": question}]}])
        )
    finally:
        await session.close()


def _reset(config: Config, confirmed: bool) -> None:
    def keys(settings: Json) -> list[str]:
        return [key for key in settings if key.lower() == "automode"]

    def remove(settings: Json) -> None:
        for key in keys(settings):
            del settings[key]

    files = [path for path in user_settings_files(config.paths) if keys(read_object(path))]
    names = " and ".join(map(config.paths.abbreviate, files))
    if files and not confirmed:
        if not os.isatty(0):
            raise PitonError(f"This would remove autoMode from {names}. Add --yes.")
        if not agrees(f"Remove autoMode from {names}?"):
            return
    for path in files:
        update_object(path, remove, config.paths)
    say(f"Removed autoMode from {names}." if files else "Your settings have no autoMode.", sys.stdout)
