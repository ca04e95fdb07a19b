"""Deleting Piton's own state, on request or by age. A live session is always left, and so is all of Claude Code's."""

from __future__ import annotations

import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from ..changes.archive import DAY_SECONDS, entered
from ..config.load import Config, Flags, load_config
from ..config.paths import Paths
from ..config.project import Project
from ..config.trust import forget_trust, trusted_folders
from ..data import Json, PitonError, counted
from ..files import mend_killed_writes, write_private
from ..history.jsonl import decode_lines, encode
from ..history.listing import Summary, stored_in, summarise
from ..history.locks import is_live
from ..history.log import SCRATCH
from ..history.prompts import expire_pastes, paste_names
from ..history.store import project_folders, schedule_name, slug
from ..history.unsaved import read_unsaved, unsaved_path

KEEP_DAYS = "cleanupPeriodDays"


class Item(NamedTuple):
    what: str
    delete: Callable[[], None] | None
    """None for what has to stay."""


def lies_in(folder: Path | None, place: str) -> bool:
    return folder is None or (bool(place) and folder in (Path(place), Project.find(Path(place)).root))


def purge_plan(paths: Paths, folder: Path | None) -> Iterator[Item]:
    """Of a folder, which for a repository includes the folders in it, or else of every project."""
    is_purged = cache(partial(lies_in, folder))
    sessions = list(map(summarise, stored_in(project_folders(paths.projects))))
    chosen = [session for session in sessions if is_purged(_folder_of(session))]
    live = {session.path.stem for session in chosen if is_live(session.path)}
    for session in chosen:
        what = f"the session {session.path.stem}  {session.title[:60]}".rstrip()
        yield Item(what, None if session.path.stem in live else partial(_delete_session, paths, session.path))
    names = {session.path.parent.name for session in chosen} | {slug(folder)} if folder else None
    needed = {s.path.parent.name for s in sessions if s.path.stem in live or not is_purged(_folder_of(s))}
    for archive in sorted(lock.parent for lock in paths.checkpoints.glob("*/lock")):
        if names is None or archive.name in names:
            delete = None if archive.name in needed else partial(_delete_checkpoints, archive)
            yield Item(f"the checkpoints in {archive}", delete)
    schedules = set(map(schedule_name, [folder or "", *map(_folder_of, chosen)]))
    for jobs in paths.projects.glob("*/scheduled-*.json"):
        if folder is None or jobs.name in schedules:
            yield Item(f"the scheduled prompts in {jobs}", jobs.unlink)
    logged = {session.path.stem for session in sessions}
    for mailbox in paths.mailboxes.glob("*") if folder is None else ():  # without a log, it is of no known project
        if mailbox.name not in logged and not _is_listened_to(mailbox):
            yield Item(f"the mailbox {mailbox}", partial(shutil.rmtree, mailbox))

    def is_dropped(row: Json) -> bool:
        return is_purged(str(row.get("project", ""))) and str(row.get("sessionId")) not in live

    if prompts := sum(map(is_dropped, _history(paths))):
        what = f"{counted(prompts, 'prompt')} in {paths.prompt_history}, and any pastes"
        yield Item(what, partial(_drop_prompts, paths, is_dropped))
    for trusted in filter(is_purged, trusted_folders(paths)):
        yield Item(f"the trust in {trusted}", partial(forget_trust, paths, [trusted]))


def sweep(config: Config) -> None:
    """Sessions go only by the user's own setting. A project's can keep its sessions longer, but not shorter."""
    paths, layers = config.paths, config.settings.layers(KEEP_DAYS)
    expire_pastes(paths, config.settings.get(KEEP_DAYS))
    days = next((days for days, source in reversed(layers) if source.scope != "folder"), 0)
    if days < 1 or config.settings.broken:
        return

    @cache
    def days_in(folder: str) -> int:
        theirs = load_config(Path(folder), config.launch_env, Flags()).settings.layers(KEEP_DAYS) if folder else ()
        return max([days, *(days for days, source in theirs if source.scope == "folder")])

    for stored in stored_in(project_folders(paths.projects)):
        if (age := (time.time() - stored.modified) / DAY_SECONDS) > days:
            with suppress(OSError, ValueError, PitonError):
                if age > days_in((session := summarise(stored)).folder):
                    _delete_session(paths, session.path)


def _folder_of(session: Summary) -> str:
    return session.folder or str(read_unsaved(session.path).get("draft", {}).get("project", ""))


def _delete_session(paths: Paths, log: Path) -> None:
    if is_live(log):
        raise PitonError(f"The session {log.stem} is running.")
    mend_killed_writes(log.with_suffix("") / SCRATCH)  # the only copy of a file's content may be there
    for folder in (log.with_suffix(""), paths.mailboxes / log.stem):
        shutil.rmtree(folder, ignore_errors=True)
    drafted = paste_names(read_unsaved(log).get("draft", {}))
    if drafted:
        _delete_pastes(paths, drafted, _history(paths))
    for path in (paths.plans / f"{log.stem}.md", unsaved_path(log), log):
        path.unlink(missing_ok=True)
    with suppress(OSError):  # it holds other sessions
        log.parent.rmdir()


def _is_listened_to(mailbox: Path) -> bool:
    """A named pipe cannot be opened for writing unless a process reads it."""
    for pipe in filter(Path.is_fifo, mailbox.glob("*")):
        with suppress(OSError):
            os.close(os.open(pipe, os.O_WRONLY | os.O_NONBLOCK))
            return True
    return False


def _delete_checkpoints(folder: Path) -> None:
    with entered(folder) as archive:
        if not archive.remove():
            raise PitonError("A running session is using them.")


def _history(paths: Paths) -> list[Json]:
    return decode_lines(paths.prompt_history.read_bytes())[0] if paths.prompt_history.exists() else []


def _drop_prompts(paths: Paths, is_dropped: Callable[[Json], bool]) -> None:
    rows = _history(paths)
    kept = [row for row in rows if not is_dropped(row)]
    if kept:
        write_private(paths.prompt_history, "".join(f"{encode(row)}\n" for row in kept).encode())
    else:
        paths.prompt_history.unlink(missing_ok=True)
    _delete_pastes(paths, {name for row in rows for name in paste_names(row)}, kept)


def _delete_pastes(paths: Paths, names: set[str], staying: list[Json]) -> None:
    unused = names.difference(*map(paste_names, staying))
    for path in paths.pastes.glob("*.txt"):
        if path.stem in unused:
            path.unlink()
