"""Run the commands in a skill's body, as the Bash tool would, but without ever asking."""

from __future__ import annotations

from dataclasses import replace
from uuid import uuid4

from ...agent import Agent
from ...data import Access, PitonError
from ...gate import Ruling
from ...tools.base import ToolContext, ToolError
from ...tools.bash import Bash, BashInput
from .skill import Skill


async def outputs_of(agent: Agent, skill: Skill, commands: list[str]) -> list[str]:
    """What stands in the place of each. None runs unless all may."""
    if not commands:
        return []
    if not skill.is_trusted:
        return [f"[not run, as this folder is not trusted: {command}]" for command in commands]
    if agent.config.settings.get("disableSkillShellExecution") and skill.scope not in ("managed", "bundled"):
        return ["[not run, as the setting disableSkillShellExecution forbids it]"] * len(commands)
    if (shell := skill.document.text("shell").lower()) not in ("", "bash"):
        raise PitonError(f"its commands are for {shell}, and Piton runs only bash")
    context = (await agent.ready()).context
    for command in commands:
        await _ruling(agent, command, context)
    return [await _output(agent, command, context) for command in commands]


async def _ruling(agent: Agent, command: str, context: ToolContext) -> Ruling:
    ruling = await agent.gate.rule_on(Bash.name, Access("run", command), {"command": command}, context.shell.cwd)
    if (verdict := ruling.decision.verdict) in ("ask", "deny"):
        advice = ". List it in the skill's allowed-tools" * bool(verdict == "ask" and ruling.decision.grant)
        raise PitonError(f"its command `{command}` may not run unasked, as {ruling.decision.reason}{advice}")
    return ruling


async def _output(agent: Agent, command: str, context: ToolContext) -> str:
    ruling, cwd = await _ruling(agent, command, context), context.shell.cwd  # an earlier one may have moved a link
    if ruling.decision.verdict == "classify":
        return f"[run this yourself, and use its output here: {command}]"
    context = replace(context, sandbox=agent.gate.sandbox if ruling.confined else None)
    try:
        async with agent.recorder.step(f"skill-{uuid4().hex}", None):
            result = await Bash().run(BashInput.model_validate({"command": command}), context)
    except ToolError as error:
        raise PitonError(f"its command `{command}` could not start. {error}") from error
    finally:
        context.shell.cwd = cwd
    if result.is_error:
        raise PitonError(f"its command `{command}` failed. {result.content}")
    return str(result.content)
