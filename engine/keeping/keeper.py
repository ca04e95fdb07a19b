"""Follows a running session, and writes down what is needed to find it again and to go on where it stood."""

from __future__ import annotations

import asyncio
import re
from contextlib import suppress

from .. import events
from ..agent import Agent
from ..data import PitonError
from ..files import mend_killed_writes
from ..history.cache_misses import idle_seconds
from ..history.fold import last_reply
from ..history.listing import one_line
from ..history.log import SCRATCH, SessionLog
from ..history.store import sessions_folder
from ..permissions.modes import BYPASS, MODES, why_unavailable
from .safety_net import SafetyNet
from .titles import ask_for_title, wants_title

NEVER_RESTORED = ("plan", BYPASS)
STALE_SECONDS, LARGE_TOKENS = 3600, 100_000
RETRY_SECONDS = 2
OPENS_PULL_REQUEST = re.compile(r"\bgh\s+pr\s+create\b")
PULL_REQUEST = re.compile(r"https?://\S+/pull/(\d{1,9})\b")


class Keeper:
    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        # No event can be sent before the session is whole, so until then a full disk is one of the log's problems.
        log = agent.log
        report, log.on_write_failure = log.on_write_failure, log.problems.append
        if log.saved:
            log.problems += mend_killed_writes(log.scratch)
        self.net = SafetyNet(agent)
        self._logs = {log}
        """All that the session has stood in. They stay claimed, since a rewind can return to any of them."""
        self._titled: set[SessionLog] = set()
        self._opening_calls: set[str] = set()
        self._titling: asyncio.Task[None] | None = None
        self._retry: asyncio.TimerHandle | None = None
        self._restore_mode()
        self._note_mode()
        log.on_write_failure = report
        if not log.persists:
            agent.policy.plan_file = log.scratch.with_name("plan.md")

    @property
    def name(self) -> str:
        """The one that the user gave."""
        return self._agent.log.labels.get("customTitle", "")

    @property
    def title(self) -> str:
        return self.name or self._agent.log.labels.get("aiTitle", "")

    async def mend_what_others_left(self) -> None:
        """After a kill of any session in this folder, which may never be resumed, or while settings were saved."""
        config = self._agent.config

        def mend() -> list[str]:
            sessions = sessions_folder(config).glob("*/")
            rescues = (config.paths.backups, *(session / SCRATCH for session in sessions))
            return [problem for rescue in rescues for problem in mend_killed_writes(rescue)]

        for problem in await asyncio.to_thread(mend):
            self._agent.emit(events.Notice(problem, "warning"))

    def stale_tokens(self) -> int:
        """The size of a conversation that is large and has left the prompt cache, else 0."""
        rows = self._agent.log.rows
        tokens = max(self._agent.ledger.context_tokens, last_reply(rows).get("contextTokens", 0))
        return tokens if tokens > LARGE_TOKENS and (idle_seconds(rows) or 0) > STALE_SECONDS else 0

    def rename(self, name: str) -> None:
        self._agent.log.label(customTitle=one_line(name))
        self._agent.emit(events.Notice(f"This session is now named “{self.name}”."))
        self._agent.emit(events.StatusChanged())

    async def invent_name(self) -> None:
        if not (name := await ask_for_title(self._agent)):
            raise PitonError("There is nothing to name the session after yet. Give a name: /rename NAME.")
        self.rename(name)

    def link_pull_request(self, number: int) -> None:
        self._agent.log.label(prNumber=number)

    def observe(self, event: events.Event) -> None:
        """Every event, before the front end gets it."""
        self.net.observe(event)
        log = self._agent.log
        match event:
            case events.StatusChanged():
                self._logs.add(log)
                self._note_mode()
            case events.ToolCalled() if OPENS_PULL_REQUEST.search(str(event.arguments.get("command"))):
                self._opening_calls.add(event.call_id)
            case events.ToolFinished() if event.call_id in self._opening_calls:
                for number in PULL_REQUEST.findall(event.view.body):
                    self.link_pull_request(int(number))
            case events.TurnEnded(reason="completed") if event.requests and not self.title:
                if log not in self._titled and wants_title(self._agent):
                    self._titled.add(log)
                    self._titling = asyncio.create_task(self._give_title(log))
        if log.is_failing and not self._retry:
            self._retry = asyncio.get_running_loop().call_later(RETRY_SECONDS, self._save_again)

    async def close(self) -> None:
        for pending in filter(None, (self._titling, self._retry)):
            pending.cancel()
        await self.net.close()
        for log in self._logs:
            log.close()

    def _restore_mode(self) -> None:
        config, mode = self._agent.config, self._agent.log.labels.get("permissionMode")
        # A script gets the mode that its flags and settings give, whatever was chosen on screen.
        is_chosen = config.flags.mode or config.settings.managed("permissions.defaultMode") or not self._agent.attended
        if mode in MODES and mode not in NEVER_RESTORED and not is_chosen and not why_unavailable(mode, config):
            self._agent.policy.mode = mode

    def _note_mode(self) -> None:
        log, mode = self._agent.log, self._agent.policy.mode
        if mode != log.labels.get("permissionMode", "default"):
            log.label(permissionMode=mode)

    async def _give_title(self, log: SessionLog) -> None:
        with suppress(PitonError):  # nobody asked for it, and the first prompt stands in
            if title := await ask_for_title(self._agent):
                log.label(aiTitle=title)
                self._agent.emit(events.StatusChanged())

    def _save_again(self) -> None:
        for log in self._logs:
            log.flush()
        if any(log.is_failing for log in self._logs):
            self._retry = asyncio.get_running_loop().call_later(RETRY_SECONDS, self._save_again)
        else:
            self._retry = None
            self._agent.emit(events.Notice("The session is being saved again, and nothing was lost."))
