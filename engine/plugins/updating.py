"""Keeping up with the marketplaces that the settings mark with `autoUpdate`."""

from __future__ import annotations

import asyncio
import os
import time

from ..config.load import Config
from ..environment import is_on
from .checks import noting
from .installing import renew
from .inventory import Inventory
from .stored import merged_setting
from .subscribing import marketplace_named, update_marketplace

PAUSE_SECONDS = 86_400
STOPPERS = ("DISABLE_AUTOUPDATER", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC")


async def update_by_itself(config: Config) -> list[str]:
    """Each at most once a day. Returns what to tell the user."""
    is_stopped = any(is_on(config.env, name) for name in STOPPERS) and not is_on(config.env, "FORCE_AUTOUPDATE_PLUGINS")
    if is_stopped or config.is_bare or config.is_safe_mode:
        return []
    said: list[str] = []
    for name, (entry, _) in merged_setting(config, "extraKnownMarketplaces").items():
        if entry.get("autoUpdate") is True:
            with noting(said, f"The marketplace {name} was not updated"):
                await _update(config, name, said)
    return said


async def _update(config: Config, market: str, said: list[str]) -> None:
    marketplace = await asyncio.to_thread(marketplace_named, config, market)
    file = marketplace.file if marketplace.is_fetched else None
    if marketplace.is_local or (file and time.time() - os.path.getmtime(file) < PAUSE_SECONDS):
        return
    await update_marketplace(config, market)
    inventory = await asyncio.to_thread(Inventory, config)
    for plugin_id, each in inventory.present.items():
        if each.is_on and plugin_id.endswith(f"@{market}") and plugin_id in inventory.records:
            with noting(said, f"{plugin_id} was not updated"):
                if news := await renew(config, inventory, each):
                    said.append(f"{news} /reload-plugins takes it up.")
