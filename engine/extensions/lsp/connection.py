"""JSON-RPC with a language server's process.

Not pygls's client, which skips output that is not a message, never reads stderr and waits for ever on a server that
will not stop.
"""

from __future__ import annotations

import asyncio
import json
import re
import signal
from collections.abc import Callable
from itertools import count
from typing import Any

from ...data import Json, PitonError
from ...scripts import signal_group

LARGEST_MESSAGE_BYTES = 50_000_000
HEADER = re.compile(rb"content-(length|type): *(.+?)\s*", re.IGNORECASE)
LAST_WORDS_SECONDS = 0.2


class Connection:
    """An error's message is a clause about the server."""

    def __init__(self, process: asyncio.subprocess.Process, receive: Callable[[str, Any], Any]) -> None:
        """`receive` gets the server's notifications and requests, and returns the answer to the latter."""
        assert process.stdin and process.stdout and process.stderr
        self._process, self._input, self._receive = process, process.stdin, receive
        self._numbers, self._last_words = count(1), b""
        self._waiting: dict[int, asyncio.Future[Json]] = {}
        self.failure = ""
        """Why it is over, if it is."""
        self._complaints = asyncio.create_task(self._keep_last_words(process.stderr))
        self.ended = asyncio.create_task(self._listen(process.stdout))

    def notify(self, method: str, params: Any = None) -> None:
        self._send({"method": method} | ({} if params is None else {"params": params}))

    async def request(self, method: str, params: Json | None, seconds: float) -> Any:
        if self.failure:
            raise PitonError(self.failure)
        answer = self._waiting[number := next(self._numbers)] = asyncio.get_running_loop().create_future()
        self._send({"id": number, "method": method} | ({} if params is None else {"params": params}))
        try:
            await asyncio.wait([answer, self.ended], timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        finally:
            del self._waiting[number]
            if not answer.done():
                self.notify("$/cancelRequest", {"id": number})
        if not answer.done():
            raise PitonError(self.failure or f"gave no answer in {seconds:g} seconds")
        if error := answer.result().get("error"):
            raise PitonError(f"refused ({str(error.get('message') if isinstance(error, dict) else error)[:300]})")
        return answer.result().get("result")

    def end(self, why: str) -> None:
        """With all of its children."""
        if not self.failure:
            self.failure = why
            signal_group(self._process.pid, signal.SIGKILL)
            self._process._transport.close()  # pyright: ignore[reportAttributeAccessIssue]

    def _send(self, message: Json) -> None:
        if self._input.transport.get_write_buffer_size() > LARGEST_MESSAGE_BYTES:
            self.end("has stopped reading")
        if not self.failure and not self._input.is_closing():
            body = json.dumps({"jsonrpc": "2.0"} | message).encode()
            self._input.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))

    async def _listen(self, output: asyncio.StreamReader) -> None:
        try:
            while True:
                self._take(json.loads(await _read_body(output)))
        except asyncio.IncompleteReadError:
            await asyncio.wait([self._complaints], timeout=LAST_WORDS_SECONDS)
            said = self._last_words.decode(errors="replace").strip().rpartition("\n")[2]
            self.end("has ended" + f" ({said})" * bool(said))
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
            self.end("wrote something that is not the protocol")
        await self._process.wait()

    def _take(self, message: Json) -> None:
        if method := message.get("method"):
            result = self._receive(method, message.get("params"))
            if "id" in message:
                self._send({"id": message["id"], "result": result})
        elif (answer := self._waiting.get(message["id"])) and not answer.done():
            answer.set_result(message)

    async def _keep_last_words(self, errors: asyncio.StreamReader) -> None:
        while chunk := await errors.read(65_536):
            self._last_words = (self._last_words + chunk)[-300:]


async def _read_body(output: asyncio.StreamReader) -> bytes:
    length = 0
    while True:
        if not (line := await output.readline()):
            raise asyncio.IncompleteReadError(b"", None)
        if not line.strip() and length:
            return await output.readexactly(length)
        header = HEADER.fullmatch(line)
        length = int(header[2]) if header and header[1].lower() == b"length" else length
        if not header or length > LARGEST_MESSAGE_BYTES:
            raise ValueError(line)
