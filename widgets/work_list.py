"""The rows under the working line: the goal, scheduled prompts, running subagents, and the agent's task list."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from .lines import Line, fit, joined
from .panel import Panel

MOST_AGENTS, MOST_TODOS = 4, 8
KIND_MARKS = {"agent": "◇ ", "goal": "◎ ", "schedule": "↻ "}
# The nearest tokens, so that every theme has them.
AGENT_COLOURS = {
    "red": "error",
    "blue": "suggestion",
    "green": "success",
    "yellow": "warning",
    "purple": "autoAccept",
    "orange": "fastMode",
    "pink": "bashBorder",
    "cyan": "planMode",
}
TODO_LOOKS = {
    "pending": (("○ ", "inactive"), ""),
    "in_progress": (("◐ ", "claude"), "bold"),
    "completed": (("✓ ", "success"), "inactive"),
}


class AgentRow(NamedTuple):
    name: str
    description: str
    activity: str
    kind: str = "agent"
    colour: str = ""
    written: Line | None = None
    """By the user's command, in place of the rest."""


class TodoRow(NamedTuple):
    subject: str
    status: str
    is_blocked: bool


class WorkList(Panel):
    agents: Sequence[AgentRow] = ()
    todos: Sequence[TodoRow] = ()
    covered = False

    def lines(self, width: int) -> list[Line]:
        if self.covered:
            return []
        room = max(2, self.app.size.height // 5)
        rows = [*self._agent_rows(min(room, MOST_AGENTS), width), *self._todo_rows(min(room + 1, MOST_TODOS))]
        return [fit([("  ", ""), *row], width) for row in rows]

    def _agent_rows(self, room: int, width: int) -> list[Line]:
        shown = self.agents if len(self.agents) <= room else self.agents[: room - 1]
        rows = [_agent_row(row, width) for row in shown]
        hidden = len(self.agents) - len(shown)
        return rows + [[(f"… {hidden} more in /tasks", "inactive")]] * bool(hidden)

    def _todo_rows(self, room: int) -> list[Line]:
        todos = self.todos
        if len(todos) <= room:
            return list(map(_todo_row, todos))
        done = sum(todo.status == "completed" for todo in todos)
        order = ("in_progress", "pending", "completed")
        shown = sorted(sorted(range(len(todos)), key=lambda at: order.index(todos[at].status))[: room - 1])
        return [*(_todo_row(todos[at]) for at in shown), [(f"… {done} of {len(todos)} done", "inactive")]]


def _agent_row(row: AgentRow, width: int) -> Line:
    """A long description leaves room for what is happening now."""
    room = max(width * 2 // 5, width - len(row.name + row.activity) - 10)
    description = "".join(text for text, _ in fit([(" ".join(row.description.split()), "")], room))
    tint = AGENT_COLOURS.get(row.colour, "")
    parts = [(row.name, f"bold {tint}".strip()), (description, ""), (row.activity, "inactive")]
    return [(KIND_MARKS[row.kind], tint or "claude"), *(row.written or joined(parts))]


def _todo_row(todo: TodoRow) -> Line:
    mark, style = TODO_LOOKS[todo.status]
    return [mark, *joined([(todo.subject, style), ("blocked" * todo.is_blocked, "inactive")])]
