"""The command, and the check that follows each answer while a goal is set."""

from __future__ import annotations

import time
from collections.abc import Iterable

from ...agent import Agent
from ...data import PitonError, counted
from ...events import CheckingGoal
from ...extension import Extension, PromptCommand
from ...history.fold import blocks_of
from ...limits import LimitReached
from ...tasks import Task, TaskStatus, quoted
from ...tools.base import ToolError
from .evaluator import Verdict, evaluate

CLEARING = ("clear", "stop", "off", "reset", "none", "cancel")
LONGEST_CONDITION = 4000
# In one turn. An evaluator may never see that a goal is out of reach.
MOST_ROUNDS, MOST_IDLE_ROUNDS = 50, 3
STAYS = "The goal stays set: /goal resume goes on, and /goal clear drops it."
BEGIN = (
    "Work towards this goal of the user's now, without stopping to ask. Whenever you end your turn, a second model "
    "checks it. It reads only this conversation, so show the evidence. If it cannot be met, say why.\n{}"
)


class Goal(Extension):
    def __init__(self, main: Agent) -> None:
        super().__init__(main)
        self._task: Task | None = None
        self._checks = self._rounds = self._idle_rounds = 0
        self._cost_before = 0.0

    async def start(self) -> None:
        self.follow_log()

    def follow_log(self) -> None:
        self._show(next((row["goal"] for row in reversed(self.main.log.rows) if "goal" in row), ""), "stopped")

    def commands(self) -> Iterable[PromptCommand]:
        return [PromptCommand("goal", "Keep working until a condition holds", self._run, "[condition|clear|resume]")]

    async def wants_more(self, agent: Agent, answer: str) -> bool:
        """A goal that is left unmet fails the turn, so that a script can tell."""
        if agent is not self.main or not (task := self._task) or self._waits_for_work():
            return False
        verdict = await self._check(task)
        if task is not self._task:  # cleared meanwhile
            return False
        if verdict.is_met:
            agent.announce(f"The goal is met ({self._figures(task)}). {verdict.reason}", "info")
            self._set("", "completed")
            return False
        if verdict.is_impossible:
            self._set("", "failed")
            raise PitonError(f"The goal cannot be met, so it is dropped. {verdict.reason}")
        task.activity = verdict.reason
        agent.tasks.changed()
        self._count_round(verdict)
        agent.announce(f"Goal, round {self._checks + 1}: {verdict.reason}", "info")
        missing = f"The check says:\n{quoted(verdict.reason)}"
        agent.tell(f"The user's goal is not met yet, so go on:\n{task.description}\n{missing}")
        return True

    def end_turn(self, agent: Agent) -> None:
        if agent is self.main:
            self._rounds = self._idle_rounds = 0

    async def _run(self, agent: Agent, typed: str) -> bool:
        word, task = typed.lower(), self._task
        if word not in ("", "status", "resume", *CLEARING):
            self._refuse_if_barred(typed)
            self._set(typed, "stopped")
            agent.tell(BEGIN.format(typed))
            return True
        if task and word == "resume":
            agent.tell(BEGIN.format(task.description))
            return True
        agent.tell("Piton has answered that /goal command itself.")
        if not task:
            agent.announce("No goal is set. /goal with a condition sets one.", "info")
        elif word in CLEARING:
            await task.stop(True)
        else:
            agent.announce(f"Goal ({self._figures(task)}): {task.description}\n{task.activity}".strip(), "info")
        return False

    def _refuse_if_barred(self, condition: str) -> None:
        if len(condition) > LONGEST_CONDITION:
            raise PitonError(f"A goal has at most {LONGEST_CONDITION:,} characters. Put the detail in a file.")
        if key := next(filter(self.config.settings.managed, ("disableAllHooks", "allowManagedHooksOnly")), None):
            raise PitonError(f"{key} in the managed settings also turns off /goal, which acts as a Stop hook.")

    def _waits_for_work(self) -> bool:
        """Its end starts another turn, and that one is checked."""
        return any(task.is_awaited and task.is_work for task in self.main.tasks.running)

    async def _check(self, task: Task) -> Verdict:
        self.main.emit(CheckingGoal())
        self._checks += 1
        facts = {"goal": task.description, "turns": self._checks, "minutes": _minutes_of(task)}
        try:
            return await evaluate(self.main, facts)
        except LimitReached:
            raise
        except PitonError as error:
            raise PitonError(f"The goal could not be checked ({str(error).rstrip('.')}). {STAYS}") from error

    def _count_round(self, verdict: Verdict) -> None:
        self._rounds += 1
        self._idle_rounds = 0 if self._made_calls() else self._idle_rounds + 1
        if self._idle_rounds >= MOST_IDLE_ROUNDS or self._rounds >= MOST_ROUNDS:
            rounds = f"{self._rounds} rounds" if self._rounds >= MOST_ROUNDS else f"{self._idle_rounds} rounds of talk"
            raise PitonError(f"The goal is not met after {rounds}. {verdict.reason} {STAYS}")

    def _made_calls(self) -> bool:
        """Whether the reply before the answer did."""
        replies = (row for row in reversed(self.main.log.rows) if row["type"] == "assistant")
        next(replies, None)
        return any(block["type"] == "tool_use" for block in blocks_of(next(replies, {})))

    def _figures(self, task: Task) -> str:
        cost = self.main.ledger.cost
        spent = [] if cost is None else [f"${cost - self._cost_before:.2f}"]
        return ", ".join([counted(self._checks, "check"), counted(_minutes_of(task), "minute"), *spent])

    async def _clear(self, by_user: bool) -> None:
        if not by_user:
            raise ToolError("Only the user can clear the goal. If it cannot be met, say why.")
        self._set("", "stopped")
        self.main.tell("The user has cleared the goal.")
        self.main.announce("The goal is cleared.", "info")

    def _set(self, condition: str, ending: TaskStatus) -> None:
        self.main.log.append("system", subtype="goal", goal=condition)
        self._show(condition, ending)

    def _show(self, condition: str, ending: TaskStatus) -> None:
        """`ending` is that of the goal before."""
        tasks = self.main.tasks
        if self._task:
            tasks.finish(self._task, ending)
        self._task, self._cost_before = None, self.main.ledger.cost or 0.0
        self._checks = self._rounds = self._idle_rounds = 0
        if condition:
            self._task = Task("goal", "goal", condition, "main", self._clear, is_awaited=False, outlasts_rewind=True)
            tasks.add(self._task)


def _minutes_of(task: Task) -> int:
    return int(time.monotonic() - task.started) // 60
