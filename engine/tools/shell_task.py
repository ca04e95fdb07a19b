"""A command as one of the session's tasks, and how its end is made known."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from uuid import uuid4

from ..history.listing import one_line
from ..plugins.active import active_plugins
from ..tasks import Owner, Reporter, Task
from .base import ToolContext, ToolError
from .shell import Shell, ShellError
from .shell_output import Output
from .shell_run import Run

LAST_OUTPUT_CHARS = 1500


async def launch(
    command: str, context: ToolContext, owner: Owner | None, window: int, listen: Callable[[bytes], None] | None = None
) -> Run:
    """The name of its output file is its id as a task. `listen` gets its standard output."""
    if "\0" in command:
        raise ToolError("The command holds a NUL character, which no shell accepts. Use printf '\\0' to make one.")
    if not command.strip():
        raise ToolError("The command is empty. Send the text to run in `command`.")
    plugins = await asyncio.to_thread(active_plugins, owner.config) if owner else []
    programs = [folder for plugin in plugins if (folder := plugin.root / "bin").is_dir()]
    output = Output(context.scratch / f"b{uuid4().hex[:8]}.output", window, context.report_output)
    output.on_standard_output = listen
    try:
        return await context.shell.start(command, output, context.sandbox, programs)
    except ShellError as error:
        output.close()
        raise ToolError(str(error)) from error


class ShellTask:
    noun = "Background command"

    def __init__(self, owner: Owner, run: Run, command: str, description: str | None, *, wakes: bool = True) -> None:
        self._owner, self._run, self._wakes = owner, run, wakes
        self.is_sent_back = False
        label, path = description or one_line(command), run.output.path
        self.task = Task(path.stem, "shell", label, owner.id, self._stop, path, facts={"command": command})
        self.reporter = Reporter(owner, self.task, self.noun)

    @contextmanager
    def in_foreground(self, deadline: asyncio.Timeout) -> Iterator[None]:
        """While a call waits for it, the user can bring that deadline forward."""

        def to_background() -> None:
            if not deadline.expired():
                self.is_sent_back = True
                deadline.reschedule(0)

        self.task.to_background = to_background
        self._owner.tasks.add(self.task)
        try:
            yield
        finally:
            self.task.to_background = None
            self._owner.tasks.drop(self.task)

    def follow(self, shell: Shell) -> None:
        """Let it go on in the background."""
        self._owner.tasks.add(self.task)
        shell.detach(self._run).add_done_callback(lambda end: end.cancelled() or self._ended(end.result()))

    def end_after(self, seconds: float) -> None:
        def expire() -> None:
            if self.task.status == "running":
                self._run.job.stop()
                self._owner.tasks.finish(self.task, "stopped")
                self.reporter.report("reached the time limit of a run without a user", wakes=self._wakes)

        asyncio.get_running_loop().call_later(seconds, expire)

    async def _stop(self, by_user: bool) -> None:
        is_news = by_user and not self.task.to_background  # a call that waits for it says how it ended
        await self._run.job.stop()
        self._owner.tasks.finish(self.task, "stopped")
        if is_news:
            self.reporter.report("was stopped by the user", wakes=False)

    def _ended(self, code: int) -> None:
        job = self._run.job
        if job.was_stopped and not job.flooded:
            return self._owner.tasks.finish(self.task, "stopped")
        self._owner.tasks.finish(self.task, "failed" if code else "completed")
        how = "was killed for too much output" if job.flooded else f"failed with exit code {code}" if code else "ended"
        return self.reporter.report(how, self._last_words(), wakes=self._wakes)

    def _last_words(self) -> str:
        return self._run.output.excerpt(LAST_OUTPUT_CHARS)
