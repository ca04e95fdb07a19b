"""A session's plugins: it names what is wrong with them, runs their monitors, and reads them again on request."""

from __future__ import annotations

import asyncio
from collections.abc import Collection, Sequence
from pathlib import Path

from ..agent import Agent
from ..data import Json, counted
from ..events import Notice
from ..extension import Extension
from ..plugins.active import active_plugins, plugin_problems, reload_plugins
from ..plugins.plugin import Plugin
from .background.extension import Background
from .lsp.extension import LanguageServers
from .mcp.extension import Mcp
from .skills.extension import Skills
from .subagents.extension import Subagents

ON_SKILL = "on-skill-invoke:"


class PluginHost(Extension):
    def __init__(self, main: Agent) -> None:
        super().__init__(main)
        self._started: dict[str, tuple[Path, str]] = {}
        """Each monitor's folder and command, by its description."""
        self._starting: asyncio.Task[None] | None = None

    async def start(self) -> None:
        await asyncio.to_thread(active_plugins, self.config)
        self._warn(plugin_problems(self.config))
        self._starting = asyncio.create_task(self._start_in_background())

    async def before_request(self, agent: Agent, touched: Sequence[Path]) -> None:
        if any(plugin.monitors for plugin in active_plugins(self.config)):
            await self._start_monitors({row["skill"] for row in agent.log.rows if "skill" in row})

    async def reload(self) -> str:
        self.config.reload_settings()
        await asyncio.to_thread(reload_plugins, self.config)
        await self.main.extension(Skills).refresh()
        await self.main.extension(Subagents).catalogue()
        await self.main.extension(Mcp).refresh()
        await self.main.extension(LanguageServers).drop_outdated()
        await self._stop_outdated_monitors()
        await self._start_monitors()
        self._warn(plugin_problems(self.config))
        return f"Loaded {counted(len(active_plugins(self.config)), 'plugin')}."

    async def close(self) -> None:
        if self._starting and self._starting.cancel():
            await asyncio.wait([self._starting])

    async def _start_in_background(self) -> None:
        await self._start_monitors()
        known = self.config.settings.pooled("extraKnownMarketplaces")
        if self.main.attended and any(entry.get("autoUpdate") for (_, entry), _ in known):
            from ..plugins.updating import update_by_itself

            for news in await update_by_itself(self.config):
                self.main.emit(Notice(news))

    def _monitors(self) -> dict[str, tuple[Plugin, Json]]:
        plugins = active_plugins(self.config) if self.main.attended else ()
        return {
            f"{it.name}:{each['name']}: {each['description']}": (it, each) for it in plugins for each in it.monitors
        }

    async def _start_monitors(self, used_skills: Collection[str] = ()) -> None:
        for description, (plugin, monitor) in self._monitors().items():
            skill = (when := monitor.get("when", "always")).removeprefix(ON_SKILL)
            is_due = when == "always" or skill in used_skills or f"{plugin.name}:{skill}" in used_skills
            if is_due and description not in self._started:
                self._started[description] = plugin.root, monitor["command"]
                # The shell expands the placeholders, from these variables, so that no path is parsed as code.
                env = plugin.variables(self.config)
                await self.main.extension(Background).monitor(self.main, monitor["command"], description, env)

    async def _stop_outdated_monitors(self) -> None:
        wanted = {name: (plugin.root, monitor["command"]) for name, (plugin, monitor) in self._monitors().items()}
        outdated = {name for name, started in self._started.items() if wanted.get(name) != started}
        self._started = {name: started for name, started in self._started.items() if name not in outdated}
        for task in self.main.tasks.running:
            if task.kind == "monitor" and task.description in outdated:
                await task.stop(True)

    def _warn(self, problems: list[str]) -> None:
        for problem in problems:
            self.main.emit(Notice(problem, "warning"))
