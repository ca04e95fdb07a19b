"""The commands that name a session, or lead to another."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path

from ...engine.config.load import Config
from ...engine.data import PitonError
from ...engine.permissions.rulebook import Rulebook
from ...engine.session import Session


def resume(session: Session, wanted: str) -> str:
    return "resume"


def rename(session: Session, name: str) -> str | None:
    return session.keeper.rename(name) if name else "rename"


def branch(session: Session, name: str) -> str:
    if not (session.log.rows or session.busy):
        raise PitonError("There is nothing to branch yet.")
    return if_stored("branch")(session, name)


def change_folder(session: Session, typed: str) -> str:
    if session.config.worktree:
        raise PitonError("/cd would leave this worktree. Ask the agent to leave it first, keeping or removing it.")
    if folder_named(session.config, typed) == session.config.project.cwd:
        raise PitonError("The session is in that folder already.")
    return "cd"


def folder_named(config: Config, typed: str) -> Path:
    """One that the session may move to."""
    name = typed[1:-1] if len(typed) > 1 and typed[0] == typed[-1] in "'\"" else typed
    if not name:
        raise PitonError("Say where to go: /cd FOLDER.")
    folder = config.paths.expand(name, config.project.cwd)
    if not os.path.isdir(folder) or not os.access(folder, os.R_OK | os.X_OK):
        raise PitonError(f"{folder} is not a folder that can be entered.")
    if not Rulebook(config, ()).may_enter(folder):
        raise PitonError(f"Your Cd rules do not allow {folder}. /permissions lists them.")
    return folder.resolve()


def if_stored(view: str) -> Callable[[Session, str], str]:
    """For a command that relies on finding the session on the disk."""

    def run(session: Session, _: str) -> str:
        if not session.log.persists:
            raise PitonError(f"This session is not stored, so /{view} would lose it.")
        return view

    return run
