"""A command's output as plain text: bounded in memory, saved when long, and reported as it comes."""

from __future__ import annotations

import asyncio
import codecs
import re
from collections.abc import Callable
from io import FileIO
from pathlib import Path

from ..files import private_opener

FILE_BYTES = 64 << 20
LONGEST_HELD_LINE = 1 << 16
REPORT_SECONDS = 0.05
REPORT_CHARS = 8_000

# A sequence may be unfinished, as its line may be.
ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]?|[\]PX^_][^\a\x1b\n]*|[ -/]*[0-~]?)")
TO_FIRST_COLUMN = re.compile(r"\x1b\[[01]?G")
OVERWRITTEN = re.compile(r"^.*\r(?=[^\r\n])", re.MULTILINE)
OVERSTRUCK = re.compile(r".\x08")
CONTROL = re.compile(r"[\x01-\x08\x0b-\x1f\x7f-\x9f]")


def plain(text: str) -> str:
    """What a terminal would be left showing, without colour."""
    if "\x1b" in text:
        text = ESCAPE.sub("", TO_FIRST_COLUMN.sub("\r", text))
    if "\r" in text:
        text = OVERWRITTEN.sub("", text)
    if "\b" in text:
        text = OVERSTRUCK.sub("", text)
    return CONTROL.sub("", text).replace("\0", "␀")


class Output:
    def __init__(self, path: Path, window: int, report: Callable[[str], None] | None = None) -> None:
        """The first and the last `window` characters stay in memory. Beyond that, the output goes to `path`."""
        self.path = path
        self.on_standard_output: Callable[[bytes], None] | None = None
        """Set before the command starts, it also gets that stream alone."""
        self.length = 0
        self.saved_bytes = 0
        self.save_problem = ""
        """Why the file does not hold everything."""
        self._window = window
        self._head = self._tail = ""
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._open_line = ""
        """Held back until it ends, as a carriage return may yet replace it."""
        self._file: FileIO | None = None
        self._report = report
        self._timer: asyncio.TimerHandle | None = None
        self._unreported = self._reported_line = ""

    def feed(self, data: bytes) -> None:
        self._open_line += self._decoder.decode(data)
        # With no file to fill only the end counts, so a flood is skimmed, and what is left of it is taken on the timer.
        skims = bool(self.save_problem) and self.length > self._window
        if skims:
            skipped = max(len(self._open_line) - LONGEST_HELD_LINE - self._window, 0)
            self._open_line, self.length = self._open_line[skipped:], self.length + skipped
        else:
            self._take_lines()
        if (self._report or skims) and not self._timer:
            self._timer = asyncio.get_running_loop().call_later(REPORT_SECONDS, self._send_report)

    def add_line(self, line: str) -> None:
        self.feed(f"\n{line}\n".encode())
        self._take_lines()

    def finish(self) -> None:
        rest, self._open_line = self._open_line + self._decoder.decode(b"", final=True), ""
        self._add(plain(rest))
        self._send_report()

    def save(self) -> None:
        """From now on, keep the file up to date."""
        if self._file or self.save_problem:
            return
        try:
            self._file = FileIO(self.path, "w", opener=private_opener)
        except OSError as error:
            self.save_problem = error.strerror or "it cannot be written"
        self._write(self._head)

    def stop_reporting(self) -> None:
        self._report = None

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()
        if self._file:
            self._file.close()

    def excerpt(self, size: int) -> str:
        """All of the text or, if it is longer than `size`, its start and its end."""
        if self.length <= size:
            return self._head.rstrip("\n")
        head, tail = self._head[: size // 2], self._tail[len(self._tail) - size // 2 :]
        # Cut between lines, unless that costs too much.
        if (end := head.rfind("\n")) > size // 4:
            head = head[:end]
        if 0 <= (start := tail.find("\n")) < size // 4:
            tail = tail[start + 1 :]
        return f"{head}\n[… {self.length - len(head) - len(tail):,} characters left out …]\n{tail}".rstrip("\n")

    def _take_lines(self) -> None:
        lines, newline, rest = self._open_line.rpartition("\n")
        lines += newline
        if len(rest) > LONGEST_HELD_LINE and "\r" in rest:
            rest = OVERWRITTEN.sub("", rest)
        if len(rest) > LONGEST_HELD_LINE:
            lines, rest = lines + rest, ""
        self._open_line = rest
        self._add(plain(lines))

    def _add(self, text: str) -> None:
        if self.length + len(text) > self._window:
            self.save()
        self._write(text)
        self.length += len(text)
        self._head += text[: self._window - len(self._head)]
        self._tail = (self._tail + text)[-self._window :]
        self._unreported = (self._unreported + text)[-REPORT_CHARS:]

    def _write(self, text: str) -> None:
        # ext4 flushes a file on closing it if it was ever truncated to nothing, which would stall the loop.
        if not self._file or self.save_problem or not (text or self._open_line or self.saved_bytes):
            return
        data = text.encode()
        if self.saved_bytes + len(data) > FILE_BYTES:
            data, self.save_problem = data[: FILE_BYTES - self.saved_bytes], f"it is cut at {FILE_BYTES >> 20} MiB"
        try:
            self._file.seek(self.saved_bytes)
            self.saved_bytes += self._file.write(data)
            if not self.save_problem:  # a reader sees the open line too, until the next write replaces it
                self._file.write(plain(self._open_line).encode())
            self._file.truncate()
        except OSError as error:
            self.save_problem = error.strerror or "it cannot be written"

    def _send_report(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
        self._take_lines()
        line = plain(self._open_line)
        text = self._unreported + line
        # Reports can only add, so a line that was redrawn starts a new one.
        news = text[len(self._reported_line) :] if text.startswith(self._reported_line) else "\n" + text
        self._unreported, self._reported_line = "", line
        if news and self._report:
            self._report(news[-REPORT_CHARS:])
