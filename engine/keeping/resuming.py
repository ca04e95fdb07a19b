"""From what the user names or picks to a log that this process may write."""

from __future__ import annotations

import os
from pathlib import Path

from ..config.load import Config
from ..data import PitonError
from ..history import locks
from ..history.claude_import import import_transcript
from ..history.jsonl import append_lines
from ..history.listing import one_line
from ..history.log import SessionLog, label_line
from ..history.store import as_id, new_log
from .finding import Finder


def locate(config: Config, wanted: str) -> Path | None:
    """By its id, its file, or a name that one session of the repository has. None leaves it to the picker."""
    paths = config.paths
    if session_id := as_id(wanted):
        for root in (paths.projects, paths.claude_dir / "projects"):
            for path in root.glob(f"*/{session_id}.jsonl"):
                return path
        raise PitonError(f"There is no session {session_id} in {paths.projects}, nor among Claude Code's.")
    if wanted.endswith(".jsonl") and (path := config.project.cwd / wanted).is_file():
        return path.resolve()
    named = Finder(config).named(wanted) if wanted.strip() else []
    own = [summary for summary in named if not summary.is_foreign] or named
    return own[0].path if len(own) == 1 else None


def resume(config: Config, path: Path, *, forks: bool = False) -> SessionLog:
    if path.resolve().is_relative_to(config.paths.projects.resolve()):
        return take_up(config, SessionLog.open(path, config.origin), forks=forks)
    log = new_log(config, config.flags.session_id)
    import_transcript(path, log)
    return with_name(config, log)


def take_up(config: Config, log: SessionLog, *, forks: bool = False) -> SessionLog:
    """The log itself, unless a copy is wanted or another process is writing it."""
    from .copies import fork  # a new session starts sooner without it

    if forks:
        log = fork(config, log, config.flags.session_id)
    elif not config.flags.persists:
        log.persists = False
    elif not log.claim():
        original, log = log.session_id, fork(config, log)
        log.problems.append(f"The session {original} is open in another Piton, so this is a copy: {log.session_id}.")
    return with_name(config, log)


def with_name(config: Config, log: SessionLog) -> SessionLog:
    if name := one_line(config.flags.name or ""):
        log.label(customTitle=name)
    return log


def rename_stored(path: Path, name: str) -> None:
    try:
        times = path.stat()
        if not locks.claim(path):
            raise PitonError("It is open in another Piton. Use /rename there.")
        append_lines(path, [label_line(path.stem, "customTitle", one_line(name))])
        os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))  # it keeps its place in the list
    except OSError as error:
        raise PitonError(f"{path} could not be renamed: {error.strerror}.") from error
    finally:
        locks.release(path)
