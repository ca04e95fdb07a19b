"""The sandbox's settings, with the limits on which layer may say what."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from ..config.settings import Settings, Source
from ..config.settings_table import SETTINGS

CREDENTIAL_FIELDS = {"credentials.files": "path", "credentials.envVars": "name"}


class Options:
    """Keys go by their names below `sandbox.`."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    def get(self, key: str) -> Any:
        layers = self.layers(key)
        return layers[-1][0] if layers else SETTINGS[f"sandbox.{key}"].default

    def layers(self, key: str) -> list[tuple[Any, Source]]:
        return self._counted(f"sandbox.{key}")

    def entries(self, key: str) -> list[tuple[Any, Source]]:
        return [(entry, source) for entries, source in self.layers(key) for entry in entries]

    def managed(self, key: str) -> Any:
        """The value of a key that counts in managed settings only."""
        return self._settings.managed(f"sandbox.{key}")

    def rules(self, verdict: str, tool: str) -> Iterator[tuple[str, Source]]:
        """The specifiers of one tool's permission rules."""
        managed_only = self._settings.managed("allowManagedPermissionRulesOnly")
        for rules, source in self._counted(f"permissions.{verdict}"):
            for rule in rules if source.scope == "managed" or not managed_only else ():
                match = re.fullmatch(rf"\s*{tool}\s*\(\s*(\S.*?)\s*\)\s*", rule, re.IGNORECASE)
                if match and match[1] != "*":  # that is the bare name, which speaks of the tool alone
                    yield match[1], source

    def credentials(self, key: str) -> list[tuple[str, Source]]:
        """What to hide. Any mode hides: an entry was not written in order to leave a secret open."""
        named = ((entry.get(CREDENTIAL_FIELDS[key]), source) for entry, source in self.entries(key))
        return [(name, source) for name, source in named if name and isinstance(name, str)]

    def credential_notices(self) -> Iterator[str]:
        for key, field in CREDENTIAL_FIELDS.items():
            for entry, source in self.entries(key):
                if not (name := entry.get(field)) or not isinstance(name, str):
                    yield f"{source.name}: an entry of sandbox.{key} has no {field}, so it is ignored."
                elif str(entry.get("mode")).lower() == "mask":
                    yield f"{source.name}: Piton cannot mask {name}, so the sandbox hides it instead."

    def _counted(self, key: str) -> list[tuple[Any, Source]]:
        """Where managed settings or --settings close the escape hatch, a repository may only tighten."""
        hatch = self._settings.layers("sandbox.allowUnsandboxedCommands")
        locked = any(not value and source.scope in ("flag", "managed") for value, source in hatch[-1:])
        setting = SETTINGS[key]
        return [
            (value, source)
            for value, source in self._settings.layers(key)
            if not locked or source.scope != "folder" or setting.untrusted or value is setting.strict
        ]
