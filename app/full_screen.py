"""Run the App, and leave the terminal and the user well informed however it ends."""

from __future__ import annotations

import asyncio
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

from ..engine.data import PitonError
from ..engine.environment import is_on
from ..engine.history.fold import last_answer
from .controllers.starting import is_blank
from .detached.job import Job
from .farewell import resume_command, settle_worktrees
from .launch import RESTART, Launch, on_signals, report_crash, say
from .tui import PitonApp

if TYPE_CHECKING:
    from ..engine.session import Session


def run_full_screen(launch: Launch) -> int | None:
    """The exit status, or None if the user chose the demo instead."""
    app = PitonApp(launch, paints_first=is_blank(launch))
    asyncio.run(run_app(app))
    if app.return_value == RESTART and app.session:
        from .relaunch import restart

        restart(app.session)
    if app.return_value:
        from .detached.subcommands import send_off

        return send_off(Job(launch.config.paths.background / app.return_value))
    with suppress(OSError):  # the terminal may be gone
        if app.session and not launch.demo_model:
            _print_farewell(app.session)
        if app.session:
            settle_worktrees(app.session, may_ask=not (app.crash or app.return_code))
        if isinstance(app.crash, PitonError):
            say(f"piton: {app.crash}", sys.stderr)
        elif app.crash:
            report_crash(launch.config, app.crash)
    return None if app.wants_demo else app.return_code or 0


async def run_app(app: PitonApp) -> None:
    on_signals(app.leave_on_signal)
    try:
        await app.run_async(mouse=not is_on(app.config.env, "CLAUDE_CODE_DISABLE_MOUSE"))
    finally:
        app.keep_draft()
        if app.session:
            await app.session.close()


def _print_farewell(session: Session) -> None:
    if answer := last_answer(session.log.rows):
        say(f"{answer.strip()}\n", sys.stdout)
    if session.log.saved:
        say(f"Resume this session with:\n  {resume_command(session)}", sys.stdout)
    elif session.log.is_failing:
        say(f"piton: the end of this session could not be saved to {session.log.path}.", sys.stderr)
