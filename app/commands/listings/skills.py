"""/skills and /reload-skills"""

from __future__ import annotations

from ....engine.data import counted
from ....engine.extensions.skills.extension import Skills
from ....engine.extensions.skills.listing import overrides, visibility
from ....engine.extensions.skills.skill import Skill
from ....engine.session import Session
from ..table import BY_NAME


async def as_text(session: Session, argument: str) -> str:
    catalogue = session.agent.extension(Skills).catalogue
    await catalogue.refresh()
    if argument == "reload":
        return f"{counted(len(catalogue.skills), 'skill')} loaded."
    chosen = overrides(session.config)
    lines = [
        f"/{skill.name} ({visibility(skill, chosen)}, {skill_facts(skill)}): {' '.join(skill.description.split())}"
        for skill in catalogue.skills
    ]
    return "\n".join([*lines, *catalogue.problems]) or "There are no skills."


def skill_facts(skill: Skill) -> str:
    remarks = {
        "manual": not skill.is_for_model,
        "model only": not skill.is_for_user,
        "not trusted": not skill.is_trusted,
        "name taken": all(name.lower() in BY_NAME for name in skill.names),
    }
    return ", ".join([skill.source, *(remark for remark, holds in remarks.items() if holds)])
