"""A command that the user runs with `!`. It needs no approval, and what it changes counts as their own edit."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from .agent import Agent
from .context.system_prompt import note
from .data import USER_SHELL, ToolView
from .events import FilesChanged, Outcome, ToolCalled, ToolFinished, ToolOutput, ToolStarted

if TYPE_CHECKING:
    from .tools.base import ToolContext

# The user is there to interrupt it.
NO_TIMEOUT = {"BASH_DEFAULT_TIMEOUT_MS": str(7 * 24 * 3600 * 1000)}
KEPT_CHARACTERS = 4000


class UserCommand:
    def __init__(self, agent: Agent, line: str) -> None:
        """`line` is as typed, with its `!`."""
        self._agent, self._command, self._tail = agent, line[1:].strip(), ""
        self._finished = False
        agent.log.add_text(line, shell=True, **agent.recorder.mark())
        self._id = agent.log.rows[-1]["uuid"]
        agent.emit(ToolCalled(self._id, USER_SHELL, {"command": self._command}))

    async def run(self) -> None:
        context = (await self._agent.ready()).context
        from .tools.base import ToolError
        from .tools.bash import Bash, BashInput

        self._agent.emit(ToolStarted(self._id))
        context = replace(context, env={**context.env, **NO_TIMEOUT}, report_output=self._report)
        bash = Bash(self._agent, wakes=bool(self._agent.config.settings.get("respondToBashCommands")))
        try:
            result = await bash.run(BashInput.model_validate({"command": self._command}), context)
        except ToolError as error:
            self._finish("failed", ToolView("failed", str(error)), str(error))
        else:
            self._finish("failed" if result.is_error else "done", result.view, str(result.content), context)

    def interrupt(self) -> bool:
        """Returns whether it had not finished."""
        if was_open := not self._finished:
            self._finish("interrupted", ToolView("interrupted", self._tail), f"{self._tail}\n(They interrupted it.)")
        return was_open

    def _report(self, text: str) -> None:
        self._tail = (self._tail + text)[-KEPT_CHARACTERS:]
        self._agent.emit(ToolOutput(self._id, text))

    def _finish(self, outcome: Outcome, view: ToolView, output: str, context: ToolContext | None = None) -> None:
        self._finished = True
        told = f"{note('The user ran that command themselves, in your shell. Its output follows.')}\n{output}"
        result = {"id": self._id, "outcome": outcome, "view": view.to_json()}
        self._agent.log.add_text(told, meta=True, shellResult=result, shellCwd=context and str(context.shell.cwd))
        self._agent.emit(ToolFinished(self._id, outcome, view))
        self._agent.emit(FilesChanged())
