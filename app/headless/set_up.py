"""--init-only: run the hooks that prepare a folder, and start no conversation."""

from __future__ import annotations

import asyncio
import sys

from ...engine.agent_hooks import run_setup
from ...engine.config.load import Config
from ...engine.events import Notice
from ...engine.session import Session
from ..launch import on_signals, say


async def set_up(config: Config) -> int:
    session, signals = Session(config, attended=False), []
    running = asyncio.create_task(run_setup(session.agent))

    def stop(number: int) -> None:
        signals.append(number)
        running.cancel()

    on_signals(stop)
    try:
        await asyncio.wait([running])
    finally:
        await session.close()
    for event in (*session.warnings(), *session.pending_events()):
        if isinstance(event, Notice):
            say(f"piton: {event.text}", sys.stderr)
    if signals:
        return 128 + signals[0]
    running.result()
    return 0
