"""The list of skills that the model chooses from. It starts in the Skill tool's description, and notes amend it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from ...agent import Agent
from ...compaction import ASSUMED_WINDOW
from ...config.load import Config
from ...context.system_prompt import note
from ...data import Json, defused
from ...environment import number
from ...history.fold import is_prefix
from .skill import Skill

VISIBILITIES = ("on", "name-only", "user-invocable-only", "off")
CHARACTERS_PER_TOKEN = 4
LINE = re.compile(r"^- (\S+?)(?:: (.*))?$", re.MULTILINE)


def overrides(config: Config) -> dict[str, str]:
    return {name.lower(): value.lower() for (name, value), _ in config.settings.pooled("skillOverrides")}


def visibility(skill: Skill, chosen: Mapping[str, str]) -> str:
    found = (chosen.get(name.lower()) for name in skill.names)
    return next((value for value in found if value in VISIBILITIES), "on")


def listing(agent: Agent, skills: Iterable[Skill], uses: Mapping[str, int]) -> dict[str, str]:
    """Descriptions by name. Past the budget, the least used have none."""
    config, chosen = agent.config, overrides(agent.config)
    tokens = (agent.models.model.context or ASSUMED_WINDOW) * config.settings.get("skillListingBudgetFraction")
    room = number(config.env, "SLASH_COMMAND_TOOL_CHAR_BUDGET") or tokens * CHARACTERS_PER_TOKEN
    skills = list(skills)
    described = {skill.name: "" for skill in skills}
    room -= len(as_lines(described))
    for skill in sorted(skills, key=lambda skill: -uses.get(skill.name, 0)):
        words = " ".join([skill.description, *skill.document.text("when_to_use").split()])
        text = defused(words[: config.settings.get("skillListingMaxDescChars")].strip())
        if visibility(skill, chosen) == "on" and len(text) + 2 <= room:
            described[skill.name], room = text, room - len(text) - 2
    return described


def as_lines(described: Mapping[str, str]) -> str:
    return "\n".join(f"- {name}: {text}" if text else f"- {name}" for name, text in described.items())


def files_used(rows: list[Json]) -> list[Path]:
    """Those that were mentioned, or that have brought skills into the list."""
    names = (name for row in rows for name in row.get("skillsFor") or [row.get("attached")])
    return [Path(name) for name in dict.fromkeys(names) if name]


def tell_changes(agent: Agent, described: Mapping[str, str], touched: Sequence[Path]) -> None:
    if (told := _told(agent.log.rows)) is None:
        return
    new = {name: text for name, text in described.items() if name not in told or text not in ("", told[name])}
    gone = [name for name in told if name not in described]
    parts = [f"These skills are new or have changed:\n{as_lines(new)}"] * bool(new)
    parts += [f"These skills are no longer available: {', '.join(gone)}."] * bool(gone)
    if parts:
        changes, files = new | dict.fromkeys(gone), list(map(str, touched)) or None
        agent.log.add_text(note("\n".join(parts)), meta=True, skillListing=changes, skillsFor=files)


def _told(rows: list[Json]) -> dict[str, str] | None:
    """None if the model has no Skill tool."""
    told: Json | None = None
    for row in rows:
        if is_prefix(row):
            tool = next((tool for tool in row["tools"] if tool["name"] == "Skill"), None)
            told = tool and dict(LINE.findall(tool["description"]))
        elif told is not None:
            told |= row.get("skillListing", {})
    return told and {name: text for name, text in told.items() if text is not None}
