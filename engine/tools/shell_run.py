"""A command from its start to its end, whether a call waits for that or not."""

from __future__ import annotations

import asyncio
import os
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from .shell_job import Job
from .shell_output import Output

if TYPE_CHECKING:
    from ..sandbox.cell import Cell

STOP_POLL_SECONDS = 0.2


@dataclass
class Run:
    job: Job
    output: Output
    folder: Path
    """Where it started."""
    record: Path
    """The file where its last directory will be recorded."""
    cell: Cell | None = None
    stop_file: Path | None = None
    """One sandbox cannot signal into another, so it asks by making a file."""

    @property
    def stop_command(self) -> str:
        return f"touch {shlex.quote(str(self.stop_file))}" if self.stop_file else f"kill -- -{self.job.process.pid}"

    async def refusals(self) -> Sequence[str]:
        return await self.cell.leave() if self.cell else ()

    async def conclude(self) -> int:
        """Wait for its end, and add that to its output."""
        code = await self.job.wait()
        for refusal in await self.refusals():
            self.output.add_line(refusal)
        self.output.add_line(f"[{'killed for too much output' if self.job.flooded else f'exit code {code}'}]")
        return code

    async def linger(self, end: asyncio.Task[int]) -> None:
        """Keep the file up to date for as long as anything that the command started can write to it."""
        while self.stop_file and (self.job.is_running or not self.job.drained.is_set()):
            if os.path.lexists(self.stop_file):
                await self.job.stop()
                break
            await asyncio.sleep(STOP_POLL_SECONDS)
        await end
        await self.job.drained.wait()
        self.output.finish()
        self.release()

    def release(self) -> None:
        self.job.on_output = None  # what a lingering server prints is read and dropped
        self.output.close()
        for path in (self.record, self.record.with_suffix(".sh")):
            with suppress(OSError):
                path.unlink()
