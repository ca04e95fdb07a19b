"""/doctor"""

from __future__ import annotations

import asyncio

from ...engine.session import Session
from ..checkup import MARKS, Finding, check_connection, check_files, check_sandbox, summary
from .picking import STAY, Option, Picker, Picking
from .stage import Stage

COLOURS = {"sound": "success", "remark": "warning", "fault": "error"}
WAITING = Finding("remark", "Asking the server…")


def open_doctor(stage: Stage, session: Session, picking: Picking) -> None:
    """The files are shown at once, and what the server says when it comes. Below the list is the row in full."""
    report = {"Model": [WAITING]}

    def options() -> list[Option]:
        return [
            Option(
                [(f"{MARKS[verdict]} ", COLOURS[verdict]), (text, "")],
                [(heading, "inactive")],
                text,
                about=[(text, "")],
            )
            for heading, findings in report.items()
            for verdict, text in findings
        ]

    async def check() -> None:
        report.update(await asyncio.to_thread(check_files, session.config))
        actions = {"select:accept": lambda _: STAY}
        picking.open(Picker("Doctor", options, actions, [], title=title, is_preview_short=True))
        stage.run(try_out(), holds_keys=False)

    async def try_out() -> None:
        report.update(await check_sandbox(session.gate.sandbox), Model=await check_connection(session.config))

    def title() -> str:
        return "" if WAITING in report["Model"] else summary(report)

    stage.run(check())
