"""What a kill would lose, the draft and the streaming reply, goes to disk several times a second."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from .. import events
from ..agent import Agent
from ..context.system_prompt import note
from ..data import Json
from ..history.fold import blocks_of
from ..history.locks import is_live_elsewhere
from ..history.log import SessionLog
from ..history.prompts import Draft, PastPrompt, prompt_row
from ..history.unsaved import read_unsaved, write_unsaved

SAVE_SECONDS = 0.2
CUT_OFF_NOTE = note("Piton was closed while you were writing that reply, so it is incomplete.")


class SafetyNet:
    def __init__(self, agent: Agent) -> None:
        self._agent, self._log = agent, agent.log
        unsaved = read_unsaved(self._log.path) if self._log.persists else {}
        row = unsaved.get("draft", {"display": ""})
        self.left_draft = Draft(row["display"], tuple(PastPrompt("", row, agent.config.paths.pastes).pastes()))
        """What was in the prompt when the session last ended."""
        self._draft: Callable[[], Draft] = lambda: self.left_draft
        self._streamed: list[str] = []
        self._queued: tuple[str, ...] = ()
        self._after = ""
        self._saved: object = None
        self._timer: asyncio.TimerHandle | None = None
        # One thread, so that the writes keep their order and no key waits for the disk.
        self._writer = ThreadPoolExecutor(1, "piton-unsaved")
        self._is_closed = False
        if streamed := unsaved.get("streamed"):
            self._recover(streamed)

    def draft_changed(self, draft: Callable[[], Draft]) -> None:
        """`draft` is called when it is time to save, not for each key."""
        self._draft = draft
        self._save_soon()

    def observe(self, event: events.Event) -> None:
        if event.agent != "main":
            return
        if isinstance(event, events.TextStreamed):
            self._streamed.append(event.text)
        elif isinstance(event, events.RequestStarted | events.ReplyFinished | events.ReplyDiscarded | events.TurnEnded):
            self._streamed, self._after = [], _last_message(self._agent.log)
        elif isinstance(event, events.QueueChanged):
            self._queued = event.waiting
        elif not isinstance(event, events.ConversationChanged):
            return
        self._save_soon()

    async def close(self) -> None:
        if not self._is_closed:
            self._save()
            self._is_closed = True
            await asyncio.to_thread(self._writer.shutdown)

    def _recover(self, streamed: Json) -> None:
        log = self._log
        if streamed["after"] == _last_message(log) and streamed["text"].strip():
            content = [{"type": "text", "text": streamed["text"]}]
            message = {"role": "assistant", "model": streamed["model"], "content": content}
            with log.batched():
                log.append("assistant", message=message, costUSD=0)
                log.add_text(CUT_OFF_NOTE, meta=True)
                log.append("system", subtype="notice", content="Piton was closed during this reply.", level="warning")

    def _save_soon(self) -> None:
        self._timer = self._timer or asyncio.get_running_loop().call_later(SAVE_SECONDS, self._save)

    def _save(self) -> None:
        self._timer, log = None, self._agent.log
        draft, text = self._draft(), "".join(self._streamed)
        draft = draft._replace(display="\n".join(filter(None, [*self._queued, draft.display])))
        if self._is_closed or not log.persists or (log, draft, text) == self._saved:
            return
        if log is not self._log:
            self._writer.submit(self._write, self._log, Draft(), None)
        self._log, self._saved = log, (log, draft, text)
        # Without a prompt the log is an empty file, which holds the lock.
        if not (draft.display or text) or log.claim():
            streamed = {"after": self._after, "model": self._agent.models.model.id, "text": text} if text else None
            self._writer.submit(self._write, log, draft, streamed)

    def _write(self, log: SessionLog, draft: Draft, streamed: Json | None) -> None:
        config, unsaved = self._agent.config, {"streamed": streamed} if streamed else {}
        if draft.display:
            unsaved["draft"] = prompt_row(config.paths, config.origin.cwd, log.session_id, *draft)
        if not is_live_elsewhere(log.path):
            write_unsaved(log.path, unsaved)


def _last_message(log: SessionLog) -> str:
    return next((row["uuid"] for row in reversed(log.rows) if blocks_of(row)), "")
