"""Lines of JSON on standard input and output. Threads do the waiting, so a slow host never holds up the session."""

from __future__ import annotations

import asyncio
import json
import queue
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import BinaryIO

from ....engine.background import load_in_background
from ....engine.data import Json, PitonError
from ....engine.history.jsonl import encode
from ...pipes import lines_of

LONGEST_LINE_BYTES = 50_000_000
DRAIN_SECONDS = 30


class Writer:
    def __init__(self, stream: BinaryIO, on_closed: Callable[[], None]) -> None:
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._writing = load_in_background(lambda: self._write_all(stream))
        self._writing.add_done_callback(lambda writing: writing.exception() and on_closed())

    def send(self, message: Json) -> None:
        if not self._writing.done():
            self._lines.put(f"{encode(message)}\n".encode())

    async def close(self) -> None:
        self._lines.put(b"")
        await asyncio.wait([self._writing], timeout=DRAIN_SECONDS)

    def _write_all(self, stream: BinaryIO) -> None:
        while line := self._lines.get():
            stream.write(line)
            stream.flush()


def read_messages(stream: BinaryIO, take: Callable[[Json | PitonError | None], None]) -> None:
    """`take` gets each message, or what is wrong with its line, and None at the end of the input."""
    loop = asyncio.get_running_loop()

    def read() -> None:
        with suppress(RuntimeError):  # the run has ended
            with suppress(OSError):
                for number, line in enumerate(lines_of(stream, LONGEST_LINE_BYTES), 1):
                    if line is None or line.strip():
                        loop.call_soon_threadsafe(take, _message(number, line))
            loop.call_soon_threadsafe(take, None)

    threading.Thread(target=read, name="piton-input", daemon=True).start()


def _message(number: int, line: bytes | None) -> Json | PitonError:
    try:
        if line is None:
            raise ValueError(f"it is over {LONGEST_LINE_BYTES // 10**6} MB")
        if not isinstance(message := json.loads(line.decode("utf-8-sig", "replace"), parse_constant=str), dict):
            raise ValueError("it is not a JSON object")
    except json.JSONDecodeError as error:
        cause = f"it is not JSON ({error.msg}, column {error.pos + 1})"
    except (ValueError, RecursionError) as error:
        cause = str(error)
    else:
        return message
    return PitonError(f"Line {number} of standard input is skipped: {cause}. Send one object on each line.")
