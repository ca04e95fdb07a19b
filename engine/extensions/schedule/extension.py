"""Joins the timetable to a session: /loop, the tools, and the turn that a job starts."""

from __future__ import annotations

import time
from collections.abc import Iterable

from ...agent import Agent
from ...data import PitonError
from ...environment import is_on
from ...extension import Extension, PromptCommand
from ...history.sent import declared_tools
from ...tools.base import Tool
from .jobs import WAKEUP, Job, clock_time
from .loop_prompts import check_command, instructions, split_interval
from .timetable import Timetable
from .tools import CronCreate, CronDelete, CronList, ScheduleWakeup

SWITCH = "CLAUDE_CODE_DISABLE_CRON"
STOPPING = ("stop", "cancel", "clear", "off")
PACED = (
    "This is a round of a loop that you pace. Do what follows. Then call ScheduleWakeup with a delay that suits how "
    "soon things may change or, if nothing is left to wait for, with stop."
)
ENDED = "Piton has ended every loop, so there is nothing for you to do about that."
FIXED = "This is a run of the scheduled prompt {id} ({when}). Do what follows once, and schedule no repeat of it."


class Schedule(Extension):
    def __init__(self, main: Agent) -> None:
        super().__init__(main)
        self._is_off = is_on(self.config.env, SWITCH)
        self.timetable = Timetable(main, self._fire)
        self.paced: str | None = None
        """The prompt of the user's self-paced loop, while that lasts."""

    @property
    def is_mid_round(self) -> bool:
        """Of a self-paced loop, whose next wait is not set yet."""
        return self.paced is not None and WAKEUP not in self.timetable.jobs

    async def start(self) -> None:
        self.follow_log()

    def follow_log(self) -> None:
        self.paced = None
        if not self._is_off:
            self.timetable.load()
        if self.main.attended and (wakeup := self.timetable.jobs.get(WAKEUP)):
            self.paced = wakeup.prompt

    def tools(self, agent: Agent) -> Iterable[Tool]:
        if self._is_off or agent is not self.main:
            return ()
        return (CronCreate(self), CronList(self), CronDelete(self), ScheduleWakeup(self))

    def commands(self) -> Iterable[PromptCommand]:
        about = "Repeat a prompt, at an interval or at the agent's pace"
        return [PromptCommand("loop", about, self._loop, "[interval] [prompt]", ("proactive",))]

    def end_turn(self, agent: Agent) -> None:
        if agent is not self.main:
            return
        if self.timetable.is_at_limit and self._end_loops():
            agent.tell(ENDED)
            agent.announce("The loop has ended.", "info")
        if is_cut_short := agent.last_ending != "completed":
            self.timetable.skip_missed()
        if loses_wakeup := is_cut_short and WAKEUP in self.timetable.jobs:
            agent.tell("Your wakeup was cancelled, since the turn was cut short.")
        if loses_wakeup or self.is_mid_round:
            self.stop_pacing()
            agent.announce("The loop has ended.", "info")
        self.timetable.wait()

    def stop_pacing(self) -> None:
        self.paced = None
        if wakeup := self.timetable.jobs.get(WAKEUP):
            self.timetable.cancel(wakeup)

    async def close(self) -> None:
        self.timetable.close()

    async def _loop(self, agent: Agent, typed: str) -> bool:
        if self._is_off:
            raise PitonError(f"/loop is turned off by {SWITCH}.")
        if typed.lower() in STOPPING:
            agent.tell(ENDED)
            agent.announce("No loop runs any more." if self._end_loops() else "No loop is running.", "info")
            return False
        seconds, prompt = split_interval(typed)
        check_command(agent, prompt)
        if seconds:
            self.timetable.add(job := Job(prompt=prompt, seconds=seconds).moved_on(), is_awaited=True)
            agent.announce(f"{job.in_words}, from now on. /loop stop ends it.", "info")
        elif ScheduleWakeup.name in declared_tools(agent.log.rows):
            self.stop_pacing()
            self.paced, job = prompt, Job(id=WAKEUP, prompt=prompt)
        else:
            raise PitonError("This session lacks the tool ScheduleWakeup, so /loop needs an interval, such as 10m.")
        agent.tell(self._round_of(job))
        return True

    def _end_loops(self) -> bool:
        """Returns whether there were any."""
        loops = [job for job in self.timetable.jobs.values() if not job.cron]
        had_any, self.paced = bool(loops) or self.paced is not None, None
        for job in loops:
            self.timetable.cancel(job)
        return had_any

    def _fire(self, job: Job) -> None:
        self.main.announce(f"Scheduled prompt at {clock_time(time.time())}: {job.title}", "info")
        self.main.wake(self._round_of(job))

    def _round_of(self, job: Job) -> str:
        lead = PACED if job.id == WAKEUP else FIXED.format(id=job.id, when=job.in_words)
        return f"{lead}\n\n{instructions(self.main, job.prompt)}"
