"""Requests to the host, each answered on standard input."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from uuid import uuid4

from ....engine.data import Json, PitonError

GONE = "The host has closed standard input, so it cannot answer."
UNVETTED = {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": GONE}


class Host:
    def __init__(self, write: Callable[[Json], None]) -> None:
        self._write = write
        self._open: dict[str, asyncio.Future[Json]] = {}
        self._is_gone = False

    async def ask(self, subtype: str, **fields: object) -> Json:
        """Raises PitonError if the host fails. Cancelling this withdraws the request."""
        if self._is_gone:
            raise PitonError(GONE)
        request_id = str(uuid4())
        waiting = self._open[request_id] = asyncio.get_running_loop().create_future()
        self._write({"type": "control_request", "request_id": request_id, "request": {"subtype": subtype, **fields}})
        try:
            response = await waiting
        except asyncio.CancelledError:
            self._write({"type": "control_cancel_request", "request_id": request_id})
            raise
        finally:
            del self._open[request_id]
        if response.get("subtype") != "success":
            raise PitonError(str(response.get("error") or "The host refused the request."))
        return answer if isinstance(answer := response.get("response"), dict) else {}

    async def may_use_tool(self, request: Json) -> Json:
        return await self.ask("can_use_tool", **request)

    async def call_hook(self, callback_id: str, given: Json, call_id: str | None) -> Json:
        try:
            return await self.ask("hook_callback", callback_id=callback_id, input=given, tool_use_id=call_id)
        except PitonError:
            if self._is_gone and given["hook_event_name"] == "PreToolUse":  # it may be a guard
                return {"hookSpecificOutput": UNVETTED}
            raise

    async def carry(self, server: str, message: Json) -> Json:
        """To an MCP server that lives in the host."""
        return (await self.ask("mcp_message", server_name=server, message=message)).get("mcp_response") or {}

    def take(self, response: Json) -> None:
        """One to a request that was withdrawn is dropped."""
        if (waiting := self._open.get(str(response.get("request_id")))) and not waiting.done():
            waiting.set_result(response)

    def leave(self) -> None:
        self._is_gone = True
        for request_id in self._open:
            self.take({"request_id": request_id, "error": GONE})
