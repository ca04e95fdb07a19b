"""/sandbox"""

from __future__ import annotations

import asyncio

from ...engine.session import Session
from ...widgets.dialogs.dialog import fact, paragraph
from ..commands.permissions import SANDBOX_LABELS, switch_sandbox
from .picking import Option, Picker


async def sandbox_panel(session: Session) -> Picker:
    sandbox = session.gate.sandbox
    current = "off" if not sandbox.enabled else "on" if sandbox.auto_allows else "ask"
    problem, rows = await sandbox.problem(), await asyncio.to_thread(sandbox.describe)
    preview = [paragraph((f"It cannot start here. {problem}", "error"), gap=False)] * bool(problem)
    preview += [fact(*row) for row in rows]
    options = [
        Option([(what, "")], [("now" * (name == current), "inactive")], name) for name, what in SANDBOX_LABELS.items()
    ]
    actions = {"select:accept": lambda name: switch_sandbox(session, name)}
    return Picker("Sandbox", lambda: options, actions, [("select:accept", "choose")], selected=current, preview=preview)
