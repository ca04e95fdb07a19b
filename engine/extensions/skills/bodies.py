"""Skills' bodies in the conversation: each is logged once, and again after a summary has replaced it."""

from __future__ import annotations

from ...agent import Agent
from ...compaction import ASSUMED_WINDOW
from ...context.system_prompt import note
from ...data import Json
from ...history.fold import blocks_of, is_summary, text_of
from ...history.sent import live_rows
from ...history.size import BYTES_PER_TOKEN
from .rendering import Rendered

MOST_TOKENS_EACH, MOST_TOKENS = 5_000, 25_000
KEPT = "These skills were loaded before the summary. Keep to them where they still apply, but do not start them over."
CUT = "\n[The rest is left out. Load the skill again if you need it.]"


def log_body(agent: Agent, rendered: Rendered) -> None:
    skill = rendered.skill
    where = f" Its files are in {skill.folder}." if skill.folder and skill.scope != "bundled" else ""
    text = f"{note(f'These are the instructions of /{skill.name}.{where}')}\n{rendered.text}"
    if _latest(live_rows(agent.log.rows)).get(skill.name) == text:
        agent.log.add_text(note(f"Follow /{skill.name} again. Its instructions are above, unchanged."), meta=True)
    else:
        agent.log.add_text(text, meta=True, skill=skill.name)


def bring_back(agent: Agent) -> None:
    """Once after each compaction."""
    rows = agent.log.rows
    last = next((row for row in reversed(rows) if is_summary(row) or "skillsKept" in row), None)
    if not last or "skillsKept" in last:
        return
    window, live, kept = agent.models.model.context or ASSUMED_WINDOW, _latest(live_rows(rows)), {}
    room, most = min(MOST_TOKENS, window // 8) * BYTES_PER_TOKEN, MOST_TOKENS_EACH * BYTES_PER_TOKEN
    for name, whole in _latest(rows).items():
        text = whole if len(whole) <= most else whole[: most - len(CUT)] + CUT
        if name not in live and len(text) <= room:
            kept[name], room = text, room - len(text)
    if kept:
        agent.log.add_text("\n\n".join([note(KEPT), *kept.values()]), meta=True, skillsKept=list(kept))


def _latest(rows: list[Json]) -> dict[str, str]:
    """Each skill's last body, the newest first."""
    bodies: dict[str, str] = {}
    for row in reversed(rows):
        if "skill" in row:
            bodies.setdefault(row["skill"], text_of(blocks_of(row)))
    return bodies
