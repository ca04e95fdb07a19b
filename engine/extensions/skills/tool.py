"""The Skill tool."""

from __future__ import annotations

from collections.abc import Awaitable, Callable

from pydantic import Field

from ...agent import Agent
from ...data import Access, ToolView
from ...tools.base import RunningTool, ToolContext, ToolError, ToolInput, ToolResult
from ..problems import as_tool_error
from .catalogue import Catalogue, named
from .invoking import needs_approval
from .listing import as_lines, listing
from .skill import Skill

LEAD = """\
Load a skill: instructions for one kind of task. When a request fits one below, load it before you start. \
What the user types as /name is loaded for you. The skills:
"""


class SkillInput(ToolInput):
    skill: str = Field(description="Its name, as listed.")
    args: str | None = None


class SkillTool(RunningTool[SkillInput]):
    name = "Skill"
    kind = "use"
    input_model = SkillInput

    def __init__(
        self,
        agent: Agent,
        catalogue: Catalogue,
        invoke: Callable[[Agent, Skill, str, str | None], Awaitable[str | None]],
    ) -> None:
        self._agent, self._catalogue, self._invoke = agent, catalogue, invoke

    @property
    def description(self) -> str:  # pyright: ignore[reportIncompatibleVariableOverride]
        return LEAD + as_lines(listing(self._agent, self._catalogue.to_list(), self._catalogue.uses))

    def target(self, args: SkillInput, context: ToolContext) -> str:
        return f"Skill({args.skill.removeprefix('/')})"

    def access(self, args: SkillInput, context: ToolContext) -> Access:
        skill = named(self._catalogue.for_model(), args.skill)
        if not skill or self._restriction("deny", skill, args):
            return Access("free", "")  # it will fail, so there is nothing to ask
        if self._restriction("ask", skill, args):
            return Access("confirm", self.target(args, context))
        return Access("use" if needs_approval(skill) else "free", self.target(args, context))

    async def run(self, args: SkillInput, context: ToolContext) -> ToolResult:
        if not (skill := named(self._catalogue.for_model(), args.skill)):
            if named(self._catalogue.for_user(), args.skill):
                raise ToolError(f"Only the user can start {args.skill}. Ask them to, if it is needed.")
            names = ", ".join(other.name for other in self._catalogue.to_list())
            raise ToolError(f"There is no skill {args.skill}. The skills are: {names}.")
        if reason := self._restriction("deny", skill, args):
            raise ToolError(f"Refused: {reason}.")
        with as_tool_error():
            report = await self._invoke(self._agent, skill, (args.args or "").strip(), context.call_id)
        output = {"success": True, "commandName": skill.name}
        if report is None:
            return ToolResult(f"Loaded {skill.name}. Its instructions follow.", output, ToolView("loaded"))
        return ToolResult(report, output | {"status": "forked", "result": report}, ToolView("forked", report))

    def _restriction(self, verdict: str, skill: Skill, args: SkillInput) -> str | None:
        """The reason, if a rule has that verdict on any of the skill's names."""
        calls = ({"skill": name, "args": args.args} for name in skill.names)
        decisions = (self._agent.policy.decide(self.name, Access("free", ""), arguments=call) for call in calls)
        return next((decision.reason for decision in decisions if decision.verdict == verdict), None)
