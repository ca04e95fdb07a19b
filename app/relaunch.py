"""Going on after the session has been closed: in another one, in another folder, or in a new process."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

from ..engine.config.credentials import stored_endpoint
from ..engine.config.load import Config, load_config
from ..engine.config.project import Project
from ..engine.data import PitonError
from ..engine.keeping.resuming import resume
from ..engine.model.link import endpoint_now, env_with_secrets
from ..engine.model.request import Choices
from ..engine.permissions.modes import starting_mode
from ..engine.permissions.rulebook import SESSION
from ..engine.session import Session
from .launch import RESTART_VARIABLE, Carried, Launch, own_command


class Handover(NamedTuple):
    """Tells a new process where things stood. That may be a later Piton, so fields are only added, at the end."""

    folder: str
    added: Sequence[str] = ()
    log: str = ""
    worktree: str | None = None
    choices: Sequence[Any] = ()
    """Empty where no session came before, as for a link."""
    model: str = ""
    mode: str = ""
    uses_login: bool = False
    rules: Sequence[Any] = ()
    is_trusted: bool = False
    """Also if that was said for one run only."""
    prompt: str = ""
    news: str = ""
    link: str = ""
    notice: str = ""
    used: tuple[int, float] = (0, 0.0)

    def encoded(self) -> str:
        return json.dumps(self)


def carried_from(session: Session) -> Carried:
    uses_login = session.models.endpoint != endpoint_now(session.config)
    return Carried(
        session.choices, session.models.name, session.policy.mode, uses_login, used=session.agent.limits.used
    )


def carry_into(session: Session, carried: Carried) -> None:
    session.agent.limits.take_over(*carried.used)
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
    for verdict, rule in carried.rules:
        session.policy.remember(verdict, [rule])
    if carried.notice:
        session.notify(carried.notice)
    if carried.news:
        session.agent.wake(carried.news)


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
        flags = flags._replace(settings=str(project.cwd / os.path.expanduser(flags.settings)))
    trust = trust or (flags.trust and Project.find(folder).main_root == project.main_root)
    moved = load_config(folder, config.launch_env, flags._replace(trust=trust, added_folders=_added(config)))
    starting_mode(moved)  # its settings may forbid the mode that a flag asks for
    return moved


def handover_of(session: Session) -> Handover:
    config, carried = session.config, carried_from(session)
    place = str(config.origin.cwd), _added(config), str(session.log.path), config.worktree and config.worktree.path.name
    rules = [(rule.verdict, rule.text) for rule in session.policy.rules if rule.source.name == SESSION]
    return Handover(*place, carried.choices, carried.model, carried.mode, carried.uses_login, rules, used=carried.used)


def restart(session: Session) -> NoReturn:
    become(sys.argv[1:], handover_of(session))


def become(arguments: Sequence[str], handover: Handover) -> NoReturn:
    os.execve(sys.executable, own_command(*arguments), os.environ | {RESTART_VARIABLE: handover.encoded()})


def restarted(config: Config, state: str) -> Launch:
    handed = Handover(*json.loads(state)[: len(Handover._fields)])
    is_logged = os.path.exists(handed.log)
    # Before a first prompt no log names the worktree, and a bare --worktree would make another.
    unlogged = config.flags._replace(worktree=handed.worktree and (config.flags.worktree or handed.worktree))
    flags = without_session_flags(config).flags if is_logged else unlogged
    flags = flags._replace(added_folders=tuple(handed.added), trust=flags.trust or handed.is_trusted)
    first = load_config(config.origin.cwd, config.launch_env, flags)
    config = config_in(first, Path(handed.folder), trust=handed.is_trusted)
    if not handed.choices:
        return Launch(config, draft=handed.link, is_from_link=True, notice=handed.notice)
    carried = Carried(Choices(*handed.choices), handed.model, handed.mode, handed.uses_login)
    requests, dollars = handed.used
    carried = carried._replace(rules=handed.rules, news=handed.news, used=(0 if handed.prompt else requests, dollars))
    return Launch(config, resume(config, Path(handed.log)) if is_logged else None, handed.prompt, carried=carried)


def _added(config: Config) -> tuple[str, ...]:
    """By --add-dir and /add-dir."""
    folders = config.settings.pooled("permissions.additionalDirectories")
    return tuple(folder for folder, source in folders if source.name.endswith("add-dir"))
