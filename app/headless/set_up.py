"""--init-only: run the hooks that prepare a folder, and start no conversation."""

from __future__ import annotations

import asyncio

from ...engine.agent_hooks import run_setup
from ...engine.config.load import Config
from ...engine.events import Notice
from .keyless import keyless_session
from .process import stop_on_signals, warn


async def set_up(config: Config) -> int:
    session = keyless_session(config)
    running = asyncio.create_task(run_setup(session.agent))
    signal_status = stop_on_signals(running.cancel)
    try:
        await asyncio.wait([running])
    finally:
        await session.close()
    for event in (*session.warnings(), *session.pending_events()):
        if isinstance(event, Notice):
            warn(event.text)
    if not signal_status():
        running.result()
    return signal_status()
