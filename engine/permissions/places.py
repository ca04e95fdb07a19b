"""What the rules and the working directories say about one path, for file tools and commands alike."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Literal

from ..config.load import Config
from .path_rules import is_within
from .protected import ProtectedPaths, has_protected_name
from .rulebook import SESSION, PathRules, Rulebook
from .rules import Rule

Restricts = Literal["deny", "ask"]
OWN_KEY = "it holds Piton's own key"


class Places:
    """Each method takes a path's spellings, of which the last is the real one."""

    def __init__(
        self,
        config: Config,
        book: Rulebook,
        protected: ProtectedPaths,
        scratch: Path | None,
        plan_file: Path | None,
        memory: Path | None,
        inherited_scratch: list[Path],
    ) -> None:
        self._book, self._protected = book, protected
        keys = (config.paths.credentials, config.paths.plugin_secrets, config.paths.piton_home / "mcp-auth")
        self.keys = list(map(os.path.realpath, keys))
        """The files and folders that hold Piton's secrets."""
        self.blocks_outside_reads: bool = config.settings.get("permissions.blockReadsOutsideWorkingDirectories")
        self._scratch = scratch and os.path.realpath(scratch)
        self._inherited_scratch = list(map(os.path.realpath, inherited_scratch))
        self._memory = memory and os.path.realpath(memory)
        # Not through a link of its own, which could lead anywhere.
        self._plan_file = plan_file and os.path.join(os.path.realpath(plan_file.parent), plan_file.name)

    def guards(self, verdict: Restricts, kind: str, tool: str | None = None) -> list[PathRules]:
        own = self._book.governing(verdict, tool or ("Read" if kind == "read" else "Edit"), kind).paths
        if kind == "write" and verdict == "deny":  # an edit shows what the file holds
            return [own, self._book.governing("deny", "Read", "read").paths]
        return [own]

    def restriction(self, verdict: Restricts, kind: str, names: list[str], tool: str | None = None) -> Rule | None:
        return next(filter(None, (rules.first(names) for rules in self.guards(verdict, kind, tool))), None)

    def holds_key(self, names: list[str]) -> bool:
        return any(is_within(names[-1].lower(), key.lower()) for key in self.keys)

    def is_inside(self, names: list[str]) -> bool:
        return any(is_within(names[-1], folder) for folder in self._book.folders)

    def is_plan(self, names: list[str]) -> bool:
        return names[-1] == self._plan_file

    def is_memory(self, names: list[str]) -> bool:
        """Whether it is in the folder of auto memory."""
        folder, real = self._memory, names[-1]
        return folder is not None and is_within(real, folder) and not has_protected_name(real[len(folder) :])

    def is_open(self, names: list[str]) -> bool:
        """Whether it can be read without any rule."""
        if any(is_within(names[-1], folder) for folder in self._inherited_scratch):
            return True
        return self.is_inside(names) or self.is_plan(names) or self._is_scratch(names) or self.is_memory(names)

    def is_protected(self, names: list[str]) -> bool:
        if not any(map(self._protected.covers, names)) or self._is_scratch(names):
            return False
        # Only the user's answer in this session opens `.claude`, never a settings file.
        rules = self._book.governing("allow", "Edit", "write").paths.matching(names[-1])
        return not (self.grantable_folder(names) and any(rule.source.name == SESSION for rule in rules))

    def grantable_folder(self, names: list[str]) -> str | None:
        folders = [self._protected.grantable_folder(name) for name in names]
        return folders[-1] if all(folders) else None

    def read_rule(self, names: list[str], tool: str = "Read") -> Rule | None:
        return self._allowing(names, tool, "read") or self.write_rule(names)

    def write_rule(self, names: list[str], tool: str = "Edit") -> Rule | None:
        return self._allowing(names, tool, "write")

    def _allowing(self, names: list[str], tool: str, kind: str) -> Rule | None:
        governing = self._book.governing("allow", tool, kind)
        if governing.bare:
            return governing.bare
        *asked, real = [governing.paths.matching(name) for name in names]
        # The user grants a place by its real name, so that one need not match the links too.
        return next((rule for rule in real if all(asked) or rule.source.name == SESSION), None)

    def _is_scratch(self, names: list[str]) -> bool:
        return bool(self._scratch) and is_within(names[-1], self._scratch or "")
