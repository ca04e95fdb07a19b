"""Offers the web tools where they can work."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable

from ...agent import Agent
from ...config.clouds import BEDROCK
from ...environment import number
from ...extension import Extension
from ...tools.base import Tool
from .fetch import WebFetch
from .pages import Pages
from .search import Allowance, WebSearch

MOST_SEARCHES = 200


class Web(Extension):
    def __init__(self, main: Agent) -> None:
        super().__init__(main)
        most = number(self.config.env, "CLAUDE_CODE_MAX_WEB_SEARCHES_PER_SESSION", MOST_SEARCHES)
        self._pages, self._searches = Pages(), Allowance(most, refills=main.attended)

    async def start(self) -> None:
        if self.main.models.name == "default":  # the first request waits for this anyway, to choose its model
            await asyncio.shield(self.main.models.list_served())

    def tools(self, agent: Agent) -> Iterable[Tool]:
        yield WebFetch(agent, self._pages)
        if _can_search(agent):
            yield WebSearch(agent, self._searches)

    def end_turn(self, agent: Agent) -> None:
        if agent is self.main and not agent.attended:
            self._searches.renew()


def _can_search(agent: Agent) -> bool:
    """A local address may also be a gateway to Anthropic's models, which can."""
    models = agent.models
    if not (endpoint := models.endpoint) or endpoint.cloud == BEDROCK:
        return False
    served = models.menu.among(models.served) or [models.model]
    return not endpoint.is_local or (models.model.listed and any(model.listed for model in served))
