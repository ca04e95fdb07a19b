"""A session's way to its server, which /login and /logout can change."""

from __future__ import annotations

import asyncio
import importlib
from collections.abc import AsyncGenerator
from typing import TYPE_CHECKING

from ..background import load_in_background
from ..config.credentials import NO_KEY, Endpoint, find_endpoint
from ..config.load import Config
from ..data import Json, PitonError
from ..events import Emit
from ..lazy_packages import import_lazily, import_when_called
from .local import served_models
from .provider import ModelError, Provider

if TYPE_CHECKING:
    from .anthropic_api import AnthropicApi

# The SDK's modules import each other, and work only in some orders. A first request would load the rest on the loop.
PRELOADED = ("anthropic._client", "httpcore2._backends.anyio", "anyio._backends._asyncio")


def trim_sdk() -> None:
    """Call it before the SDK is imported. It names thousands of types, of which `client.post` needs few."""
    import_lazily(r"anthropic(\.(lib|lib._tracing|resources|types.*))?")
    import_when_called("anthropic.lib._tracing._api_call", "finish_api_call_span")  # tracing is off
    import_when_called("anthropic._error_classes", "make_status_error")


class LoggedOut:
    def stream(self, request: Json) -> AsyncGenerator[Json]:
        raise ModelError("There is no API key", "Give one with /login.")

    async def describe(self, model_id: str) -> None:
        pass

    async def close(self) -> None:
        pass


class Link:
    def __init__(
        self,
        config: Config,
        endpoint: Endpoint | None,
        provider: Provider | None = None,
        emit: Emit = lambda event: None,
    ) -> None:
        """A `provider` stands in for any server."""
        self._config, self.endpoint, self._provider, self._emit = config, endpoint, provider, emit
        self._loading: dict[Endpoint, asyncio.Future[AnthropicApi]] = {}

    def switch(self, endpoint: Endpoint | None) -> None:
        if self._provider:
            raise PitonError("The demo needs no key.")
        self.endpoint = endpoint

    async def provider(self) -> Provider:
        return self._provider or (await self.api() if self.endpoint else LoggedOut())

    async def api(self) -> AnthropicApi:
        endpoint = self.endpoint
        assert endpoint
        if endpoint not in self._loading:
            self._loading[endpoint] = load_in_background(lambda: self._load(endpoint))
        return await asyncio.shield(self._loading[endpoint])

    async def served(self) -> list[str]:
        """The ids of the models that the server lists."""
        return list(await served_models((await self.api()).ask))

    async def close(self) -> None:
        if self._provider:
            await self._provider.close()
        for loading in self._loading.values():
            if loading.done() and not loading.exception():
                await loading.result().close()

    def _load(self, endpoint: Endpoint) -> AnthropicApi:
        trim_sdk()
        for module in PRELOADED:
            importlib.import_module(module)
        from .anthropic_api import AnthropicApi

        return AnthropicApi(endpoint, self._config, env_with_secrets(self._config), self._emit)


def env_with_secrets(config: Config) -> dict[str, str]:
    return {**config.launch_env, **dict(variable for variable, _ in config.settings.pooled("env"))}


def endpoint_now(config: Config) -> Endpoint | None:
    """What is stored may have changed since the configuration was loaded."""
    return find_endpoint(env_with_secrets(config), config.paths, config.settings.get("apiKeyHelper"))


async def models_at(config: Config, address: str) -> list[str]:
    """Those of a local server that is not in use yet."""
    link = Link(config, Endpoint(NO_KEY, address, address))
    try:
        return await link.served()
    finally:
        await link.close()
