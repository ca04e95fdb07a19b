"""Before a turn: give a new session its system prompt, or tell an old one what has changed."""

from __future__ import annotations

import asyncio
from collections.abc import Callable

from ..config.load import Config
from ..data import Json
from ..events import Emit, Notice
from ..history.fold import is_prefix
from ..history.log import SessionLog
from .memory import load_memory
from .system_prompt import Facts, news, system_blocks


class Briefing:
    def __init__(self, config: Config, log: SessionLog, emit: Emit) -> None:
        self._config, self._log, self._emit = config, log, emit
        self._warned: set[str] = set()

    async def update(self, shell: str, tools: Callable[[], list[Json]]) -> None:
        config, log = self._config, self._log
        memory = load_memory(config, self._warn)
        facts = Facts.now(config, memory)
        if not any(map(is_prefix, log.rows)):
            system = await asyncio.to_thread(system_blocks, config, shell, facts, memory)
            log.append("system", subtype="prefix", system=system, tools=tools(), facts=facts._asdict())
            return
        told = next(row["facts"] for row in reversed(log.rows) if "facts" in row)
        if text := news(Facts(*(told.get(name, "") for name in Facts._fields)), facts, memory):
            log.add_text(text, meta=True, facts=facts._asdict())

    def _warn(self, problem: str) -> None:
        if problem not in self._warned:
            self._warned.add(problem)
            self._emit(Notice(problem, "warning"))
