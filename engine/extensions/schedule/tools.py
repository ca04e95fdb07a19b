"""CronCreate, CronList, CronDelete and ScheduleWakeup."""

from __future__ import annotations

import time
from abc import abstractmethod
from typing import TYPE_CHECKING

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from ...data import Access, ToolView, counted
from ...tools.base import FreeTool, InputT, ToolContext, ToolError, ToolInput, ToolResult
from ..problems import as_tool_error
from .jobs import LIFETIME_DAYS, WAKEUP, Job, clock_time, cron_problem
from .loop_prompts import check_command

if TYPE_CHECKING:
    from .extension import Schedule

SHORTEST_DELAY, LONGEST_DELAY = 60, 3600


class ScheduleTool(FreeTool[InputT]):
    def __init__(self, schedule: Schedule) -> None:
        self._schedule, self._timetable = schedule, schedule.timetable

    async def run(self, args: InputT, context: ToolContext) -> ToolResult:
        with as_tool_error():
            return self._act(args)

    @abstractmethod
    def _act(self, args: InputT) -> ToolResult: ...

    def _outlook(self) -> str:
        is_kept_open = self._schedule.main.attended or self._schedule.paced is not None
        return "" if is_kept_open else " This run has no user and does not wait for it, so it may end before then."


class CreateInput(ToolInput):
    cron: str = Field(description="Five fields, in local time")
    prompt: str = Field(min_length=1)
    recurring: bool = True
    durable: bool = Field(False, description="Also in later sessions; only if the user asks")


class CronCreate(ScheduleTool[CreateInput]):
    name = "CronCreate"
    description = "Schedule a prompt to yourself, such as a reminder. It comes between turns, while Piton is open."
    input_model = CreateInput

    def access(self, args: CreateInput, context: ToolContext) -> Access:
        return Access("use", self.name) if args.durable else Access("free", "")

    def _act(self, args: CreateInput) -> ToolResult:
        if problem := cron_problem(args.cron):
            raise ToolError(f"The cron expression is not valid. {problem}.")
        check_command(self._schedule.main, args.prompt)
        self._timetable.add(job := Job(**args.model_dump()).moved_on())
        when = job.in_words + f", next at {clock_time(job.due)}" * job.recurring
        lasts = f" It ends after {LIFETIME_DAYS} days." * job.recurring
        said = f"Scheduled as {job.id}: {when}. It is now {clock_time(time.time())}.{lasts}{self._outlook()}"
        return ToolResult(said, job.described(), ToolView(when))


class CronList(ScheduleTool[ToolInput]):
    name = "CronList"
    description = "List the scheduled prompts."
    input_model = ToolInput

    def _act(self, args: ToolInput) -> ToolResult:
        jobs = self._timetable.jobs.values()
        listing = "\n".join(f"{job.id} ({job.in_words}, next at {clock_time(job.due)}): {job.prompt}" for job in jobs)
        output = {"jobs": [job.described() | {"cron": job.schedule, "prompt": job.prompt} for job in jobs]}
        return ToolResult(listing or "Nothing is scheduled.", output, ToolView(counted(len(jobs), "prompt"), listing))


class DeleteInput(ToolInput):
    id: str


class CronDelete(ScheduleTool[DeleteInput]):
    name = "CronDelete"
    description = "Cancel a scheduled prompt."
    input_model = DeleteInput

    def _act(self, args: DeleteInput) -> ToolResult:
        if not (job := self._timetable.jobs.get(args.id)):
            raise ToolError(f"There is no job {args.id}. Scheduled: {', '.join(self._timetable.jobs) or 'none'}.")
        self._timetable.cancel(job)
        return ToolResult(f"Cancelled {job.id}.", {"id": job.id}, ToolView("cancelled"))


class WakeupInput(ToolInput):
    delaySeconds: float | None = Field(None, description=f"{SHORTEST_DELAY} to {LONGEST_DELAY}")
    reason: str | None = Field(None, description="Why that long, for the user")
    prompt: str | None = Field(None, description="Only if it is to change")
    stop: bool | None = None
    noop: SkipJsonSchema[bool | None] = None


class ScheduleWakeup(ScheduleTool[WakeupInput]):
    name = "ScheduleWakeup"
    description = "In a /loop without an interval: set when its next round comes, or stop it."
    input_model = WakeupInput

    def _act(self, args: WakeupInput) -> ToolResult:
        if args.stop:
            self._schedule.stop_pacing()
            output = {"scheduledFor": 0, "clampedDelaySeconds": 0, "wasClamped": False, "stopped": True}
            return ToolResult("The loop has ended.", output, ToolView("the loop has ended"))
        if (prompt := args.prompt or self._schedule.paced) is None or args.delaySeconds is None:
            raise ToolError("Give delaySeconds and, outside a /loop, a prompt. Or give stop.")
        check_command(self._schedule.main, prompt)
        delay = round(min(max(args.delaySeconds, SHORTEST_DELAY), LONGEST_DELAY))
        job = Job(id=WAKEUP, prompt=prompt, recurring=False, due=time.time() + delay)
        self._timetable.add(job, is_awaited=self._schedule.paced is not None)
        was_clamped = not SHORTEST_DELAY <= args.delaySeconds <= LONGEST_DELAY
        output = {"scheduledFor": round(job.due * 1000), "clampedDelaySeconds": delay, "wasClamped": was_clamped}
        said = f"The next round comes in {delay} seconds, once you have ended this turn.{self._outlook()}"
        return ToolResult(said, output, ToolView(f"next at {clock_time(job.due)}"))
