"""The Messages API through the `anthropic` SDK. Importing this takes over a second, so it is done in a thread."""

from __future__ import annotations

import json
import ssl
import time
from collections.abc import AsyncGenerator, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import cast
from urllib.parse import quote

import anthropic

from .. import VERSION
from ..config.credentials import Endpoint
from ..data import Json
from .provider import ModelError

CONNECT_SECONDS = 10
DESCRIBE_SECONDS = 3
LONGEST_MESSAGE = 600
PASSING_STATUSES = (408, 409, 429)
PASSING_TYPES = ("overloaded_error", "api_error", "rate_limit_error", "timeout_error")
SPEND_CAPS = ("enforced_spend_limit_reached", "contract_spend_limit_reached")
FAST_MODE_BETA = "fast-mode-2026-02-01"
NAMES = {429: "Rate limited", 529: "The API is overloaded"}


class AnthropicApi:
    def __init__(self, endpoint: Endpoint, silence_seconds: float) -> None:
        self._endpoint = endpoint
        headers = {"User-Agent": f"piton/{VERSION}"}
        if endpoint.key_source != "ANTHROPIC_AUTH_TOKEN":
            headers["X-Api-Key"] = endpoint.key  # the SDK sends only Authorization, which some gateways ignore
        self._client = anthropic.AsyncAnthropic(
            api_key=endpoint.key,
            base_url=endpoint.base_url or "https://api.anthropic.com",
            default_headers=headers,
            timeout=anthropic.Timeout(silence_seconds, connect=CONNECT_SECONDS),
            max_retries=0,  # waits are shown to the user and can be cancelled, so they are ours
            open_telemetry=False,
        )

    async def stream(self, request: Json) -> AsyncGenerator[Json]:
        # Not `messages.create`: that walks the whole history and builds a model of every delta on the event loop.
        headers = {"anthropic-beta": FAST_MODE_BETA} if "speed" in request else {}
        try:
            events = await self._client.post(
                "/v1/messages",
                cast_to=object,
                body=request,
                options={"headers": headers},
                stream=True,
                stream_cls=anthropic.AsyncStream[object],
            )
            async with events:
                async for event in events:
                    if isinstance(event, dict):
                        yield cast(Json, event)
        except anthropic.APIStatusError as error:
            raise self._refusal(error, request["model"]) from error
        except anthropic.APIConnectionError as error:
            raise self._connection_failure(error) from error
        except (json.JSONDecodeError, UnicodeDecodeError) as error:
            raise ModelError("The reply could not be read", retryable=True) from error

    async def describe(self, model_id: str) -> Json | None:
        try:
            path = f"/v1/models/{quote(model_id, safe='')}"
            description = await self._client.get(path, cast_to=object, options={"timeout": DESCRIBE_SECONDS})
        except (anthropic.APIError, ValueError):
            return None
        return description if isinstance(description, dict) else None

    async def close(self) -> None:
        await self._client.close()

    def _refusal(self, error: anthropic.APIStatusError, model_id: str) -> ModelError:
        status = error.status_code
        said = " ".join(str(error.api_message or error.message).split())[:LONGEST_MESSAGE]
        if status == 200:  # an error event in the middle of a stream
            return ModelError(f"The reply broke off: {said}", retryable=error.type in PASSING_TYPES)
        too_long = status == 413 or "prompt is too long" in said
        capped = error.error_code in SPEND_CAPS
        advice = ""
        if too_long:
            advice = "The conversation no longer fits. Go back with /rewind, or start anew with /clear."
        elif capped or status == 402:
            advice = "Waiting will not help. Check the account's billing and spend limit."
        elif status in (401, 403):
            advice = f"Check the key in {self._endpoint.key_source}."
        elif status == 404:
            advice = f"Check that {self._client.base_url.host} serves the model {model_id}, or choose another."
        retryable = (status in PASSING_STATUSES or status >= 500) and not capped
        headers = error.response.headers
        name = NAMES.get(status, "The API refused the request" if status < 500 else "The API failed")
        return ModelError(
            f"{name} ({status}): {said}",
            advice,
            retryable={"true": True, "false": False}.get(headers.get("x-should-retry", ""), retryable),
            status=status,
            retry_after=_retry_after(headers),
            too_long=too_long,
        )

    def _connection_failure(self, error: anthropic.APIConnectionError) -> ModelError:
        server = self._client.base_url.netloc.decode()
        cause: BaseException = error
        while deeper := cause.__cause__ or cause.__context__:
            cause = deeper
            if isinstance(cause, ssl.SSLCertVerificationError):
                advice = "If a proxy signs it, name its authority's file in SSL_CERT_FILE."
                return ModelError(f"The certificate of {server} is not trusted", advice)
        if isinstance(error, anthropic.APITimeoutError):
            return ModelError(f"{server} did not answer in time", retryable=True)
        advice = "Check the network, and that the server is running."
        return ModelError(f"The connection to {server} failed", advice, retryable=True, connection_lost=True)


def _retry_after(headers: Mapping[str, str]) -> float | None:
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return None
