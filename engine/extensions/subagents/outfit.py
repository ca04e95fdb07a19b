"""Giving a subagent its tools, folder, hooks and servers, and taking them back."""

from __future__ import annotations

from ...config.project import Worktree
from ...data import PitonError
from ...environment import number
from ...job import Job
from ..mcp.extension import Mcp
from ..worktrees.extension import Worktrees
from ..worktrees.tools import name_for
from .child import Subagent, depth_of
from .errand import Errand, Record
from .kinds import Kind
from .role import own_servers, preload_skills, take_role

DEEPEST = 3
MAIN_ONLY = ("AskUserQuestion", "EnterPlanMode", "ScheduleWakeup", "WaitForMcpServers")
IN_BACKGROUND = (
    *("Read", "Grep", "Glob", "LSP", "Bash", "Edit", "Write", "NotebookEdit", "WebFetch", "WebSearch", "TodoWrite"),
    *("Skill", "ToolSearch", "EnterWorktree", "ExitWorktree", "Monitor", "TaskStop", "SendMessage", "Agent"),
)
FORKED = (
    "You are now a fork of the agent above, and work beside it. Do only the task that follows, yourself. You cannot "
    "ask the user, and only your last reply is passed on, so make it a report that stands alone."
)


class Outfitting(Job):
    """A job, so that it can be stopped and can fail like the turns that follow."""

    def __init__(self, agent: Subagent, kind: Kind, errand: Errand, record: Record) -> None:
        super().__init__(agent)
        self._child, self._kind, self._errand, self._record = agent, kind, errand, record

    async def _work(self) -> None:
        agent, kind, errand, record = self._child, self._kind, self._errand, self._record
        assert agent.parent
        is_new = not any(row["type"] == "assistant" and not row.get("isInherited") for row in agent.log.rows)
        agent.hooks.identity = {"agent_id": agent.id, "agent_type": kind.name}
        agent.hooks.is_muted = agent.parent.hooks.is_muted or not errand.fires_hooks
        agent.policy.mode, agent.max_requests = kind.mode, record.max_turns or kind.max_turns
        agent.policy.lend(errand.granted, record.description)
        agent.models.choices = agent.models.choices._replace(effort=record.effort or agent.models.choices.effort)
        agent.hidden_tools.append(self._hides)
        if kind.is_fork:
            agent.hidden_tools += agent.parent.hidden_tools
            agent.policy.own_memory, agent.new_briefing = agent.parent.policy.own_memory, agent.parent.new_briefing
            agent.briefing = agent.new_briefing(agent)
            if is_new:
                # Its system prompt must stay its parent's.
                agent.tell(f"{FORKED}\n\n{agent.config.flags.subagent_prompt_end}".strip())
        else:
            await take_role(agent, kind)
        if record.is_isolated:
            await self._isolate()
        elif (path := record.worktree_path) and path.is_dir():
            await agent.extension(Worktrees).enter_from(agent, Worktree(path, record.worktree_branch))
        if kind.tools and not (await agent.ready()).definitions():
            raise PitonError(f"None of the tools of {kind.name} exists here: {', '.join(kind.tools)}.")
        if is_new:
            await preload_skills(agent, kind)
        for context in (await agent.hooks.fire("SubagentStart", **agent.hooks.identity)).context:
            agent.tell(context)

    def _hides(self, tool: str) -> bool:
        agent = self._child
        if tool == "Agent":
            return depth_of(agent) >= number(agent.config.env, "CLAUDE_CODE_MAX_SUBAGENT_SPAWN_DEPTH", DEEPEST)
        if tool == "ExitPlanMode":
            return (
                self._kind.mode != "plan"
                or not agent.planning.is_on
                or bool(agent.parent and agent.parent.planning.is_on)
            )
        is_limited = self._errand.in_background and not self._kind.is_fork and not tool.startswith("mcp__")
        return tool in MAIN_ONLY or (is_limited and tool not in IN_BACKGROUND)

    async def _isolate(self) -> None:
        agent, record, worktrees = self._child, self._record, self._child.extension(Worktrees)
        if not (record.worktree_path and record.worktree_path.is_dir()):
            record.worktree_path, record.worktree_branch = await worktrees.create(name_for(agent))
        await worktrees.confine(agent, Worktree(record.worktree_path, record.worktree_branch))


async def put_away(agent: Subagent, kind: Kind, record: Record) -> None:
    await agent.close()
    if own_servers(kind):
        await agent.extension(Mcp).close_for(agent)
    worktrees = agent.extension(Worktrees)
    entered = agent.config.worktree if agent in worktrees.homes else None
    worktrees.homes.pop(agent, None)
    if not record.is_isolated:
        record.worktree_path, record.worktree_branch = entered or (None, "")
    is_own = (path := record.worktree_path) and (record.is_isolated or path.name == name_for(agent))
    if path and is_own and await worktrees.remove_if_untouched(Worktree(path, record.worktree_branch)):
        record.worktree_path, record.worktree_branch = None, ""
