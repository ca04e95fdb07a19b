"""Offers the task list's tools, and tells the model its list again after a compaction."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path

from ...agent import Agent
from ...context.system_prompt import note
from ...environment import is_off
from ...extension import Extension
from ...history.fold import is_summary
from ...tasks import quoted
from ...tools.base import Tool
from .items import Items
from .tools import TaskCreate, TaskGet, TaskListing, TaskUpdate, TodoWrite


class TaskList(Extension):
    def tools(self, agent: Agent) -> Iterable[Tool]:
        if is_off(self.config.env, "CLAUDE_CODE_ENABLE_TODO_TOOLS"):
            return ()
        if is_off(self.config.env, "CLAUDE_CODE_ENABLE_TASKS"):
            return (TodoWrite(agent),)
        return (TaskCreate(agent), TaskGet(agent), TaskListing(agent), TaskUpdate(agent))

    async def before_request(self, agent: Agent, touched: Sequence[Path]) -> None:
        for row in reversed(agent.log.rows):
            if row["type"] == "assistant" or row.get("tellsTaskList"):
                return
            if is_summary(row):
                items = Items(agent.log)
                if any(item["status"] != "completed" for item in items.all.values()):
                    agent.log.add_text(
                        note(f"Your task list:\n{quoted(items.listing())}"), meta=True, tellsTaskList=True
                    )
                return
