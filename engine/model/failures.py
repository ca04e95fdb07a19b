"""What each failure of a request means: whether waiting can cure it, and if not, what the user can do."""

from __future__ import annotations

import re
import ssl
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

import anthropic
import httpx2

from ..config.credentials import Endpoint
from .network import proxy_for
from .provider import ModelError

LONGEST_MESSAGE = 600
PASSING_STATUSES = (408, 409, 429)
# The types of an error in mid-stream, the API's and Bedrock's.
OVERLOADS = re.compile(r"(?i)overloaded|api_error|server_error|internalServer|serviceUnavailable|modelStreamError")
HOLD_UPS = re.compile(r"(?i)rate_limit|timeout|throttling")
SPEND_CAPS = ("enforced_spend_limit_reached", "contract_spend_limit_reached")
OUT_OF_MONEY = re.compile(r"(?i)credit balance|spend(ing)? limit|API usage limits|budget.*exceeded")
# As the API, Bedrock, llama.cpp, Ollama, vLLM and LM Studio put it.
TOO_LONG = re.compile(
    r"(?i)(prompt|input) (is )?too long"
    r"|exceeds? (the )?(available |maximum )?context"
    r"|context (size|length) (has been )?exceeded"
    r"|maximum context length"
    r"|(larger|greater|longer) than the (max\w* )?(context|model length)"
)
UNKNOWN_MODEL = re.compile(r"(?i)model identifier is invalid|invalid model name|model \S+ (is )?not found")
STALE_KEYS = re.compile(r"(?i)expired|security token")  # AWS answers these with 403
NAMES = {429: "Rate limited", 529: "The API is overloaded"}


def refusal(error: anthropic.APIStatusError, endpoint: Endpoint, key: str, model_id: str) -> ModelError:
    status, said, kind = error.status_code, _words(error, key), str(error.type)
    too_long = status == 413 or (status != 429 and bool(TOO_LONG.search(said)))
    if status == 200 and not too_long:  # an error event in the middle of a stream
        overloaded = bool(OVERLOADS.search(kind))
        retryable = overloaded or bool(HOLD_UPS.search(kind))
        return ModelError(f"The reply broke off: {said}", retryable=retryable, unavailable=overloaded)
    capped = status == 402 or error.error_code in SPEND_CAPS or (status == 400 and bool(OUT_OF_MONEY.search(said)))
    unknown = status == 404 or (status == 400 and bool(UNKNOWN_MODEL.search(said)))
    passing = (status in PASSING_STATUSES or status >= 500) and not (capped or too_long)
    advice = "Send a message to try again, or choose another model with /model." if passing else ""
    if too_long:
        advice = "The conversation no longer fits. Go back with /rewind, or start anew with /clear."
    elif capped:
        advice = "Waiting will not help. Check the account's billing and spend limit."
    elif status in (401, 403):
        advice = _key_advice(endpoint)
    elif unknown:
        advice = f"Check that {error.request.url.host} serves the model {model_id}, or choose another with /model."
    headers = error.response.headers
    name = NAMES.get(status, "The API refused the request" if status < 500 else "The API failed")
    return ModelError(
        f"{name} ({status}): {said}",
        advice,
        retryable={"true": True, "false": False}.get(headers.get("x-should-retry", ""), passing) and not capped,
        status=status,
        retry_after=_retry_after(headers),
        too_long=too_long,
        unavailable=unknown or (status >= 500 and not too_long),
        signed_out=status == 401 or (status == 403 and bool(endpoint.cloud and STALE_KEYS.search(said))),
    )


def connection_failure(error: anthropic.APIConnectionError, env: Mapping[str, str]) -> ModelError:
    server = error.request.url.netloc.decode()
    for cause in _causes(error):
        if isinstance(cause, ModelError):
            return cause
        if isinstance(cause, ssl.SSLCertVerificationError):
            advice = "If a proxy or your company signs it, name that authority's file in NODE_EXTRA_CA_CERTS."
            return ModelError(f"The certificate of {server} is not trusted ({cause.verify_message})", advice)
        if isinstance(cause, ssl.SSLError) and re.search("ALERT_(CERTIFICATE|UNKNOWN_CA|BAD_CERT)", str(cause)):
            advice = "Name one that it accepts in CLAUDE_CODE_CLIENT_CERT and CLAUDE_CODE_CLIENT_KEY."
            return ModelError(f"{server} wants a client certificate", advice)
        if isinstance(cause, ssl.SSLError) and re.search("WRONG_VERSION_NUMBER|RECORD_LAYER_FAILURE", str(cause)):
            return ModelError(f"{server} does not speak TLS", "Try its address with http://.")
        if isinstance(cause, httpx2.ProxyError) and str(cause).startswith(("403", "407")):
            return ModelError(f"The proxy refused to connect to {server} ({cause})", "Check HTTPS_PROXY and NO_PROXY.")
    if proxy := proxy_for(error.request.url, env):
        server += f" through the proxy {proxy.rpartition('@')[2]}"
    if isinstance(error, anthropic.APITimeoutError):
        return ModelError(f"{server} did not answer in time", "API_TIMEOUT_MS sets the wait.", retryable=True)
    advice = "Check the network, and that the server is running."
    return ModelError(f"The connection to {server} failed", advice, retryable=True, connection_lost=True)


def cloud_failure(error: Exception, endpoint: Endpoint) -> ModelError:
    """The clouds' libraries raise errors of many kinds, mostly for credentials that are missing or out of date."""
    cause = f"{endpoint.label} cannot be used: {str(error)[:LONGEST_MESSAGE]}"
    return ModelError(cause, _key_advice(endpoint), signed_out=True)


def _key_advice(endpoint: Endpoint) -> str:
    if endpoint.helper:
        return "Check the key that apiKeyHelper prints."
    if endpoint.cloud:
        return f"Check {endpoint.key_source}, and their access to the model."
    return f"Check the key in {endpoint.key_source}, or give another with /login."


def _words(error: anthropic.APIStatusError, key: str) -> str:
    """The server's own, on one line. Some gateways quote the key."""
    body = error.body if isinstance(error.body, dict) else {}
    said = " ".join(str(error.api_message or body.get("message") or body.get("error") or error.message).split())
    return (said.replace(key, "(the key)") if len(key) > 7 else said)[:LONGEST_MESSAGE]


def _causes(error: BaseException) -> Iterator[BaseException]:
    while deeper := error.__cause__ or error.__context__:
        yield (error := deeper)


def _retry_after(headers: Mapping[str, str]) -> float | None:
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return None
