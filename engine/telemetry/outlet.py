"""Where measurements go. They wait here while the SDK loads, so that nothing ever waits for them."""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from itertools import count
from typing import TYPE_CHECKING

from ..agent import Agent
from ..background import load_in_background
from ..data import Json, without_surrogates
from ..environment import is_off, number
from ..extensions.problems import WarnOnce
from .headers import HelperHeaders
from .identity import identity_of

if TYPE_CHECKING:
    from .exporters import Exporters

SHUTDOWN_MS, LONGEST_CONTENT = 2000, 61_440

logger = logging.getLogger(__name__)


class Outlet:
    def __init__(self, main: Agent) -> None:
        self._main, self._env = main, main.config.env
        self.prompt_id: str | None = None
        self._sequence = count()
        self._warn = WarnOnce(main, "Telemetry: ")
        self._headers = HelperHeaders(main.config, self._warn)
        self._tasks: list[asyncio.Task[None]] = []
        self._exporters: Exporters | None = None
        self._waiting: list[Callable[[Exporters], None]] = []
        self._shared: Json = {}
        self._is_over = False

    def count(self, name: str, amount: float | None, attributes: Json) -> None:
        if amount:
            own = self._in_session(attributes)
            self._send(lambda exporters: exporters.count(name, amount, self._whole(own)))

    def log(self, name: str, attributes: Json) -> None:
        stamp, now = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z"), time.time_ns()
        own = {"event.name": name, "event.timestamp": stamp, "event.sequence": next(self._sequence)}
        own |= {"prompt.id": self.prompt_id, **self._in_session(attributes)}
        self._send(lambda exporters: exporters.log(name, now, self._whole(own)))

    async def close(self) -> None:
        if not self._tasks:
            return
        (opening, refreshing), self._tasks = self._tasks, []
        self._is_over = True
        await opening
        if exporters := self._exporters:
            seconds = number(self._env, "CLAUDE_CODE_OTEL_SHUTDOWN_TIMEOUT_MS", SHUTDOWN_MS) / 1000
            with suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    await asyncio.gather(*map(load_in_background, exporters.shutdowns), return_exceptions=True)
            exporters.close_files()
        refreshing.cancel()
        await asyncio.wait([refreshing])

    def _send(self, send: Callable[[Exporters], None]) -> None:
        if self._is_over:
            return
        if self._exporters:
            send(self._exporters)
        else:
            self._waiting.append(send)
            self._tasks = self._tasks or list(map(asyncio.create_task, (self._open(), self._headers.keep_fresh())))

    async def _open(self) -> None:
        try:
            exporters, identity = await load_in_background(self._load)
            exporters.open()
        except Exception as error:  # the SDK refuses a bad variable in many ways
            logger.exception("telemetry did not start")
            self._is_over = True
            return self._warn(f"Nothing is sent, as it could not start ({error}). Check the OTEL_ variables.")
        for problem in exporters.problems:
            self._warn(problem)
        labels = {} if is_off(self._env, "OTEL_METRICS_INCLUDE_RESOURCE_ATTRIBUTES") else exporters.resource_labels
        self._exporters, self._shared = exporters, labels | identity
        for send in self._waiting:
            send(exporters)
        return self._waiting.clear()

    def _load(self) -> tuple[Exporters, Json]:
        from .exporters import Exporters

        config = self._main.config
        exporters = Exporters(self._env, config.paths.logs / "telemetry.jsonl", self._headers.current)
        return exporters, identity_of(config, attended=self._main.attended)

    def _in_session(self, attributes: Json) -> Json:
        is_named = not is_off(self._env, "OTEL_METRICS_INCLUDE_SESSION_ID")
        return attributes | {"session.id": self._main.log.session_id if is_named else None}

    def _whole(self, attributes: Json) -> Json:
        longest = number(self._env, "CLAUDE_CODE_OTEL_CONTENT_MAX_LENGTH", LONGEST_CONTENT)
        for name in {"prompt", "response", "error", "tool_parameters"} & attributes.keys():
            attributes[name] = attributes[name] and attributes[name][:longest]
        given = ((name, value) for name, value in (self._shared | attributes).items() if value is not None)
        return {name: without_surrogates(value) if isinstance(value, str) else value for name, value in given}
