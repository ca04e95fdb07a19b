"""Sorts what arrives on standard input: prompts, the host's requests, and its answers to ours."""

from __future__ import annotations

import asyncio
import logging
import sys
from collections.abc import Callable

from ....engine.data import Json, PitonError
from ....engine.events import Notice
from ....engine.session import Session
from ...launch import say
from ..following import Follower
from .control import Control
from .host import Host
from .prompts import prompt_in
from .stream import StreamOutput

logger = logging.getLogger(__name__)


class Inbox:
    def __init__(
        self, session: Session, follower: Follower, output: StreamOutput, write: Callable[[Json], None]
    ) -> None:
        self._session, self._follower, self._write = session, follower, write
        self.host = Host(write)
        self._control = Control(session, follower, output, self.host)
        self._requests: dict[str, asyncio.Task[None]] = {}
        self._seen = {row["uuid"] for row in session.log.all_rows}
        follower.is_conversation = follower.expects_more = True

    def take(self, line: Json | PitonError | None) -> None:
        match line:
            case None:
                self.host.leave()
                self._requests[""] = asyncio.create_task(self._end(list(self._requests.values())))
            case PitonError():
                self._refuse(str(line))
            case {"type": "user"}:
                self._take_prompt(line)
            case {"type": "control_request", "request_id": str(request_id), "request": dict(request)}:
                self._requests[request_id] = asyncio.create_task(self._answer(request_id, request))
            case {"type": "control_request", "request_id": str(request_id)}:
                self._respond(request_id, "error", error="A control request needs an object as its request.")
            case {"type": "control_response", "response": dict(response)}:
                self.host.take(response)
            case {"type": "control_cancel_request", "request_id": str(request_id)}:
                if answering := self._requests.pop(request_id, None):
                    answering.cancel()
            case {"type": "keep_alive"}:
                pass
            case _:
                self._refuse(f"A message of the type {str(line.get('type'))[:80]} is skipped: its shape is unknown.")

    def _take_prompt(self, line: Json) -> None:
        prompt = prompt_in(line)
        if (uuid := prompt.submission.uuid) in self._seen:
            prompt = prompt._replace(fault=f"The user message {uuid} was sent before, so it is not sent again.")
        self._seen.add(uuid)
        self._follower.add(prompt, str(line.get("priority")))

    async def _answer(self, request_id: str, request: Json) -> None:
        try:
            self._respond(request_id, "success", response=await self._control.carry_out(request))
        except PitonError as error:
            self._respond(request_id, "error", error=str(error))
        except Exception as error:  # it costs this request alone
            logger.exception("a control request failed")
            self._respond(request_id, "error", error=f"{type(error).__name__}: {error}")
        self._requests.pop(request_id, None)

    async def _end(self, requests: list[asyncio.Task[None]]) -> None:
        await asyncio.gather(*requests, return_exceptions=True)
        self._follower.end_input()

    def _respond(self, request_id: str, subtype: str, **fields: object) -> None:
        self._write({"type": "control_response", "response": {"subtype": subtype, "request_id": request_id, **fields}})

    def _refuse(self, problem: str) -> None:
        self._follower.has_refused_input = True
        say(f"piton: {problem}", sys.stderr)
        self._session.notify(Notice(problem, "warning"))
