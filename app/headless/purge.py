"""`piton project purge`: delete what Piton has stored about a project."""

from __future__ import annotations

import os
import sys

from ...engine.config.paths import Paths
from ...engine.data import PitonError, counted
from ...engine.keeping.purging import Item, purge_plan
from ..detached.purging import background_items
from ..launch import current_folder, say
from ..parser import Parser
from .process import agrees, warn


def run_project(argv: list[str]) -> int:
    arguments = parser_for(argv[0]).parse_args(argv[1:])
    folder = None if arguments.all else (current_folder() / os.path.expanduser(arguments.path or ".")).resolve()
    try:
        paths = Paths.from_env(os.environ)
        plan = [*purge_plan(paths, folder), *background_items(paths, folder)]
    except OSError as error:
        raise PitonError(f"{error.filename} cannot be read: {error.strerror}.") from error
    for item in plan:
        if not item.delete:
            say(f"Keeping {item.what}: in use.", sys.stdout)
    if not (items := [item for item in plan if item.delete]):
        say(f"Piton has nothing to delete for {folder or 'any project'}.", sys.stdout)
        return 0
    if arguments.dry_run or not arguments.interactive:
        say("\n".join(["To be deleted:", *(f"  {item.what}" for item in items)]), sys.stdout)
    if arguments.dry_run:
        return 0
    if arguments.interactive:
        items = [item for item in items if agrees(f"Delete {item.what}?")]
    elif not arguments.yes and not agrees("Delete all this? It cannot be undone."):
        say("Nothing was deleted.", sys.stdout)
        return 1
    deleted = sum(map(_delete, items))
    say(f"Deleted {counted(deleted, 'item')}.", sys.stdout)
    return int(deleted < len(items))


def parser_for(name: str) -> Parser:
    project = Parser(f"piton {name}")
    about = "delete a project's sessions, checkpoints, prompts, plans and trust; Claude Code's are never touched"
    purge = project.add_subparsers(required=True).add_parser("purge", help=about, description=about)
    where, how = purge.add_mutually_exclusive_group().add_argument, purge.add_mutually_exclusive_group().add_argument
    where("path", nargs="?", help="the project's folder; this one by default")
    where("--all", action="store_true", help="every project")
    how("-y", "--yes", action="store_true", help="do not ask")
    how("-i", "--interactive", action="store_true", help="ask about each item")
    purge.add_argument("--dry-run", action="store_true", help="only list what would go")
    return project


def _delete(item: Item) -> bool:
    assert item.delete
    try:
        item.delete()
    except (OSError, PitonError) as error:
        warn(f"kept {item.what}: {getattr(error, 'strerror', error)}")
        return False
    return True
