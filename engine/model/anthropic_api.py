"""The Messages API through the `anthropic` SDK. Importing this is slow, so it is done in a thread."""

from __future__ import annotations

import json
import logging
import time
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import aclosing, asynccontextmanager, suppress
from typing import cast
from urllib.parse import quote

import anthropic
from pydantic_core import to_json

from ..background import load_in_background
from ..config.clouds import BEDROCK
from ..config.credentials import Endpoint
from ..config.load import Config
from ..data import Json
from ..events import Emit
from . import advisor
from .clients import Client, Clients
from .cloud_sign_in import AwsKeys, CloudSignIn
from .failures import cloud_failure, connection_failure, refusal
from .key_helper import KeyHelper
from .local import describe_local
from .provider import ModelError

logger = logging.getLogger(__name__)

ASKING_SECONDS, CHECKING_SECONDS = 3, 15
FAST_MODE_BETA = "fast-mode-2026-02-01"


class AnthropicApi:
    def __init__(self, endpoint: Endpoint, config: Config, env: Mapping[str, str], emit: Emit) -> None:
        """`env` holds the secrets that `config.env` lacks."""
        self._endpoint, self._env = endpoint, env
        self._helper = KeyHelper(endpoint.helper, config) if endpoint.helper else None
        self._betas = [*config.flags.betas, env.get("ANTHROPIC_BETAS", "")]
        self._sign_in = CloudSignIn(endpoint, config, emit)
        self._made: dict[str, Client] = {}
        self._made_with: tuple[str, AwsKeys | None] | None = None
        self._clients: Clients | None = None
        with suppress(ModelError):  # the first request says it
            self._clients = Clients(endpoint, env)

    async def stream(self, request: Json) -> AsyncGenerator[Json]:
        asked_at = time.monotonic()
        for may_renew in (True, False):
            try:
                async with aclosing(self._stream(request)) as events:
                    async for event in events:
                        may_renew = False
                        yield event
                return
            except ModelError as error:
                if not (error.signed_out and await self._renew_credentials(asked_at, may_renew)):
                    raise

    async def describe(self, model_id: str) -> Json | None:
        description = await self.ask(f"/v1/models/{quote(model_id, safe='')}", None)
        if self._endpoint.is_custom and not description.get("max_input_tokens"):
            return description | await describe_local(self.ask, model_id)
        return description

    async def ask(self, path: str, body: Json | None) -> Json:
        """For what a server may not offer. The clouds offer none of it."""
        with suppress(ModelError):
            if not self._endpoint.cloud:
                return await self._exchange(path, body, "", ASKING_SECONDS)
        return {}

    async def count_a_word(self, model_id: str) -> None:
        """A request that needs the key and the model but is free. Raises `ModelError`."""
        body = {"model": model_id, "messages": [{"role": "user", "content": "Hello"}]}
        await self._exchange("/v1/messages/count_tokens", body, model_id, CHECKING_SECONDS)

    async def close(self) -> None:
        if self._clients:
            await self._clients.http.aclose()

    async def _renew_credentials(self, asked_at: float, may_renew: bool) -> bool:
        """They are read again in any case, as the user may sign in by hand."""
        try:
            if may_renew and self._helper:
                self._helper.expire()
                return True
            return may_renew and await self._sign_in.renew(asked_at)
        finally:
            self._made = {}
            if self._clients:
                self._clients.forget_credentials()

    async def _stream(self, request: Json) -> AsyncGenerator[Json]:
        async with self._client(request["model"]) as client:
            # Not `messages.create`: that builds a model of every delta on the event loop. A `body` is copied
            # block by block there too, so only a cloud's client gets one, which it must rewrite.
            events = await client.post(
                "/v1/messages",
                cast_to=object,
                body=request if self._endpoint.cloud else None,
                content=None if self._endpoint.cloud else to_json(request),
                options={"headers": self._beta_header(client, request)},
                stream=True,
                stream_cls=anthropic.AsyncStream[object],
            )
            async with events:
                headers, size = events.response.headers, events.response.request.headers.get("content-length")
                request_id = headers.get("request-id") or headers.get("x-amzn-requestid")
                logger.debug("%s bytes for %s accepted as %s", size, request["model"], request_id)
                if "text/html" in headers.get("content-type", ""):
                    advice = "Check the address, and whether the network wants you to sign in."
                    raise ModelError(f"{self._endpoint.label} answered with a web page", advice)
                async for event in events:
                    if isinstance(event, dict):
                        starts = event.get("type") == "message_start"
                        yield cast(Json, event | {"request_id": request_id} if starts else event)

    async def _exchange(self, path: str, body: Json | None, model_id: str, seconds: float) -> Json:
        async with self._client(model_id) as client:
            if body is None:
                answer = await client.get(path, cast_to=object, options={"timeout": seconds})
            else:
                answer = await client.post(path, cast_to=object, body=body, options={"timeout": seconds})
        return answer if isinstance(answer, dict) else {}

    @asynccontextmanager
    async def _client(self, model_id: str) -> AsyncIterator[Client]:
        """Within it, every failure of a request becomes a `ModelError`."""
        key = await self._helper.key() if self._helper else self._endpoint.key
        clients = self._clients = self._clients or Clients(self._endpoint, self._env)
        try:
            aws_keys = None
            if self._endpoint.cloud is BEDROCK and not key:
                aws_keys = await self._sign_in.exported_keys() or await load_in_background(clients.aws_keys)
            if self._made_with != (key, aws_keys):
                self._made, self._made_with = {}, (key, aws_keys)
            if model_id not in (made := self._made):
                made[model_id] = await load_in_background(lambda: clients.make(key, model_id, aws_keys))
            yield made[model_id]
        except anthropic.APIStatusError as error:
            raise refusal(error, self._endpoint, key, model_id) from error
        except anthropic.APIConnectionError as error:
            raise connection_failure(error, self._env) from error
        except (json.JSONDecodeError, UnicodeDecodeError) as error:
            raise ModelError("The reply could not be read", retryable=True) from error
        except Exception as error:
            if isinstance(error, ModelError) or not self._endpoint.cloud:
                raise
            raise cloud_failure(error, self._endpoint) from error

    def _beta_header(self, client: Client, request: Json) -> dict[str, str]:
        has_advisor = any(tool.get("type") == advisor.TOOL_TYPE for tool in request.get("tools", ()))
        wanted = [*self._betas, FAST_MODE_BETA * ("speed" in request), advisor.BETA * has_advisor]
        custom = [value for name, value in client.default_headers.items() if name.lower() == "anthropic-beta"]
        betas = dict.fromkeys(" ".join([*map(str, custom), *wanted]).replace(",", " ").split())
        if not all(map(str.isascii, betas)):
            raise ModelError("A beta's name must be plain ASCII", "Check --betas and ANTHROPIC_BETAS.")
        return {"anthropic-beta": ",".join(betas)} if betas else {}
