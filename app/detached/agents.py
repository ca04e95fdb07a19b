"""`piton agents`: the background sessions as a screen, as lines or as JSON."""

from __future__ import annotations

import json
import os
import sys

from ...engine.config.load import load_config
from ...engine.data import PitonError
from ..arguments import build_parser, flags_of
from ..launch import current_folder, say, start_error_log
from ..parser import Parser
from ..plain.wanted import wants_plain
from .listing import standings
from .running import check_available

PASSED_ON = "Other flags, such as --model or --permission-mode, go to the sessions that you start from the list."


def run_agents(argv: list[str]) -> int:
    parser = parser_for(argv[0])
    own, passed_on = parser.parse_known_args(argv[1:])
    theirs = build_parser().parse_args(passed_on)
    if theirs.prompt or theirs.print:
        parser.error("it takes no prompt and no -p. To start a session, use piton --bg PROMPT")
    folder = (current_folder() / os.path.expanduser(own.cwd or ".")).resolve()
    if not folder.is_dir():
        raise PitonError(f"--cwd names {folder}, which is not a folder.")
    config = load_config(folder, os.environ, flags_of(theirs), offline=True)
    within = folder if own.cwd else None
    check_available(config)
    if not (own.json or wants_plain(config, theirs.ax_screen_reader)) and os.isatty(0) and os.isatty(1):
        from .board import run_board

        start_error_log(config)
        return run_board(config, within, passed_on)
    if unused := [word for word in passed_on if word != "--ax-screen-reader"]:
        parser.error(f"{unused[0]} is for sessions that are started from the screen")
    listed = [each for each in standings(config.paths, within) if each.is_running or own.all or not own.json]
    if own.json:
        print(json.dumps([each.to_json() for each in listed], indent=2))
    else:
        lines = (f"{each.job.id}  {each.state:8}  {each.cwd}  {each.name}" for each in listed)
        say("\n".join(lines) or "There are no background sessions.", sys.stdout)
    return 0


def parser_for(name: str) -> Parser:
    about = "A live list of the background sessions."
    parser = Parser(f"piton {name}", description=about, epilog=PASSED_ON)
    parser.add_argument("--json", action="store_true", help="print the running ones as JSON")
    parser.add_argument("--all", action="store_true", help="also those that have ended, as the list always does")
    parser.add_argument("--cwd", metavar="FOLDER", help="only those in or below it; new ones start there")
    return parser
