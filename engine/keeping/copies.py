"""A session that goes on under another id, or in another folder, with all that a rewind needs."""

from __future__ import annotations

import shutil
import time
from contextlib import suppress
from pathlib import Path

from ..changes.archive import entered
from ..config.load import Config
from ..context.system_prompt import note
from ..data import Json, PitonError
from ..history.log import SessionLog
from ..history.sidechain import sidechain_path
from ..history.store import new_log, sessions_folder


def fork(config: Config, source: SessionLog, session_id: str | None = None, **changes: object) -> SessionLog:
    """The replies keep their ids, by which anything that adds up usage counts each of them once."""
    copy, rows = new_log(config, session_id), source.all_rows
    copy.problems += source.problems
    labels = {name: value for name, value in source.labels.items() if name not in ("customTitle", "relocatedCwd")}
    if title := source.labels.get("customTitle") or source.labels.get("aiTitle"):
        labels["aiTitle"] = f"{title.removesuffix(' (copy)')} (copy)"
    if config.origin.cwd != Path(str(rows[0].get("cwd")) if rows else config.origin.cwd):
        labels["relocatedCwd"] = str(config.origin.cwd)
    copy.adopt([_in_copy(row, source.session_id, copy.session_id) for row in rows], labels)
    if rows:
        now = max(time.time_ns() // 1000, *(row.get("checkpoint", 0) for row in rows))
        copy.append("system", subtype="fork", earlier=source.earlier | {source.session_id: now}, **changes)
    if copy.persists:
        _copy_journal(config, source, copy, copy.session_id)
        with suppress(OSError):  # most sessions have none
            shutil.copytree(sidechain_path(source, "").parent, sidechain_path(copy, "").parent)
    return copy


def relocate(config: Config, log: SessionLog) -> SessionLog:
    """Move a closed session to the folder of `config`."""
    path = sessions_folder(config) / log.path.name
    if not log.all_rows:
        moved = SessionLog(path, config.origin)
        moved.labels = log.labels
        return moved
    if not log.saved:
        raise PitonError(f"{log.path} cannot be written, so the session stays where it is.")
    try:
        path.parent.mkdir(mode=0o700, exist_ok=True)
        log.path.rename(path)
    except OSError as error:
        raise PitonError(f"The session cannot be moved to {path.parent}: {error.strerror}.") from error
    moved = SessionLog.open(path, config.origin)
    with suppress(OSError):  # most sessions have no long outputs
        log.scratch.parent.rename(path.with_suffix(""))
        if moved.scratch.exists():
            moved.add_text(note(f"What was saved in {log.scratch} is now in {moved.scratch}."), meta=True)
    moved.label(relocatedCwd=str(config.origin.cwd))
    # The shell starts in the new folder, even where the old one lies inside it.
    moved.append("system", subtype="moved", shellCwd=str(config.origin.cwd))
    if any(row.get("subtype") == "worktree" for row in moved.all_rows):
        moved.append("system", subtype="worktree")
    _copy_journal(config, log, moved, log.journal_name)
    return moved


def _in_copy(row: Json, old_id: str, new_id: str) -> Json:
    """The copy has a journal of its own, and a redo in it must not lead back to the original."""
    row = {name: value for name, value in row.items() if name != "journal"}
    if row.get("subtype") == "head" and row["left"]["session"] == old_id:
        row["left"] = row["left"] | {"session": new_id}
    return row


def _copy_journal(config: Config, source: SessionLog, to: SessionLog, name: str) -> None:
    old, new = (config.paths.checkpoints / log.path.parent.name for log in (source, to))
    if not old.is_dir():
        return
    try:
        with entered(old) as origin, entered(new) as target:
            origin.copy_journal(source.journal_name, target, name)
    except FileNotFoundError:  # nothing was ever recorded, or it has expired
        pass
    except OSError as error:
        to.problems.append(
            f"The snapshots could not be copied ({error.strerror}), so code cannot be rewound past here."
        )
