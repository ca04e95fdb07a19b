"""Going on after the session has been closed: in another one, in another folder, or in a new process."""

from __future__ import annotations

import json
import os
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

from ..engine.config.credentials import stored_endpoint
from ..engine.config.load import Config, load_config
from ..engine.config.project import Project
from ..engine.data import PitonError
from ..engine.keeping.resuming import resume
from ..engine.model.link import endpoint_now, env_with_secrets
from ..engine.model.request import Choices
from ..engine.permissions.modes import starting_mode
from ..engine.session import Session
from .launch import Carried, Launch

RESTART_VARIABLE = "PITON_RESTART"


def carried_from(session: Session) -> Carried:
    uses_login = session.models.endpoint != endpoint_now(session.config)
    return Carried(session.choices, session.models.name, session.policy.mode, uses_login)


def carry_into(session: Session, carried: Carried) -> None:
    session.choose(carried.choices)
    if carried.uses_login:
        with suppress(PitonError):  # the demo has no key
            session.models.use(stored_endpoint(env_with_secrets(session.config), session.config.paths))
    with suppress(PitonError):  # the new folder's settings may forbid it
        if carried.model not in ("", session.models.name):
            session.set_model(carried.model)
    with suppress(PitonError):
        if carried.mode:
            session.set_mode(carried.mode)
    if session.planning.is_on and carried.plan_file and carried.plan_file != session.planning.file:
        with suppress(OSError, ValueError):
            session.planning.write(carried.plan_file.read_text(encoding="utf-8"))
        session.tell(f"The plan's file is now {session.planning.file}.")
    if carried.notice:
        session.notify(carried.notice)


def without_session_flags(config: Config) -> Config:
    """--name, --session-id and --worktree were meant for the first session alone."""
    flags = config.flags._replace(name=None, session_id=None, worktree=None)
    return replace(config, flags=flags, project=config.origin, worktree=None)


def config_in(config: Config, folder: Path, *, trust: bool = False) -> Config:
    """With the same flags, except that --trust was said of the old repository."""
    flags, project = config.flags, config.project
    if folder == project.cwd:
        return config
    if flags.settings and not flags.settings.lstrip().startswith("{"):
        flags = flags._replace(settings=str(project.cwd / Path(flags.settings).expanduser()))
    trust = trust or (flags.trust and Project.find(folder).main_root == project.main_root)
    moved = load_config(folder, config.launch_env, flags._replace(trust=trust, added_folders=_added(config)))
    starting_mode(moved)  # its settings may forbid the mode that a flag asks for
    return moved


def restart(session: Session) -> NoReturn:
    """The same command line runs again, and a variable tells it where things stood."""
    carried, worktree = carried_from(session), session.config.worktree and session.config.worktree.path.name
    place = [str(session.config.origin.cwd), _added(session.config), str(session.log.path), worktree]
    state = json.dumps([*place, carried.choices, carried.model, carried.mode, carried.uses_login])
    os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], os.environ | {RESTART_VARIABLE: state})


def restarted(config: Config, state: str) -> Launch:
    folder, added, path, worktree, choices, model, mode, uses_login = json.loads(state)
    # Before a first prompt no log names the worktree, and a bare --worktree would make another.
    unlogged = config.flags._replace(worktree=worktree and (config.flags.worktree or worktree))
    flags = (without_session_flags(config).flags if os.path.exists(path) else unlogged)._replace(
        added_folders=tuple(added)
    )
    config = config_in(load_config(config.origin.cwd, config.launch_env, flags), Path(folder))
    log = resume(config, Path(path)) if os.path.exists(path) else None
    return Launch(config, log, carried=Carried(Choices(*choices), model, mode, uses_login))


def _added(config: Config) -> tuple[str, ...]:
    """By --add-dir and /add-dir."""
    folders = config.settings.pooled("permissions.additionalDirectories")
    return tuple(folder for folder, source in folders if source.name.endswith("add-dir"))
