"""Once the screen has closed: keep the session's worktree or remove it, and name those that subagents left."""

from __future__ import annotations

import asyncio
import sys

from ..engine.config.project import Worktree
from ..engine.data import PitonError
from ..engine.extensions.worktrees.extension import Worktrees
from .detached.listing import standings
from .launch import say


def leave_worktrees(worktrees: Worktrees, *, may_ask: bool) -> None:
    for kept in worktrees.kept_for_subagents:
        say(f"A subagent's work is kept in {_whereabouts(worktrees, kept)}.", sys.stdout)
    if worktree := worktrees.config.worktree:
        _leave(worktrees, worktree, may_ask)


def _leave(worktrees: Worktrees, worktree: Worktree, may_ask: bool) -> None:
    place = worktrees.config.paths.abbreviate(worktree.path)
    try:
        # A session and its fork share the worktree, so neither may remove it.
        may_ask &= not any(each.is_running for each in standings(worktrees.config.paths, worktree.path))
        removed = may_ask and worktrees.maker.may_remove(worktree) and _remove_if_wanted(worktrees, worktree, place)
    except PitonError as error:
        say(f"piton: {error}", sys.stderr)
        removed = False
    kept = f"The worktree is kept in {_whereabouts(worktrees, worktree)}."
    say(f"Removed the worktree {place}." if removed else kept, sys.stdout)


def _whereabouts(worktrees: Worktrees, worktree: Worktree) -> str:
    branch = f", on the branch {worktree.branch}" * bool(worktree.branch)
    return worktrees.config.paths.abbreviate(worktree.path) + branch


def _remove_if_wanted(worktrees: Worktrees, worktree: Worktree, place: str) -> bool:
    if str(work := asyncio.run(worktrees.work_in(worktree))):
        if _ask(f"The worktree {place} holds {work}.", "Enter keeps it. Type discard to lose all that: ") != "discard":
            return False
        asyncio.run(worktrees.maker.remove(worktree, work))
        return True
    if worktree != worktrees.unnamed and _ask(f"The worktree {place} holds no work.", "Remove it? [y/N] ") not in (
        "y",
        "yes",
    ):
        return False
    return asyncio.run(worktrees.remove_if_untouched(worktree))  # it is checked again, as time has passed


def _ask(fact: str, question: str) -> str:
    say(fact, sys.stdout)
    try:
        return input(question).strip().lower()
    except (EOFError, KeyboardInterrupt):
        say("", sys.stdout)
        return ""
