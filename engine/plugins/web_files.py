"""Fetching one file: a zipped plugin, a bundle or a marketplace's list."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

from ..config.credentials import check_url
from ..config.load import Config
from ..data import PitonError
from .archives import LARGEST_ARCHIVE_BYTES, unpacked
from .fetching import shown_address, workbench

SECONDS, SILENCE_SECONDS, MOST_REDIRECTS = 600, 30, 5
THIS_MACHINE = ("localhost", "127.0.0.1", "::1")

_fetched: dict[str, Path] = {}


async def fetch_file(
    config: Config, url: str, target: Path, most_bytes: int, headers: Mapping[str, str] | None = None
) -> None:
    """The headers go to the first host alone."""
    import httpx2

    from ..model.network import Transport

    async def guard(request: httpx2.Request) -> None:
        checked_address(str(request.url))
        for name in headers if headers and request.url.netloc != httpx2.URL(url).netloc else ():
            request.headers.pop(name, None)

    client = httpx2.AsyncClient(
        transport=Transport(config.env, checked_address(url)),
        timeout=SILENCE_SECONDS,
        follow_redirects=True,
        max_redirects=MOST_REDIRECTS,
        event_hooks={"request": [guard]},
    )
    try:
        async with asyncio.timeout(SECONDS), client, client.stream("GET", url, headers=headers) as response:
            if not response.is_success:
                raise PitonError(f"it answered with HTTP status {response.status_code}")
            with target.open("wb") as file:
                async for chunk in response.aiter_bytes():
                    if file.tell() + file.write(chunk) > most_bytes:
                        raise PitonError(f"it has more than {most_bytes:,} bytes")
    except (PitonError, httpx2.HTTPError, httpx2.InvalidURL, TimeoutError, UnicodeError) as error:
        # A protocol error's own words may quote a header.
        why = "" if isinstance(error, httpx2.ProtocolError) else str(error).rstrip(".")
        raise PitonError(f"{shown_address(url)} could not be fetched: {why or type(error).__name__}.") from None


def checked_address(url: str) -> str:
    """What is fetched will be run, so nobody on the way may be able to change it."""
    parts = urlsplit(check_url(url, repr(shown_address(url))))
    if parts.scheme != "https" and parts.hostname not in THIS_MACHINE:
        raise PitonError(f"{shown_address(url)} must be an https address.")
    return url


def fetched_once(config: Config, url: str) -> Path:
    """The folder of a zipped plugin. It blocks, since plugins are read in plain functions."""
    if url not in _fetched:
        name = re.sub(r"[^\w.-]", "-", urlsplit(checked_address(url)).path.rpartition("/")[2][-100:]).lstrip(".")
        with workbench(config) as bench, ThreadPoolExecutor() as thread:
            archive = bench / (name or "plugin")
            thread.submit(asyncio.run, fetch_file(config, url, archive, LARGEST_ARCHIVE_BYTES)).result()
            _fetched[url] = unpacked(config, archive)
    return _fetched[url]
