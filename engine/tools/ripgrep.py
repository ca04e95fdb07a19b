"""Running ripgrep for Glob and Grep: in a thread, streamed, against the clock, and without hidden files."""

from __future__ import annotations

import asyncio
import os
import re
import shutil
import subprocess
import sysconfig
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from heapq import heappop, heappush
from pathlib import Path

from ..data import without_surrogates
from ..environment import number
from .base import ToolContext, ToolError, ToolResult
from .disk import resolved
from .text import shown

TIMEOUT_SECONDS = 20.0
WSL_TIMEOUT_SECONDS = 60.0
MAX_FILES = 200_000
MAX_ERROR_BYTES = 2000

PATH_RECORD = re.compile(rb"([^\0]*)\0")
PATH_AND_LINE_RECORD = re.compile(rb"([^\0]*)\0([^\n]*)\n")


def find_ripgrep(env: Mapping[str, str]) -> str:
    """The user's own, else the one installed with Piton, whose folder need not be on PATH."""
    # A relative entry would let the folder that is searched supply the program.
    folders = [folder for folder in env.get("PATH", "").split(os.pathsep) if os.path.isabs(folder)]
    folders += [sysconfig.get_path("scripts"), sysconfig.get_path("scripts", sysconfig.get_preferred_scheme("user"))]
    if program := shutil.which("rg", path=os.pathsep.join(folders)):
        return program
    raise ToolError("ripgrep (rg) is not installed. Search with find or grep in Bash instead.")


class Search:
    """One tool call's use of ripgrep, below one folder. Files go by ripgrep's names for them, such as b"./a.py"."""

    def __init__(self, folder: Path, context: ToolContext) -> None:
        self.folder = folder
        self.timed_out = False
        self._context = context
        self._process: subprocess.Popen[bytes] | None = None
        self._stopped = False
        self._overflowed = False
        self._skipped_unreadable = False

    async def run(self, work: Callable[[Search], ToolResult]) -> ToolResult:
        usual = WSL_TIMEOUT_SECONDS if "WSL_DISTRO_NAME" in self._context.env else TIMEOUT_SECONDS
        seconds = number(self._context.env, "CLAUDE_CODE_GLOB_TIMEOUT_SECONDS") or usual
        timer = asyncio.get_running_loop().call_later(seconds, self._stop, True)
        try:
            return await asyncio.to_thread(work, self)
        finally:
            timer.cancel()
            self._stop(self.timed_out)

    def _stop(self, timed_out: bool) -> None:
        self._stopped, self.timed_out = True, timed_out
        if self._process:
            self._process.kill()

    def records(self, arguments: Sequence[str | bytes], record: re.Pattern[bytes]) -> Iterator[re.Match[bytes]]:
        """ripgrep's output as it arrives. Closing the iterator ends the process."""
        if any(isinstance(text, str) and ("\0" in text or without_surrogates(text) != text) for text in arguments):
            raise ToolError("The input holds a NUL character or half a surrogate pair. Send it without.")
        command = [find_ripgrep(self._context.env), "--no-config", "--no-messages", "--null", *arguments]
        with (
            tempfile.TemporaryFile() as errors,
            subprocess.Popen(
                command,
                cwd=self.folder,
                env=self._context.env,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=errors,
            ) as process,
        ):
            assert process.stdout
            self._process = process
            try:
                pending = b""
                while not self._stopped and (chunk := os.read(process.stdout.fileno(), 65536)):
                    pending, at = pending + chunk, 0
                    while not self._stopped and (match := record.match(pending, at)):
                        yield match
                        at = match.end()
                    pending = pending[at:]
                if not self._stopped and process.wait() not in (0, 1) and not self._stopped:
                    # Files that cannot be opened give the same status as a bad pattern, but no message.
                    errors.seek(0)
                    message = errors.read(MAX_ERROR_BYTES).decode(errors="replace").strip()
                    if message or process.returncode != 2:
                        raise ToolError(message or f"ripgrep ended with status {process.returncode}.")
                    self._skipped_unreadable = True
            finally:
                process.kill()

    def files(
        self, arguments: Sequence[str], record: re.Pattern[bytes], among: set[bytes] | None = None
    ) -> Iterator[re.Match[bytes]]:
        """Records that each name one file, less the files that must stay out of results."""
        kept, hides = 0, self._context.hiding_below(self.folder)
        for match in self.records(arguments, record):
            if among is not None and match[1] not in among:
                continue
            if hides(os.fsdecode(match[1].removeprefix(b"./"))):
                continue  # not even counted: a count of matching files would let patterns probe their content
            if (kept := kept + 1) > MAX_FILES:
                self._overflowed = True
                return
            yield match

    def unignored(self, file_type: str | None = None) -> set[bytes]:
        """The files of a type that no ignore rule covers. ripgrep lets a --glob overrule both; we do not."""
        arguments = ["--files", "--hidden", "--glob=!.git", *([f"--type={file_type}"] if file_type else []), "."]
        return {match[1] for match in self.records(arguments, PATH_RECORD)}

    def label(self, name: bytes) -> str:
        """The path as the model should write it: relative where that is possible."""
        path = self.folder / os.fsdecode(name)
        if ".." in path.parts:
            path = resolved(path)
        return shown(path.relative_to(self._context.cwd) if path.is_relative_to(self._context.cwd) else path)

    def in_order(self, names: Iterable[bytes], *, newest_first: bool) -> Iterator[bytes]:
        """Sorted only as far as it is read: sorting them all at once would keep the interpreter from the screen."""
        start = os.fsencode(self.folder) + b"/"
        heap: list[tuple[int, bytes]] = []
        for name in names:
            heappush(heap, (-_modified(start + name) if newest_first else 0, name))
        return (heappop(heap)[1] for _ in range(len(heap)))

    def report(self, found: str, notices: Sequence[str]) -> str:
        """The model's text: what was found, and each way in which that is not everything."""
        notices = list(notices)
        if self._skipped_unreadable:
            notices.append("Some files or folders could not be opened and were skipped.")
        if self.timed_out or self._overflowed:
            reason = "timed out" if self.timed_out else f"stopped at {MAX_FILES:,} files"
            notices.append(f"The search {reason}, so this is incomplete. Narrow the path or the pattern.")
        return "\n".join([found, *(f"[{notice}]" for notice in notices)])


def _modified(path: bytes) -> int:
    try:
        return os.stat(path).st_mtime_ns
    except OSError:
        return 0
