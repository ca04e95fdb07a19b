"""CwdChanged, FileChanged and ConfigChange."""

from __future__ import annotations

import asyncio
from pathlib import Path

from ..config.layers import folder_settings_files, managed_settings_files, user_settings_files
from ..config.load import Config
from ..config.watching import changes, file_state
from .hooks import Hooks

POLICY = "policy_settings"


class Watcher:
    def __init__(self, config: Config, hooks: Hooks) -> None:
        self._hooks, self._folder = hooks, config.project.cwd
        self._asked_for: list[Path] = []
        self._states: dict[Path, object] = {}
        self._watching: asyncio.Task[object] | None = None
        hooks.runner.watch = self._watch_too

    async def follow_folder(self, folder: str) -> None:
        if (old := str(self._folder)) != folder:
            self._folder = Path(folder)
            if self._hooks.has("CwdChanged"):
                self._hooks.runner.env_file.forget("FileChanged")
                await self._hooks.fire("CwdChanged", old_cwd=old, new_cwd=folder)

    def follow(self) -> None:
        """Watch the files that the hooks name now."""
        matchers = [hook.matcher for hook in self._hooks.all if hook.event == "FileChanged"]
        named = [
            self._folder / name for matcher in matchers for name in matcher.split("|") if name and "\0" not in name
        ]
        if (paths := {*named, *self._asked_for} if matchers else set[Path]()) != self._states.keys():
            self._states = {path: self._states.get(path) or file_state(path) for path in paths}
            if self._watching:
                self._watching.cancel()
            self._watching = self._hooks.runner.spawn(self._watch()) if self._states else None

    def _watch_too(self, paths: list[Path]) -> None:
        self._asked_for = [path for path in paths if path.is_absolute() and path.name]
        self.follow()

    async def _watch(self) -> None:
        async for _ in changes(lambda: list(self._states)):
            for path, before in list(self._states.items()):
                if (now := file_state(path)) != before:
                    self._states[path] = now
                    event = "unlink" if now is None else "add" if before is None else "change"
                    self._hooks.announce("FileChanged", file_path=str(path), event=event)


class SettingsEdits:
    def __init__(self, config: Config, hooks: Hooks) -> None:
        self._config, self._hooks = config, hooks
        self._sources = dict.fromkeys(user_settings_files(config.paths), "user_settings")
        for path in folder_settings_files(config.paths, config.project):
            self._sources[path] = "local_settings" if ".local" in path.suffixes else "project_settings"
        self._sources |= dict.fromkeys(managed_settings_files(), POLICY)
        self._accepted = {path: file_state(path) for path in self._sources}

    async def objection(self) -> str | None:
        """Why the files must not be taken up as they are now. A refused one is put to the hooks again each time."""
        for path, source in self._sources.items():
            if (now := file_state(path)) != self._accepted[path]:
                why = (await self._hooks.fire("ConfigChange", source=source, file_path=str(path))).blocked
                if why and source != POLICY:
                    return f"A ConfigChange hook held the change to {self._config.short_name(path)} back: {why}"
                self._accepted[path] = now
        return None
