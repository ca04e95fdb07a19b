"""Runs the hooks of one session, for all of its agents, and remembers how each run went."""

from __future__ import annotations

import asyncio
import importlib
import json
import logging
import time
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from ..config.load import Config
from ..data import Json, PitonError, without_surrogates
from .answers import Verdict, read_answer, read_failure
from .commands import Commands
from .declared import Hook
from .env_file import EnvFile
from .occasions import OCCASIONS
from .runs import KEPT_CHARACTERS, KEPT_RUNS, Printed, Run

Handler = Callable[[Hook, Json, Any], Awaitable[Printed]]
"""Given the event and the agent that it is about."""

logger = logging.getLogger(__name__)


def as_json(event: Json) -> str:
    return without_surrogates(json.dumps(event, ensure_ascii=False, default=str, separators=(",", ":")))


class Runner:
    def __init__(self, config: Config) -> None:
        self._config, self._commands = config, Commands(config)
        self.env_file = EnvFile(config)
        self.watch: Callable[[list[Path]], None] = lambda paths: None
        self.handlers: dict[str, Handler] = {"http": self._post, "callback": _call_back}
        """By type, but for commands. Those that need a model or a server are added once the agent is ready."""
        self.runs: dict[tuple[str, ...], deque[Run]] = defaultdict(lambda: deque(maxlen=KEPT_RUNS))
        """By each hook's key, the newest first."""
        self.listeners: list[Callable[[Run], None]] = []
        """Each is given a run as it starts, as a command prints, and once it has ended."""
        self._tasks: set[asyncio.Task[Any]] = set()

    async def run(self, hook: Hook, event: Json, agent: Any, seconds: float | None) -> tuple[Verdict, Printed | None]:
        """Without what was printed if the hook failed."""
        target = event.get(OCCASIONS[hook.event].target)
        run = Run(hook.event, f"{hook.event}:{target}" if target else hook.event, as_json(event)[:KEPT_CHARACTERS])
        self.runs[hook.key].appendleft(run)
        self._publish(run)
        try:
            handler = partial(self._command, run) if hook.type == "command" else self.handlers.get(hook.type)
            if not handler:
                raise PitonError("cannot run before the session has started")
            async with asyncio.timeout(seconds):
                printed = await handler(hook, event, agent)
            run.note(printed)
            return read_answer(hook, printed), printed
        except asyncio.CancelledError:
            run.outcome, run.ending = "cancelled", "was interrupted"
            raise
        except Exception as error:
            timed_out = isinstance(error, TimeoutError)
            why = str(error) if isinstance(error, PitonError) else f"failed ({type(error).__name__}: {error})"
            why = why if why[:1].islower() else f"failed: {why}"
            run.outcome, run.has_failed = "cancelled" if timed_out else "error", True
            run.ending = f"was stopped after {seconds or 0:g} s" if timed_out else why
            return read_failure(hook, run.ending, timed_out=timed_out), None
        finally:
            run.seconds = time.time() - run.started
            logger.debug("%s: %s", hook, run)
            self._publish(run)

    def spawn(self, work: Coroutine[Any, Any, object]) -> asyncio.Task[object]:
        """Let it go on in the background, until the session ends."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        self._commands.close()
        self.env_file.close()

    def _publish(self, run: Run) -> None:
        for listener in self.listeners:
            listener(run)

    async def _command(self, run: Run, hook: Hook, event: Json, _: Any) -> Printed:
        def progress(stdout: str, stderr: str) -> None:
            before = run.stdout, run.stderr
            run.keep(stdout, stderr)
            if before != (run.stdout, run.stderr):
                self._publish(run)

        variables = {"CLAUDE_CODE_SESSION_ID": event.get("session_id", "")}
        variables |= {"CLAUDE_EFFORT": event["effort"]["level"]} if "effort" in event else {}
        with self.env_file.lent_to(hook) if OCCASIONS[hook.event].has_env_file else nullcontext({}) as lent:
            return await self._commands.run(hook, as_json(event), event["cwd"], variables | lent, progress)

    async def _post(self, hook: Hook, event: Json, _: Any) -> Printed:
        posts = await asyncio.to_thread(importlib.import_module, ".posts", __package__)
        return await posts.post(hook, as_json(event), self._config)


async def _call_back(hook: Hook, event: Json, _: Any) -> Printed:
    assert hook.call
    return Printed(as_json(await hook.call(json.loads(as_json(event)), event.get("tool_use_id")) or {}))
