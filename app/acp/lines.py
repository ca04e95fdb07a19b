"""Messages as lines of JSON. The library's own transport has no limit on a line, and misses a closed output."""

from __future__ import annotations

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import BinaryIO

from acp import RequestError

from ...engine.background import load_in_background
from ...engine.data import Json, without_surrogates
from ..pipes import lines_of

LONGEST_LINE = 64 * 2**20
FLUSH_SECONDS = 1
PARSE_ERROR, INVALID_REQUEST = -32700, -32600


class Lines:
    def __init__(self, incoming: BinaryIO, outgoing: BinaryIO) -> None:
        self._incoming, self._outgoing = lines_of(incoming, LONGEST_LINE), outgoing
        self._loop = asyncio.get_running_loop()
        self._hung_up = self._loop.create_future()
        # One thread keeps the order, and an editor that stops reading holds up nothing else.
        self._writer = ThreadPoolExecutor(1, "piton-acp")

    def hang_up(self) -> None:
        if not self._hung_up.done():
            self._hung_up.set_result(None)

    async def send(self, message: Json) -> None:
        line = without_surrogates(json.dumps(message, ensure_ascii=False, separators=(",", ":"), default=str))
        self._writer.submit(self._write, f"{line}\n".encode())

    async def receive(self) -> Json | None:
        while True:
            reading = load_in_background(self._read)
            await asyncio.wait([reading, self._hung_up], return_when=asyncio.FIRST_COMPLETED)
            if reading.cancel():
                return None
            try:
                return reading.result()
            except RequestError as error:
                await self.send({"jsonrpc": "2.0", "id": None, "error": error.to_error_obj()})

    async def close(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._loop.run_in_executor(self._writer, lambda: None), FLUSH_SECONDS)

    def _read(self) -> Json | None:
        with suppress(OSError):
            for line in self._incoming:
                if line is None:
                    raise RequestError(INVALID_REQUEST, f"A message may have at most {LONGEST_LINE:,} bytes.")
                if line.strip():
                    return _parse(line)
        return None

    def _write(self, line: bytes) -> None:
        try:
            self._outgoing.write(line)
            self._outgoing.flush()
        except OSError:
            self._loop.call_soon_threadsafe(self.hang_up)


def _parse(line: bytes) -> Json:
    try:
        message = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise RequestError(PARSE_ERROR, f"The line is not JSON: {error}") from None
    if isinstance(message, dict):
        is_answer = "method" not in message and "id" in message and isinstance(message.get("error", {}), dict)
        if is_answer or isinstance(message.get("method"), str):
            return message
    raise RequestError(INVALID_REQUEST, "The line is not one JSON-RPC request, notification or response.")
