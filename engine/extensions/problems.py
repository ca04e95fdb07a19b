"""How an extension's problems reach the user and the model."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from ..agent import Agent
from ..data import PitonError
from ..events import Notice
from ..tools.base import ToolError


class WarnOnce:
    """For problems that are found again at each request."""

    def __init__(self, agent: Agent, lead: str = "") -> None:
        self._agent, self._lead = agent, lead
        self._said: set[str] = set()

    def __call__(self, *problems: str) -> None:
        for problem in problems:
            if problem not in self._said:
                self._said.add(problem)
                self._agent.emit(Notice(self._lead + problem, "warning"))


@contextmanager
def as_tool_error() -> Iterator[None]:
    try:
        yield
    except PitonError as error:
        raise ToolError(str(error)) from error
