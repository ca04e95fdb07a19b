"""Which model a session asks, and through which provider."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from functools import partial

from .config.credentials import Endpoint
from .config.load import Config
from .data import PitonError
from .environment import is_on, number
from .events import Emit, Notice, StatusChanged
from .model import checkup
from .model.caller import ModelCall
from .model.catalogue import Model, family_of_alias, model_when_flagged, plain_name
from .model.fitting import estimated_tokens
from .model.learning import Learning
from .model.link import Link, endpoint_now
from .model.menu import Menu
from .model.provider import ModelError, Provider
from .model.reply import Reply
from .model.request import Choices, Conversation, build_request

MAX_RETRIES, WATCHDOG_RETRIES = 10, 300


class Models:
    def __init__(
        self, config: Config, emit: Emit, provider: Provider | None, resumed: str | None, plans: Callable[[], bool]
    ) -> None:
        """`resumed` is the model that a resumed session last used, and `plans` says whether plan mode is on."""
        endpoint = None if provider else endpoint_now(config)
        if not provider and not endpoint:
            raise PitonError("There is no API key. Set ANTHROPIC_API_KEY, or run `piton auth login` to store one.")
        self._config, self._emit, self._plans = config, emit, plans
        self.menu, self._link = Menu(config), Link(config, endpoint, provider, emit)
        self._learning = Learning(config, self._link, emit)
        self.choices = Choices(fast=_starts_fast(config))
        self.connection = "not used yet"
        self._served: list[str] | None = None
        self._listing: asyncio.Task[None] | None = None
        name, self._refusals = self.menu.first(resumed, endpoint)
        self.choose(name)

    @property
    def endpoint(self) -> Endpoint | None:
        return self._link.endpoint

    @property
    def model(self) -> Model:
        return self._learning.known(self._planner if self._planner and self._plans() else self._chosen)

    @property
    def served(self) -> list[str]:
        """The ids that the server listed, if it has been asked."""
        return self._served or []

    @property
    def has_planner(self) -> bool:
        return self._planner is not None

    def choose(self, name: str) -> Model:
        """Raises PitonError for a model that the settings do not allow."""
        self._chosen, self._planner = self.menu.find(name), self.menu.planner(name)
        self.name = name
        """The alias or id as it was chosen."""
        self._learning.doubt(self._chosen)
        self.drop_stand_ins()
        return self.model

    def helper(self, alias: str) -> Model:
        """The model for a side job. A server with other models than Anthropic's may have only one."""
        for model in self.menu.among([alias]):
            is_pinned = model.family == family_of_alias(alias) and not model.version
            if is_pinned or (self.model.listed and (self.model.version or not model.version)):
                return model
        return self.model

    def offered(self) -> list[Model]:
        """For the picker. A server that has none of Anthropic's models is offered with its own alone."""
        served = self.menu.among(self.served)
        models = served if self._has_only_its_own() else [*self.menu.offered(), *served]
        by_id = {model.id: self._learning.known(model) for model in models}
        return [*[self.model] * (self.model.id not in by_id), *by_id.values()]

    def list_served(self) -> asyncio.Task[None]:
        """Bring `offered` up to date in the background."""
        if not self._listing or self._listing.done():
            self._listing = asyncio.create_task(self._list_served())
        return self._listing

    def use(self, endpoint: Endpoint | None) -> None:
        """Send the next request elsewhere, or with another key."""
        old = self.endpoint
        self._link.switch(endpoint)
        self._served, self._listing, self.connection = None, None, "not used yet"
        self._emit(StatusChanged())
        if endpoint:
            self.list_served()
        if endpoint and endpoint.model:
            self.choose(endpoint.model)
        elif old and old.model:  # its model is of no use anywhere else
            self.choose(self.menu.first(None, endpoint)[0])

    def drop_stand_ins(self) -> None:
        self._stand_ins: dict[str, Model] = {}
        """By the id of each model that has failed in this turn."""

    async def provider(self) -> Provider:
        """The first call loads the SDK."""
        while self._refusals:
            self._emit(Notice(f"{self._refusals.pop(0)} Using {self.model.name}.", "warning"))
        if not self._listing:  # so that the picker opens with them
            self.list_served()
        return await self._link.provider()

    async def current(self) -> Model:
        """The model for the next request."""
        if plain_name(self.name) == "default" and self._chosen.listed and self._served is None:
            await asyncio.shield(self.list_served())
            if self._has_only_its_own():
                self.choose(self.menu.among(self.served)[0].id)
                self._emit(Notice(f"Using the server's model {self.model.name}. /model lists the others."))
        model = self.model
        while model.id in self._stand_ins:
            model = self._stand_ins[model.id]
        return await self._learning.described(model)

    async def call(
        self,
        conversation: Conversation,
        choices: Choices,
        emit: Emit,
        *,
        model: Model | None = None,
        retries: int | None = None,
    ) -> ModelCall:
        """A request that is ready to run. `emit` gets what streams, and the waits before retries.

        Only the session's own model has others to fall back on.
        """
        config, provider, current = self._config, await self.provider(), await self.current()
        model = await self._learning.described(model) if model else current
        usual = WATCHDOG_RETRIES if is_on(config.env, "CLAUDE_CODE_RETRY_WATCHDOG") else MAX_RETRIES
        retries = number(config.env, "CLAUDE_CODE_MAX_RETRIES", usual) if retries is None else retries
        build = partial(build_request, conversation, config=config, choices=choices)
        stand_in = partial(self._stand_in, conversation) if model.id == current.id else None
        return ModelCall(provider, model, build, emit, retries, self._learning, stand_in)

    async def check(self) -> list[tuple[bool, str]]:
        """Whether the key, the endpoint and the model work, each with a sentence. It spends no tokens."""
        model = await self.current()
        return [*await checkup.check(self._link, model), *((False, refusal) for refusal in self._refusals)]

    async def close(self) -> None:
        if self._listing:
            self._listing.cancel()
        await self._link.close()

    async def _stand_in(self, conversation: Conversation, failed: Model, outcome: ModelError | Reply) -> Model | None:
        if isinstance(outcome, ModelError):
            others, why = self.menu.fallbacks(), f"{failed.name} is unavailable. {outcome.cause.rstrip('.')}."
        else:
            name = model_when_flagged(failed, str(outcome.stop_details.get("category")))
            others = self.menu.among([name] if name and self._config.settings.get("switchModelsOnFlag") else [])
            why = f"The safeguards of {failed.name} stopped this request."
        for other in others:
            if other.id != failed.id and other.id not in self._stand_ins:
                other = await self._learning.described(other)
                if not other.context or other.context >= estimated_tokens(conversation):
                    self._stand_ins[failed.id] = other
                    self._emit(Notice(f"{why} {other.name} takes over for this turn.", "warning"))
                    return other
        return None

    async def _list_served(self) -> None:
        discovers = is_on(self._config.env, "CLAUDE_CODE_ENABLE_GATEWAY_MODEL_DISCOVERY")
        if (endpoint := self.endpoint) and (endpoint.is_local or (endpoint.is_custom and discovers)):
            self._served = await self._link.served()
        else:
            self._served = []

    def _has_only_its_own(self) -> bool:
        served = self.menu.among(self.served)
        is_local = self.endpoint and self.endpoint.is_local
        return bool(is_local and served) and not any(model.listed for model in served)


def _starts_fast(config: Config) -> bool:
    held_back = config.settings.get("fastModePerSessionOptIn") or is_on(config.env, "CLAUDE_CODE_DISABLE_FAST_MODE")
    return config.settings.get("fastMode") and not held_back
