"""What follows /loop, and what the model is told in each round."""

from __future__ import annotations

import re
from pathlib import Path

from ...agent import Agent
from ...context.memory_files import Memory, Scope
from ...data import PitonError
from ...events import Notice
from ..skills.catalogue import named
from ..skills.extension import Skills
from .jobs import UNITS

SHORTEST_SECONDS = 60
INTERVAL = r"(\d{1,9}(?:\.\d{1,3})?) ?(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?)"
LEADING = re.compile(rf"(?:every )?{INTERVAL}(?:\s+|$)", re.IGNORECASE)
TRAILING = re.compile(rf"(?<!\S)every {INTERVAL}\.?$", re.IGNORECASE)
COMMAND = re.compile(r"/([a-z][\w:-]*)(?!\S)")


def split_interval(typed: str) -> tuple[int, str]:
    """The seconds, or 0 if none are given, and the prompt."""
    if not (found := LEADING.match(typed) or TRAILING.search(typed)):
        return 0, typed
    seconds = round(float(found[1]) * UNITS[found[2][0].lower()])
    return max(seconds, SHORTEST_SECONDS), (typed[: found.start()] + typed[found.end() :]).strip()


def check_command(agent: Agent, prompt: str) -> None:
    """A round is no prompt of the user's, so it can run only what the model may."""
    if (command := COMMAND.match(prompt)) and not named(agent.extension(Skills).catalogue.for_model(), command[1]):
        raise PitonError(f"/{command[1]} cannot be scheduled: it is no skill that the agent may load by itself.")


def instructions(agent: Agent, prompt: str) -> str:
    if command := COMMAND.match(prompt):
        return f"Load the skill {command[1]} anew and follow it. Its arguments: {prompt[command.end() :].strip()}"
    return prompt or _users_default(agent) or Path(__file__).with_name("upkeep.md").read_text(encoding="utf-8").strip()


def _users_default(agent: Agent) -> str:
    """Read for each round, and as warily as a CLAUDE.md."""
    config, memory = agent.config, Memory(agent.config, agent.policy)
    folders: dict[Scope, Path] = {"project": config.project.cwd / ".claude"} if config.trusted else {}
    folders["user"] = config.paths.claude_dir
    for scope, folder in folders.items():
        if not (memory.files or config.is_safe_mode or config.is_bare):
            memory.add(folder / "loop.md", scope)
    for problem in memory.problems:
        agent.emit(Notice(problem, "warning"))
    return "\n\n".join(file.text for file in memory.files)
