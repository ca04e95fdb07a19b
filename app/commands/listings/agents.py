"""/agents"""

from __future__ import annotations

from ....engine.extensions.subagents.extension import Subagents
from ....engine.session import Session


async def as_text(session: Session, _: str) -> str:
    catalogue = await session.agent.extension(Subagents).catalogue()
    lines = [
        f"{kind.name} ({', '.join(filter(None, [kind.scope, kind.model]))}): {' '.join(kind.description.split())}"
        for kind in catalogue.kinds.values()
    ]
    lines += (f"{session.config.short_name(path)} is not used: {why}." for path, why in catalogue.passed_over.items())
    return "\n".join([*lines, *catalogue.problems])
