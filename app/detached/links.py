"""`piton open`: a link names a folder and a draft. Anyone can write one, so it never sends or trusts anything."""

from __future__ import annotations

import os
import re
import sys
import unicodedata
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qsl

from ...engine.config.load import Config, Flags, load_config
from ...engine.config.paths import Paths
from ...engine.data import PitonError
from ...engine.keeping.finding import Finder
from ..launch import current_folder, say
from ..parser import Parser
from ..relaunch import Handover, become
from ..status_input import find_repository
from .desktop import SCHEME, register, unregister
from .subcommands import check_terminal

LINK = re.compile(rf"(?:{SCHEME}|claude-cli)://open/?(?:\?(?P<query>[^#]*))?(?:#.*)?", re.IGNORECASE | re.DOTALL)
REPOSITORY = re.compile(r"[\w.-]{1,100}/[\w.-]{1,100}", re.ASCII)
LONGEST_LINK, LONGEST_DRAFT = 100_000, 5000
# Controls, format characters (bidirectional marks, zero widths, tags) and line separators.
UNSEEN_CATEGORIES = ("Cc", "Cf", "Zl", "Zp")
NEEDED_IN_TEXT = "\n\t\u200c\u200d"


class Link(NamedTuple):
    draft: str
    cwd: str
    repository: str


def parser_for(name: str) -> Parser:
    about = "Open a link: its text goes in the prompt, unsent."
    parser = Parser(f"piton {name}", description=about)
    add = parser.add_mutually_exclusive_group(required=True).add_argument
    add("link", nargs="?", help=f"{SCHEME}://open?q=TEXT&cwd=FOLDER, or with repo=OWNER/NAME; claude-cli:// works too")
    add("--register", action="store_true", help=f"have the desktop open {SCHEME}:// links in Piton")
    add("--unregister", action="store_true", help="undo that")
    return parser


def run_open(argv: list[str]) -> int:
    arguments = parser_for(argv[0]).parse_args(argv[1:])
    # Not the folder's settings: the desktop starts this wherever it likes.
    config = load_config(Paths.from_env(os.environ).home, os.environ, Flags(), offline=True)
    if arguments.link is None:
        say(register(config) if arguments.register else unregister(config), sys.stdout)
        return 0
    link = parse_link(arguments.link)
    folder, remark = folder_of(link, config)
    check_terminal("piton open")
    os.chdir(folder)
    return become([], Handover(str(folder), link=link.draft, notice=remark))


def parse_link(text: str) -> Link:
    if len(text) > LONGEST_LINK or not (found := LINK.fullmatch(text.strip())):
        raise PitonError(f"That is no link for Piton. One looks like {SCHEME}://open?cwd=/some/folder&q=Fix%20it.")
    fields = dict(parse_qsl(found["query"] or ""))
    draft, cwd, repository = (fields.get(name, "") for name in ("q", "cwd", "repo"))
    if len(draft) > LONGEST_DRAFT:
        raise PitonError(f"The link's prompt has {len(draft):,} characters, and the limit is {LONGEST_DRAFT:,}.")
    if cwd and (not cwd.startswith("/") or cwd.startswith(("//", "/\\")) or any(map(_is_unseen, cwd))):
        raise PitonError("The link's cwd must be an absolute path on this machine, with no invisible characters.")
    if repository and not cwd and not REPOSITORY.fullmatch(repository):
        raise PitonError("The link's repo must have the form owner/name.")
    seen = (each for each in re.sub("\r\n?", "\n", draft) if each in NEEDED_IN_TEXT or not _is_unseen(each))
    return Link("".join(seen).strip(), cwd, repository)


def folder_of(link: Link, config: Config) -> tuple[Path, str]:
    """Also what to tell the user about it."""
    if link.cwd:
        if not (os.path.isdir(link.cwd) and os.access(link.cwd, os.R_OK | os.X_OK)):
            raise PitonError(f"The link names {link.cwd}, which is not a folder that can be entered.")
        return Path(link.cwd).resolve(), ""
    if not link.repository:
        return current_folder(), ""
    for folder in dict.fromkeys(summary.folder for summary in Finder(config).listed("all projects")):
        if os.path.isdir(folder):
            there = load_config(Path(folder), config.launch_env, Flags(), offline=True)
            remote = there.trusted and find_repository(there)
            if remote and f"{remote['owner']}/{remote['name']}".lower() == link.repository.lower():
                return there.project.root, ""
    return config.paths.home, f"No session has run in a clone of {link.repository}, so this is your home folder."


def _is_unseen(character: str) -> bool:
    return unicodedata.category(character) in UNSEEN_CATEGORIES
