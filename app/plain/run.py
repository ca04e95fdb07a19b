"""Run sessions on plain lines until the user leaves, and close them however that happens."""

from __future__ import annotations

import asyncio
import signal
import sys
from contextlib import suppress

from ...engine import VERSION
from ...engine.data import PitonError
from ...engine.session import Session
from ..detached.job import Job, report_waiting
from ..detached.subcommands import send_off
from ..farewell import resume_command, settle_worktrees
from ..launch import RESTART, Launch, on_signals, report_crash, say
from ..relaunch import restart
from .chat import EXIT, Chat, Outcome
from .dialogue import Dialogue
from .first_run import settled
from .switching import Move
from .terminal import Terminal


def run_plain(launch: Launch) -> int:
    front_end = Plain(Terminal(sys.stdin.fileno(), sys.stdout))
    try:
        asyncio.run(front_end.run(launch))
    except PitonError:
        raise
    except Exception as error:
        report_crash(launch.config, error)
        return 1
    if (session := front_end.session) and not launch.demo_model:
        if front_end.outcome == RESTART:
            restart(session)
        if isinstance(front_end.outcome, Job):
            return send_off(front_end.outcome)
        with suppress(OSError):  # the terminal may be gone
            _take_leave(session, may_ask=not front_end.status)
    return front_end.status


class Plain:
    def __init__(self, terminal: Terminal) -> None:
        self._terminal, self._dialogue = terminal, Dialogue(terminal)
        self.session: Session | None = None
        self.status = 0
        self.outcome: Outcome = EXIT

    async def run(self, launch: Launch) -> None:
        sessions = asyncio.create_task(self._sessions(launch))

        def leave() -> None:
            if not sessions.cancelling():  # a second time would cut the closing short
                sessions.cancel()

        def on_signal(number: int) -> None:
            if number == signal.SIGINT:
                self._terminal.interrupted()
            else:
                self.status = 128 + number
                leave()

        self._terminal.ended = self._terminal.interrupted = leave
        on_signals(on_signal)
        with self._terminal.taken(), suppress(asyncio.CancelledError):
            await sessions

    async def _sessions(self, launch: Launch) -> None:
        folder = launch.config.paths.abbreviate(launch.config.project.cwd)
        self._dialogue.tell(f"Version {VERSION}, in {folder}. /help lists the commands.")
        report_waiting(launch.config.launch_env)  # until the session reports for itself
        while config := await settled(self._dialogue, launch.config, needs_key=not launch.demo_model):
            self.session = session = Session(config, launch.log, launch.demo_model)
            leave = self._terminal.interrupted
            try:
                outcome = await Chat(self._dialogue, session, launch).run()
            finally:
                self._terminal.interrupted = leave
                await _close(session)
            if not isinstance(outcome, Move):
                self.outcome = outcome
                return
            launch = (await asyncio.to_thread(outcome.following.launch, session, launch))._replace(draft=outcome.draft)


async def _close(session: Session) -> None:
    """To the end, even if the user leaves meanwhile."""
    closing = asyncio.create_task(session.close())
    try:
        await asyncio.shield(closing)
    finally:
        await closing


def _take_leave(session: Session, *, may_ask: bool) -> None:
    if session.log.saved:
        say(f"Piton: Resume this session with {resume_command(session)}", sys.stdout)
    elif session.log.is_failing:
        say(f"Error: The end of this session could not be saved to {session.log.path}.", sys.stdout)
    settle_worktrees(session, may_ask=may_ask)
