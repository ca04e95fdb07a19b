"""--json-schema: the agent's answer is the input of a tool, which is checked against the schema."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

from pydantic import ConfigDict

from ..agent import Agent
from ..context.system_prompt import note
from ..data import Json, ToolView
from ..environment import number
from ..extension import Extension
from ..limits import LimitReached
from ..tools.base import FreeTool, Tool, ToolContext, ToolError, ToolInput, ToolResult

ATTEMPTS, NAMED_FAULTS, LONGEST_FAULT = 5, 10, 300


class Value(ToolInput):
    model_config = ConfigDict(extra="allow")


class AnswerTool(FreeTool[Value]):
    name = "StructuredOutput"
    description = "Give your final answer, which a program reads. Call it once, when the work is done."
    input_model = Value

    def __init__(self, agent: Agent, schema: Json) -> None:
        from ..config.output_schema import validator_of  # few runs need its library

        self._agent, self._validator, self.schema = agent, validator_of(schema), {"type": "object"} | schema
        self.misses = 0

    async def run(self, args: Value, context: ToolContext) -> ToolResult:
        value = args.model_dump()
        if faults := list(islice(self._validator.iter_errors(value), NAMED_FAULTS)):
            self.misses += 1
            named = "\n".join(f"{fault.json_path}: {fault.message[-LONGEST_FAULT:]}" for fault in faults)
            raise ToolError(f"That does not fit the schema. Mend it and call again.\n{named}")
        self._agent.final_output = value
        return ToolResult("Your answer was taken.", value, ToolView(body=json.dumps(value, ensure_ascii=False)))


class StructuredOutput(Extension):
    def __init__(self, main: Agent) -> None:
        super().__init__(main)
        schema = self.config.flags.output_schema
        self._tool = None if schema is None else AnswerTool(main, schema)

    def tools(self, agent: Agent) -> Iterable[Tool]:
        return (self._tool,) if self._tool and agent is self.main else ()

    async def before_request(self, agent: Agent, touched: Sequence[Path]) -> None:
        attempts = max(number(self.config.env, "MAX_STRUCTURED_OUTPUT_RETRIES", ATTEMPTS), 1)
        if self._tool and agent is self.main and self._tool.misses >= attempts:
            why = f"The model gave no answer that fits the schema in {attempts} attempts."
            raise LimitReached("structured_output_retry_exhausted", why)

    async def wants_more(self, agent: Agent, answer: str) -> bool:
        if not self._tool or agent is not self.main or agent.final_output is not None:
            return False
        if any(task.is_awaited for task in agent.tasks.running):  # their news starts the turn that answers
            return False
        self._tool.misses += 1
        agent.log.add_text(note(f"Your answer counts only as a call to {AnswerTool.name}. Call it now."), meta=True)
        return True

    def end_turn(self, agent: Agent) -> None:
        if self._tool and agent is self.main:
            self._tool.misses = 0
