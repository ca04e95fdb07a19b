"""HTTP hooks."""

from __future__ import annotations

import asyncio
import re

import httpx2

from ..config.load import Config
from ..data import PitonError
from ..model.network import Transport
from ..permissions.patterns import wildcard_matches
from .commands import FLOODED, LARGEST_OUTPUT_BYTES
from .declared import Hook
from .runs import Printed

VARIABLE = re.compile(r"\$(?:\{(\w+)\}|(\w+))")


async def post(hook: Hook, event_json: str, config: Config) -> Printed:
    """Redirects are not followed, since they could lead past `allowedHttpHookUrls`."""
    url, allowed = hook.fields["url"].strip(), _limit(config, "allowedHttpHookUrls")
    if allowed is not None and not any(is_covered(url, pattern) for pattern in allowed):
        raise PitonError("was not run, as allowedHttpHookUrls does not list it")
    body, transport = bytearray(), await asyncio.to_thread(Transport, config.env)
    try:
        async with (
            httpx2.AsyncClient(transport=transport, timeout=None, trust_env=False) as client,
            client.stream("POST", url, content=event_json.encode(), headers=_headers(hook, config)) as response,
        ):
            if not response.is_success:
                raise PitonError(f"answered with status {response.status_code}")
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > LARGEST_OUTPUT_BYTES:
                    raise PitonError(FLOODED)
    except httpx2.LocalProtocolError:  # its message would quote the header, which may be a secret
        raise PitonError("has a header that cannot be sent") from None
    except (httpx2.HTTPError, httpx2.InvalidURL, ValueError) as error:
        raise PitonError(f"could not be reached ({error or type(error).__name__})") from error
    text = body.decode("utf-8-sig", "replace").strip()
    if text and not (text.startswith("{") and text.endswith("}")):
        raise PitonError("answered with something other than a JSON object")
    return Printed(text)


def is_covered(url: str, pattern: str) -> bool:
    """A `*` in the host does not reach into the path, where anyone could put the rest of the pattern."""
    origin = re.compile(r"(?s)((?:[^/?#]*//)?[^/?#]*)(.*)")
    (host, path), (hosts, paths) = (origin.findall(text)[0] for text in (url, pattern))
    paths = paths or "*" * hosts.endswith("*")
    return (
        "@" not in host
        and wildcard_matches(hosts.lower(), host.lower())
        and wildcard_matches(paths or "/", path or "/")
    )


def _headers(hook: Hook, config: Config) -> httpx2.Headers:
    env, outer = {**config.env, **hook.origin.env}, _limit(config, "httpHookAllowedEnvVars")
    readable = [name for name in hook.fields.get("allowedEnvVars", ()) if outer is None or name in outer]

    def value(found: re.Match[str]) -> str:
        name = found[1] or found[2]
        return env.get(name, "") if name in readable else ""

    headers = httpx2.Headers({"Content-Type": "application/json"})
    for name, text in hook.fields.get("headers", {}).items():
        headers[str(name)] = re.sub(r"[\r\n\0]", "", VARIABLE.sub(value, str(text))).strip()
    return headers


def _limit(config: Config, key: str) -> list[str] | None:
    return [entry for entry, _ in config.settings.pooled(key)] if config.settings.layers(key) else None
