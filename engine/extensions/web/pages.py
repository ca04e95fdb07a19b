"""Pages by their address: followed through redirects, and kept for a while."""

from __future__ import annotations

import asyncio
import mimetypes
import time
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

from httpx2 import URL, InvalidURL

from ...agent import Agent
from ...environment import number
from ...files import write_private
from ...permissions.rules import Rule
from ...tools.base import ToolError
from .addresses import allowed_hosts, checked_url, is_same_site
from .download import Download, download
from .page_text import media_type, text_in

CACHE_MS, DEADLINE_MS = 15 * 60_000, 5 * 60_000
CACHED_CHARACTERS = 20_000_000
MOST_REDIRECTS = 10


class Page(NamedTuple):
    code: int
    code_text: str
    size: int
    text: str
    is_content: bool = True
    """Otherwise `text` is a message about the page."""


class Pages:
    def __init__(self) -> None:
        self._kept: dict[URL, tuple[float, Page]] = {}
        """The oldest first, each with the time that it was fetched."""

    async def get(self, url: URL, agent: Agent) -> Page:
        env = agent.config.env
        oldest = time.monotonic() - number(env, "CLAUDE_CODE_WEBFETCH_CACHE_TTL_MS", CACHE_MS) / 1000
        self._kept = {key: kept for key, kept in self._kept.items() if kept[0] > oldest}
        if url in self._kept:
            return self._kept[url][1]
        seconds = (number(env, "CLAUDE_CODE_WEBFETCH_DEADLINE_MS") or DEADLINE_MS) / 1000
        try:
            async with asyncio.timeout(seconds):
                page = await _follow(url, agent)
        except TimeoutError:
            raise ToolError(f"{url} took more than {seconds:g} seconds, so it was not fetched.") from None
        if page.is_content and page.code < 300:
            self._kept[url] = (time.monotonic(), page)
            while sum(len(kept.text) for _, kept in self._kept.values()) > CACHED_CHARACTERS:
                del self._kept[next(iter(self._kept))]
        return page


async def _follow(url: URL, agent: Agent) -> Page:
    rules = [rule for rule in agent.policy.rules if rule.tool == "webfetch" and rule.pattern]
    allowed = allowed_hosts(rules)
    for _ in range(MOST_REDIRECTS + 1):
        fetched = await download(url, agent.config.env, allowed)
        response = fetched.response
        page = Page(response.status_code, response.reason_phrase, len(fetched.body), "", is_content=False)
        if not response.has_redirect_location:
            if (text := await asyncio.to_thread(text_in, fetched, str(url))) is not None:
                return page._replace(text=text, is_content=True)
            file = await asyncio.to_thread(_save, fetched, agent.log.scratch)
            return page._replace(text=f"It is not text, so it was saved as {file}. Read opens images and PDFs.")
        try:
            target = checked_url(str(url.join(response.headers["location"])))
        except (ValueError, InvalidURL) as error:
            raise ToolError(f"{url} redirects to an address that is refused: {error}.") from None
        if not is_same_site(url, target) or (target.host != url.host and _is_restricted(target, rules)):
            return page._replace(text=f"It redirects to another site. To follow it, call WebFetch with {target}")
        url = target
    raise ToolError(f"{url} redirects more than {MOST_REDIRECTS} times.")


def _is_restricted(url: URL, rules: list[Rule]) -> bool:
    return any(rule.verdict != "allow" and rule.matches_input({"url": str(url)}) for rule in rules)


def _save(fetched: Download, folder: Path) -> Path:
    file = folder / f"fetched-{uuid4().hex[:8]}{mimetypes.guess_extension(media_type(fetched)) or '.bin'}"
    write_private(file, fetched.body)
    return file
