"""One address's bytes, within the limits of size and place."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping, Sequence
from ipaddress import ip_address
from typing import NamedTuple

import httpx2

from ... import VERSION
from ...model.network import Transport, proxy_for
from ...sandbox.hosts import resolve
from ...tools.base import ToolError
from .addresses import address_of, why_barred

LARGEST_BYTES = 10_000_000
TIMEOUT = httpx2.Timeout(60, connect=10)
HEADERS = {
    "Accept": "text/markdown, text/html;q=0.9, */*;q=0.8",
    "Accept-Encoding": "gzip",
    "User-Agent": f"Piton/{VERSION}",
}


class Download(NamedTuple):
    response: httpx2.Response
    body: bytes


async def download(url: httpx2.URL, env: Mapping[str, str], allowed: Sequence[str]) -> Download:
    """It connects to the very address that was checked, since a second look-up could answer otherwise."""
    way = env if proxy_for(url, env) is not None else {**env, "no_proxy": "*"}
    try:
        places = await places_of(url, env, allowed)
        async with await asyncio.to_thread(Transport, way, str(url)) as transport:
            for place in places[:-1]:
                try:
                    return await _get(transport, url, place)
                except (httpx2.ConnectError, httpx2.ConnectTimeout):
                    continue
            return await _get(transport, url, places[-1])
    except (httpx2.HTTPError, OSError) as error:
        raise ToolError(f"{url} could not be fetched: {str(error) or type(error).__name__}") from error


async def places_of(url: httpx2.URL, env: Mapping[str, str], allowed: Sequence[str]) -> list[str]:
    """Those of its addresses that may be reached. Raises ToolError or OSError."""
    host = url.raw_host.decode()
    if proxy_for(url, env) and not address_of(host):
        return [host]  # only the proxy can look it up
    addresses = [host] if address_of(host) else await resolve(host)
    reasons = {address: why_barred(ip_address(address), allowed) for address in addresses}
    if usable := [address for address, reason in reasons.items() if not reason]:
        return usable
    raise ToolError(f"Refused: {reasons[addresses[0]]}.")


async def _get(transport: Transport, url: httpx2.URL, place: str) -> Download:
    headers = HEADERS | {"Host": url.netloc.decode()}
    extensions = {"sni_hostname": url.raw_host.decode(), "timeout": TIMEOUT.as_dict()}
    if place == url.raw_host.decode():
        del extensions["sni_hostname"]  # it would also be asked of a proxy's certificate
    request = httpx2.Request("GET", url.copy_with(host=place), headers=headers, extensions=extensions)
    response, body = await transport.handle_async_request(request), bytearray()
    try:
        async for chunk in response.aiter_bytes():
            body += chunk
            if len(body) > LARGEST_BYTES:
                raise ToolError(f"{url} is larger than {LARGEST_BYTES // 10**6} MB, so it was not fetched.")
    finally:
        await response.aclose()
    return Download(response, bytes(body))
