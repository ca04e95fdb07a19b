"""EnterPlanMode and ExitPlanMode."""

from __future__ import annotations

from typing import Any
from uuid import uuid4

from pydantic.json_schema import SkipJsonSchema

from ..data import PitonError, ToolView
from ..events import PlanProposed
from ..permissions.modes import MODES
from .base import ConversingTool, ToolContext, ToolError, ToolInput, ToolResult


class EnterPlanMode(ConversingTool[ToolInput]):
    name = "EnterPlanMode"
    description = (
        "Stop changing things, and work out a plan for the user to approve. Use it before a large change that could "
        "go several ways, not for a small or fully specified one."
    )
    input_model = ToolInput

    async def run(self, args: ToolInput, context: ToolContext) -> ToolResult:
        assert context.planning
        if not context.planning.is_on:
            context.planning.set_mode("plan")
        return ToolResult("You are in plan mode.", {"message": "Entered plan mode."}, ToolView())


class ExitInput(ToolInput):
    plan: SkipJsonSchema[str | None] = None
    planFilePath: SkipJsonSchema[str | None] = None
    allowedPrompts: SkipJsonSchema[Any] = None


class ExitPlanMode(ConversingTool[ExitInput]):
    name = "ExitPlanMode"
    description = "In plan mode, show the user the plan file that you wrote, and ask for approval to carry it out."
    input_model = ExitInput

    async def run(self, args: ExitInput, context: ToolContext) -> ToolResult:
        planning = context.planning
        assert planning
        if not planning.is_on:
            raise ToolError("Plan mode is off, so there is nothing to approve. Go on with the task.")
        if args.plan and args.plan.strip():
            planning.write(args.plan)
        try:
            shown = planning.read()
        except PitonError as error:
            raise ToolError(str(error)) from error
        if not shown:
            raise ToolError(f"There is no plan yet. Write it to {planning.file} first.")
        answer = await context.ask(PlanProposed(uuid4().hex, self.name, shown, planning.modes_after))
        if not answer:
            raise ToolError("Nobody is there to approve it. Give the plan as your answer and stop.")
        plan = shown if answer.content is None else answer.content.decode("utf-8-sig", "replace").strip()
        edited = ""
        if plan != shown:
            planning.write(plan)
            edited = f"\nThey edited it, and it now reads:\n\n{plan}"
        output = {"plan": plan, "isAgent": False, "filePath": str(planning.file), "planWasEdited": bool(edited)}
        if not answer.allow:
            said = f"They said:\n{answer.comment}" if answer.comment else "Wait for what they say next."
            told = f"The user did not approve the plan, so plan mode goes on. {said}{edited}"
            return ToolResult(
                told, output, ToolView("not approved", answer.comment), True, ends_turn=not answer.comment
            )
        planning.set_mode(mode := answer.mode or "default")
        if answer.fresh:
            planning.fresh_prompt = f"Carry out this plan.\n\n{plan}"
        told = f"The user approved the plan. Carry it out.{edited}"
        return ToolResult(told, output, ToolView(f"approved, in {MODES[mode]} mode", plan), ends_turn=answer.fresh)
