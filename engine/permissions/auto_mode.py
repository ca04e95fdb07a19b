"""Auto mode: a second model call judges what no rule decides. It never sees a tool's result, which may be hostile."""

from __future__ import annotations

import json
import re
from collections.abc import Awaitable, Callable, Iterator
from pathlib import Path

from ..config.load import Config
from ..data import Json, PitonError, without_surrogates
from ..history.fold import blocks_of, text_of
from ..history.targets import is_prompt
from ..model.request import Conversation
from .policy import Decision

DEFAULTS = "$defaults"
HEADINGS = {
    "environment": "The environment",
    "hard_deny": "Hard rules",
    "soft_deny": "Soft rules",
    "allow": "Exceptions to the soft rules",
}
READING_TOOLS = ("Read", "Grep", "Glob")
MOST_IN_A_ROW, MOST_IN_ALL = 3, 20
LONGEST_ACTION = 100_000
LONGEST_EARLIER_CALL = 8_000
VERDICT = re.compile(r"^(?:ALLOW|BLOCK: *(?P<why>\S.*))$", re.MULTILINE)

AskModel = Callable[[Conversation], Awaitable[str]]


def default_rules() -> dict[str, list[str]]:
    return json.loads(Path(__file__).with_name("auto_rules.json").read_bytes())


def rules_in_force(config: Config) -> dict[str, list[str]]:
    """A list that is set replaces the built-in one, unless it holds "$defaults"."""
    rules = {}
    for section, built_in in default_rules().items():
        written = [entry for entry, _ in config.settings.pooled(f"autoMode.{section}")] or [DEFAULTS]
        rules[section] = list(
            dict.fromkeys(rule for entry in written for rule in (built_in if entry == DEFAULTS else [entry]))
        )
    return rules


def instructions(config: Config) -> str:
    rules = rules_in_force(config)
    sections = (f"# {heading}\n\n" + "\n".join(f"- {rule}" for rule in rules[key]) for key, heading in HEADINGS.items())
    return "\n\n".join([Path(__file__).with_name("classifier.md").read_text(encoding="utf-8").strip(), *sections])


class Classifier:
    def __init__(self, config: Config, ask_model: AskModel, memory: Callable[[], str]) -> None:
        self._config, self._ask_model, self._memory = config, ask_model, memory
        self._in_a_row = self._in_all = 0

    def resume(self) -> None:
        """The user has approved a call themselves."""
        self._in_a_row, self._in_all = 0, self._in_all % MOST_IN_ALL

    async def judge(self, rows: list[Json], call: Json, cwd: Path) -> Decision:
        if self._in_a_row >= MOST_IN_A_ROW or self._in_all >= MOST_IN_ALL:
            count = f"{MOST_IN_A_ROW} calls in a row" if self._in_a_row >= MOST_IN_A_ROW else f"{MOST_IN_ALL} calls"
            return Decision("ask", f"auto mode has blocked {count}")
        if len(action := _entry(call, cwd=str(cwd))) > LONGEST_ACTION:
            return Decision("ask", "it is too long for auto mode to check")
        folders = "\n".join(map(str, self._config.working_folders))
        setting = f"# The working directories\n\n{folders}\n\n# The user's instructions\n\n{self._memory() or '(none)'}"
        system, log = _blocks(instructions(self._config), setting), _blocks(*_earlier(rows, call["id"]), action)
        try:
            answer = await self._ask_model(Conversation(system, [], [{"role": "user", "content": log}]))
        except PitonError as error:
            return Decision("ask", f"auto mode's check failed ({str(error).rstrip('.')})")
        verdicts = list(VERDICT.finditer(answer := answer.strip()))
        if len(verdicts) != 1 or verdicts[0].end() != len(answer):
            return Decision("ask", "auto mode's check gave no clear answer")
        if not (why := verdicts[0]["why"]):
            self._in_a_row = 0
            return Decision("allow", "auto mode allows it")
        self._in_a_row, self._in_all = self._in_a_row + 1, self._in_all + 1
        return Decision("deny", f"auto mode blocked it: {why[:300].rstrip('.')}")


def _earlier(rows: list[Json], call_id: str) -> Iterator[str]:
    for row in rows:
        if is_prompt(row):
            yield json.dumps({"user": text_of(blocks_of(row))}, ensure_ascii=False)
        if hint := row.get("classifierContext"):
            yield json.dumps({"hook": hint}, ensure_ascii=False)
        for call in (block for block in blocks_of(row) if block["type"] == "tool_use"):
            if call["id"] == call_id:
                break
            if call["name"] not in READING_TOOLS:
                entry = _entry(call)
                yield entry if len(entry) <= LONGEST_EARLIER_CALL else f"{entry[:LONGEST_EARLIER_CALL]} (cut short)"


def _entry(call: Json, **more: str) -> str:
    # The description is the agent's own account, written to be believed.
    arguments = {name: value for name, value in call["input"].items() if name != "description"}
    return json.dumps({"call": call["name"], "input": arguments, **more}, ensure_ascii=False)


def _blocks(*texts: str) -> list[Json]:
    return [{"type": "text", "text": without_surrogates(f"{text}\n")} for text in texts]
