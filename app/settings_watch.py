"""Taking up the settings files again whenever they change."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path

from ..engine.config.layers import folder_settings_files, managed_settings_files, user_settings_files
from ..engine.config.load import Config
from ..engine.config.watching import changes
from ..engine.hooks.hooks import Hooks
from ..engine.hooks.watcher import SettingsEdits


async def follow_settings(
    config: Config,
    hooks: Hooks | None,
    warn: Callable[[str], None],
    other_files: Callable[[], Iterable[Path]] = tuple,
    changed: Callable[[], None] = lambda: None,
) -> None:
    def files() -> list[Path]:
        paths = config.paths
        own = [*user_settings_files(paths), *folder_settings_files(paths, config.project)]
        return [*own, *managed_settings_files(), *other_files()]

    edits, known = hooks and SettingsEdits(config, hooks), {*config.settings.broken, *config.settings.problems}
    async for _ in changes(files):
        if edits and (why := await edits.objection()):
            warn(why)
            continue
        stored = config.reload_settings()
        for problem in (*stored.broken, *stored.problems):
            if problem not in known:
                warn(problem + " The last good settings stay." * (problem in stored.broken))
        known = {*stored.broken, *stored.problems}
        changed()
        if hooks:
            hooks.configured()  # which names a new entry's faults
