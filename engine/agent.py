"""What lasts from one turn of a conversation to the next."""

from __future__ import annotations

import asyncio
import importlib
from typing import TYPE_CHECKING

from .background import load_in_background
from .config.load import Config
from .context.briefing import Briefing
from .data import PitonError
from .environment import number
from .events import Emit, Notice, StatusChanged
from .history.fold import last_model, ledger_of
from .history.log import SessionLog
from .model.catalogue import Model, find_model, with_description
from .model.provider import Provider
from .permissions.policy import Policy
from .questions import Questions

if TYPE_CHECKING:
    from .tools.pipeline import Pipeline

SILENCE_MS = 300_000


class Agent:
    def __init__(self, config: Config, log: SessionLog, emit: Emit, provider: Provider | None, attended: bool) -> None:
        if not provider and not config.endpoint:
            raise PitonError("There is no API key. Set ANTHROPIC_API_KEY, or run `piton` to store one.")
        self.config = config
        self.emit = emit
        self.policy = Policy(config)
        self.questions = Questions(emit, attended)
        self.model = find_model(_first_model(config, log), config.env)
        self._provider = provider
        self._loading: asyncio.Future[Provider] | None = None
        self._described: set[str] = set()
        self._pipelines: dict[str, Pipeline] = {}
        self.begin(log)

    def begin(self, log: SessionLog) -> None:
        self.log = log
        self.ledger = ledger_of(log.rows)
        self.briefing = Briefing(self.config, log, self.emit)
        log.on_write_failure = lambda problem: self.emit(Notice(problem, "warning"))

    def choose_model(self, name: str) -> Model:
        self.model = find_model(name, self.config.env)
        self._described.discard(self.model.id)
        return self.model

    async def ready(self) -> tuple[Provider, Pipeline]:
        """Load the SDK and the tools, which takes seconds the first time."""
        self._loading = self._loading or load_in_background(self._load)
        provider = await asyncio.shield(self._loading)
        if self.log.session_id not in self._pipelines:
            from .tools.pipeline import Pipeline

            pipeline = Pipeline(self.config, self.log, self.policy, self.questions, self.emit)
            self._pipelines[self.log.session_id] = pipeline
            pipeline.shell.warm_up()
        return provider, self._pipelines[self.log.session_id]

    async def current_model(self, provider: Provider) -> Model:
        """The model for the next request. The server is asked once about one that is not listed."""
        model = self.model
        if not model.listed and model.id not in self._described:
            description = await provider.describe(model.id)
            self._described.add(model.id)
            if description and self.model is model:
                self.model = with_description(model, description)
                self.emit(StatusChanged())
        return self.model

    async def close(self) -> None:
        for pipeline in self._pipelines.values():
            await pipeline.shell.close()
        if self._loading and self._loading.done() and not self._loading.exception():
            await self._loading.result().close()

    def _load(self) -> Provider:
        importlib.import_module(".tools.pipeline", __package__)
        if self._provider:
            return self._provider
        assert self.config.endpoint
        from .model.anthropic_api import AnthropicApi

        return AnthropicApi(self.config.endpoint, (number(self.config.env, "API_TIMEOUT_MS") or SILENCE_MS) / 1000)


def _first_model(config: Config, log: SessionLog) -> str:
    return (
        config.flags.model
        or config.env.get("ANTHROPIC_MODEL")
        or last_model(log.rows)
        or (config.endpoint and config.endpoint.model)
        or config.settings.get("model").strip()
        or "default"
    )
