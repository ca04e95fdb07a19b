"""EnterWorktree and ExitWorktree."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from ...agent import Agent
from ...config.project import Worktree
from ...data import Access, Json, ToolView
from ...tools.base import FreeTool, ToolContext, ToolError, ToolInput, ToolResult
from ..problems import as_tool_error

if TYPE_CHECKING:
    from .extension import Worktrees


class EnterInput(ToolInput):
    name: str | None = Field(None, description="For a new one. Random if left out")
    path: str | None = Field(None, description="Of one that exists")


class ExitInput(ToolInput):
    action: Literal["keep", "remove"]
    discard_changes: bool = Field(False, description="Remove it even with work in it. The user is asked")


class EnterWorktree(FreeTool[EnterInput]):
    name = "EnterWorktree"
    description = "Move this session into a git worktree with its own branch. Only when the user asks for a worktree."
    input_model = EnterInput

    def __init__(self, worktrees: Worktrees, agent: Agent) -> None:
        self._worktrees, self._agent, self._repository = worktrees, agent, worktrees.maker.repository

    def access(self, args: EnterInput, context: ToolContext) -> Access:
        is_elsewhere = args.path and not self._path(args.path, context).is_relative_to(self._repository.folder)
        return Access("use" if is_elsewhere else "free", "")

    async def run(self, args: EnterInput, context: ToolContext) -> ToolResult:
        worktrees, agent, config = self._worktrees, self._agent, self._agent.config
        if args.name and args.path:
            raise ToolError("Give a name or a path, not both.")
        if config.worktree and (not args.path or self.access(args, context).kind != "free"):
            raise ToolError(f"This session is already in the worktree {config.worktree.path}. Use ExitWorktree first.")
        with as_tool_error():
            if args.path:
                await worktrees.enter_from(agent, worktree := self._existing(self._path(args.path, context)))
            else:
                _refuse_while_planning(context)
                worktree = await self._enter_named(args.name or "")
        on_branch = f", on the branch {worktree.branch}" * bool(worktree.branch)
        message = f"The working directory is now {config.project.cwd}{on_branch}. Leave the main checkout alone."
        return _result(worktree, message, config.paths.abbreviate(worktree.path), {})

    async def _enter_named(self, name: str) -> Worktree:
        worktrees, agent = self._worktrees, self._agent
        if not agent.parent:
            return await worktrees.enter_named(name)
        worktree = await (worktrees.maker.create(name) if name else worktrees.create(name_for(agent)))
        await worktrees.enter_from(agent, worktree)
        return worktree

    def _path(self, given: str, context: ToolContext) -> Path:
        return Path(os.path.normpath(context.path(given)))

    def _existing(self, path: Path) -> Worktree:
        real, folder = path.resolve(), self._repository.folder
        if path.is_relative_to(folder) and not real.is_relative_to(folder):
            raise ToolError(f"{path} is a link. Give the worktree's own path, {real}.")
        if not (worktree := self._repository.find(real)) or real == self._worktrees.config.origin.root:
            raise ToolError(f"{path} is not another worktree of this repository. `git worktree list` shows them.")
        return worktree


class ExitWorktree(FreeTool[ExitInput]):
    name = "ExitWorktree"
    description = (
        "Return from the worktree to where the session began, when the user asks. `remove` deletes its branch too."
    )
    input_model = ExitInput

    def __init__(self, worktrees: Worktrees, agent: Agent) -> None:
        self._worktrees, self._agent = worktrees, agent

    def access(self, args: ExitInput, context: ToolContext) -> Access:
        return Access("confirm" if args.action == "remove" and args.discard_changes else "free", "")

    async def run(self, args: ExitInput, context: ToolContext) -> ToolResult:
        worktrees, agent, config = self._worktrees, self._agent, self._agent.config
        if not (worktree := config.worktree):
            raise ToolError("This session has not entered a worktree.")
        if agent.parent and worktrees.homes.get(agent, worktree) == worktree:
            raise ToolError("You were given this worktree, so you stay in it.")
        with as_tool_error():
            discarded = await self._remove(worktree, args.discard_changes, context) if args.action == "remove" else {}
            await worktrees.confine(agent, worktrees.homes.pop(agent, None))
        fate = "removed" if args.action == "remove" else "kept"
        message = f"The worktree {worktree.path} is {fate}. The working directory is {config.project.cwd} again."
        output = {"action": args.action, "originalCwd": str(config.project.cwd), **discarded}
        return _result(worktree, message, fate, output)

    async def _remove(self, worktree: Worktree, discards: bool, context: ToolContext) -> Json:
        worktrees, agent = self._worktrees, self._agent
        _refuse_while_planning(context)
        if not worktrees.maker.may_remove(worktree):
            raise ToolError("Piton did not make this worktree or its branch, so it does not remove them. Use keep.")
        if agent.parent and worktree.path.name != name_for(agent):
            raise ToolError("A subagent removes only a worktree that it entered without a name or a path. Use keep.")
        tasks = (task for task in agent.tasks.running if not agent.parent or task.owner == agent.id)
        if any(task.is_work for task in tasks) or agent.has_background_commands():
            raise ToolError("Background work is running, and may be using the worktree. Stop it first, or use keep.")
        work = await worktrees.work_in(worktree)
        if str(work) and not discards:
            raise ToolError(f"The worktree holds {work}. Use keep, or discard_changes if the user wants that lost.")
        await worktrees.maker.remove(worktree, work)
        return {"discardedFiles": len(work.files), "discardedCommits": len(work.commits)}


def name_for(subagent: Agent) -> str:
    """Of the worktree that is its own."""
    return f"agent-{subagent.id}"


def _refuse_while_planning(context: ToolContext) -> None:
    if context.planning and context.planning.is_on:
        raise ToolError("Plan mode makes and removes no worktree until the user has approved the plan.")


def _result(worktree: Worktree, message: str, summary: str, output: Json) -> ToolResult:
    branch = {"worktreeBranch": worktree.branch} if worktree.branch else {}
    return ToolResult(
        message, {"worktreePath": str(worktree.path), **branch, **output, "message": message}, ToolView(summary)
    )
