"""Agent and SendMessage."""

from __future__ import annotations

from collections.abc import Awaitable
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from ...agent import Agent
from ...data import Access, ToolView
from ...tools.base import FreeTool, ToolContext, ToolInput, ToolResult
from ..mailbox import ADDRESS, Mailbox
from ..problems import as_tool_error
from .errand import Errand
from .kinds import BUILT_IN_KINDS, GENERAL
from .run import Run

if TYPE_CHECKING:
    from .extension import Subagents

KINDS = "\n".join(f"- {kind.name}: {kind.description}" for kind in BUILT_IN_KINDS.values())


def started(run: Run) -> str:
    return f"Agent {run.agent.id} is working in the background. You will be told its report: do not poll or guess it."


class AgentInput(ToolInput):
    description: str = Field(description="The task in 3 to 5 words, for the user")
    prompt: str = Field(min_length=1)
    subagent_type: str = GENERAL
    model: Literal["sonnet", "opus", "haiku", "fable"] | None = None
    effort: Literal["low", "medium", "high", "xhigh", "max"] | None = None
    run_in_background: bool = Field(True, description="false waits for the report")
    name: str | None = Field(None, description="For SendMessage")
    isolation: Literal["worktree"] | None = Field(None, description="Work in a git worktree of its own")
    team_name: SkipJsonSchema[Any] = None
    mode: SkipJsonSchema[Any] = None

    @model_validator(mode="after")
    def _name_the_type(self) -> AgentInput:
        """Rules see only the fields that are set."""
        self.subagent_type = self.subagent_type or GENERAL
        return self


class MessageInput(ToolInput):
    to: str = Field(description="An agent's id or name, main, or session:NAME_OR_ID for another open session")
    message: str = Field(min_length=1)
    summary: SkipJsonSchema[Any] = None
    notify_when_idle: bool = Field(False, description="Hear when that session has ended its turn")


class AgentTool(FreeTool[AgentInput]):
    name, input_model = "Agent", AgentInput
    description = f"""
Hand a task to a subagent, which has its own context and returns one report. Use it for wide searches and for \
independent work; do small things yourself. Calls in one reply run side by side, so give each its own files. Unless it \
is a fork it knows nothing of this conversation: state the goal, what you know, whether to change files, and what to \
report. The user does not see the report, so pass on what matters.
Types (notes may add more):
{KINDS}"""

    def __init__(self, subagents: Subagents, agent: Agent) -> None:
        self._subagents, self._agent = subagents, agent

    @property
    def is_parallel(self) -> bool:
        return True

    async def run(self, args: AgentInput, context: ToolContext) -> ToolResult:
        errand = Errand(
            *(args.description, args.prompt, args.subagent_type, args.model, args.effort),
            in_background=args.run_in_background,
            name=args.name or "",
            isolation=args.isolation,
            call_id=context.call_id,
        )
        return await _outcome(self._subagents.launch(self._agent, errand, as_written=True), context)


class SendMessage(FreeTool[MessageInput]):
    name, input_model = "SendMessage", MessageInput
    description = "Send text to a subagent. One that has finished goes on in the background, with its history."

    def __init__(self, subagents: Subagents, agent: Agent) -> None:
        self._subagents, self._agent = subagents, agent

    def access(self, args: MessageInput, context: ToolContext) -> Access:
        """Another session may be allowed more than this one."""
        return Access("use", self.name) if args.to.startswith(ADDRESS) else Access("free", "")

    async def run(self, args: MessageInput, context: ToolContext) -> ToolResult:
        if args.to.startswith(ADDRESS):
            sending = self._agent.extension(Mailbox).send(args.to, args.message, notifies=args.notify_when_idle)
        else:
            sending = self._subagents.send(self._agent, args.to, args.message, context.call_id)
        return await _outcome(sending, context)


async def _outcome(starting: Awaitable[Run | None], context: ToolContext) -> ToolResult:
    with as_tool_error():
        run = await starting
    if not run:
        return ToolResult("The message is delivered.", {"success": True}, ToolView("delivered"))
    if report := await run.wait(context.report_output):
        is_done = report.status == "completed"
        view = ToolView(report.summary if is_done else report.status, report.text)
        output = report.to_json() if is_done else f"Error: {report.headline}"
        return ToolResult(report.for_parent, output, view, is_error=not is_done)
    output = {
        "status": "async_launched",
        "agentId": run.agent.id,
        "description": run.record.description,
        "prompt": run.report.prompt,
        "outputFile": str(run.agent.log.path),
        "resolvedModel": run.record.model,
        "canReadOutputFile": False,
    }
    return ToolResult(started(run), output, ToolView("in the background"))
