"""/autocompact and /add-dir."""

from __future__ import annotations

import os
from pathlib import Path

from ...engine.config.compaction import WINDOW_VARIABLE, parse_window
from ...engine.data import PitonError
from ...engine.events import Notice
from ...engine.session import Session
from .config import change_setting


def set_compact_window(session: Session, argument: str) -> None:
    said = []
    if argument:
        said.append(change_setting(session.config, "autoCompactWindow", parse_window(argument))[0])
        session.set_compact_window(argument)
    if limit := session.reports.compacts_at():
        said.append(f"The conversation is compacted at {limit:,} tokens.")
    else:
        said.append("Automatic compaction is off, or waits until the server says that the window is full.")
    said += [f"{WINDOW_VARIABLE} decides that."] * (WINDOW_VARIABLE in session.config.env)
    session.notify(Notice(" ".join(said)))


def add_folder(session: Session, name: str) -> None:
    config, name = session.config, name.strip("'\"")
    path = config.paths.expand(name, config.project.cwd)
    if not name or not os.path.isdir(path):
        raise PitonError(f"{name} is not a folder." if name else "/add-dir takes a folder.")
    folder = Path(os.path.realpath(path))
    if any(folder.is_relative_to(open_one) for open_one in config.working_folders):
        raise PitonError(f"{config.paths.abbreviate(folder)} is in a working directory already.")
    session.add_folder(folder)
    session.agent.hooks.announce("DirectoryAdded", source="slash_command", directory=str(folder))
    session.notify(Notice(f"{config.paths.abbreviate(folder)} is a working directory for this session."))
