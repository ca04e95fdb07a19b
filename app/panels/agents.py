"""/agents"""

from __future__ import annotations

from pathlib import Path

from ...engine.extensions.subagents.extension import Subagents
from ...engine.extensions.subagents.kinds import BUILT_IN, Kind
from ...engine.session import Session
from ...widgets.dialogs.dialog import paragraph
from ...widgets.lines import Span, joined
from ...widgets.work_list import AGENT_COLOURS
from ..controllers.picking import Option, Picker, Picking, Stay
from ..controllers.stage import Stage

HOW_TO_ADD = "To add one, put a Markdown file with a name and a description in .claude/agents, or ask Piton to."


async def open_panel(stage: Stage, session: Session, picking: Picking, argument: str) -> None:
    catalogue, short = await session.agent.extension(Subagents).catalogue(), session.config.short_name
    options = [
        Option(
            [
                (f"{kind.name:18} ", AGENT_COLOURS.get(kind.colour, "")),
                (" ".join(kind.description.split()), "inactive"),
            ],
            joined([(kind.model, "inactive"), (kind.scope, "inactive")]),
            kind,
            about=_about(kind, short(kind.path) if kind.path else ""),
        )
        for kind in catalogue.kinds.values()
    ]
    options += (
        Option(
            [("unused ", "warning"), (short(path), "")],
            [(why, "warning")],
            path,
            about=[(f"It is not used: {why}.", "")],
        )
        for path, why in catalogue.passed_over.items()
    )
    options.sort(key=lambda option: isinstance(option.value, Kind) and option.value.scope == BUILT_IN)
    problems = [paragraph((problem, "warning"), gap=False) for problem in catalogue.problems]

    def edit(entry: Kind | Path | None) -> Stay | None:
        if not (path := entry.path if isinstance(entry, Kind) else entry):
            return Stay((f"It has no file. {HOW_TO_ADD}", "warning"))
        return stage.run(stage.edit(path, 1))

    actions, hints = {"select:accept": edit}, [("select:accept", "edit")]
    picker = Picker("Agents", lambda: options, actions, hints, searchable=True, preview=problems, is_preview_short=True)
    picking.open(picker)


def _about(kind: Kind, file: str) -> list[Span]:
    facts = {
        "File": file,
        "Tools": "all" if kind.tools is None else ", ".join(kind.tools) or "none",
        "Not": ", ".join(kind.disallowed_tools),
        "Skills": ", ".join(kind.skills),
        "Mode": kind.mode,
        "": " ".join(kind.description.split()),
    }
    lines = [[(name and f"{name}: ", "inactive"), (text, ""), ("\n", "")] for name, text in facts.items() if text]
    return [span for line in lines for span in line][:-1]
