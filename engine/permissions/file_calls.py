"""Decide a file tool's call."""

from __future__ import annotations

import errno
import os
from pathlib import Path

from ..config.load import Config
from .decision import Decision, Grant
from .main_checkout import trespass
from .modes import BYPASS, MODES
from .path_rules import escaped, spellings
from .places import OWN_KEY, Places

OUTSIDE = "it is outside the working directory"


class FileCall:
    def __init__(self, tool: str, kind: str, target: str, places: Places, mode: str, config: Config) -> None:
        self._tool, self._kind, self._target = tool, kind, target
        self._places, self._mode, self._config = places, mode, config
        self._names = spellings(target)
        self.is_for_plan = places.is_plan(self._names)

    def refusal(self) -> str | None:
        places, names = self._places, self._names
        if places.holds_key(names):
            return OWN_KEY
        if rule := places.restriction("deny", self._kind, names, self._tool):
            return f"{rule} covers it"
        if _loops(self._target):
            return "its links lead in a circle"
        is_own = self.is_for_plan or places.is_memory(names)
        if self._kind == "write" and not is_own and (where := trespass(self._config, self._target)):
            return f"it is {where}"
        if self._kind == "read" and places.blocks_outside_reads and not places.is_open(names):
            return f"{OUTSIDE}, and permissions.blockReadsOutsideWorkingDirectories is set"
        if self._kind == "write" and self._mode == "plan" and not self.is_for_plan:
            return "plan mode changes no file but the plan until the user has approved it"
        return None

    def decide(self) -> Decision:
        """For a call that nothing refuses."""
        if rule := self._places.restriction("ask", self._kind, self._names, self._tool):
            return Decision("ask", f"{rule} covers it")
        if self._mode == BYPASS:
            return Decision("allow", f"the mode is {MODES[BYPASS]}")
        if self._places.is_memory(self._names) and (self._kind == "read" or self._names[-1].endswith(".md")):
            return Decision("allow", "it is the agent's memory")
        return self._read() if self._kind == "read" else self._write()

    def _read(self) -> Decision:
        if self._places.is_open(self._names):
            whose = "in the working directory" if self._places.is_inside(self._names) else "this session's own output"
            return Decision("allow", f"it is {whose}")
        if rule := self._places.read_rule(self._names, self._tool):
            return Decision("allow", f"{rule} covers it")
        real = self._names[-1]
        return self._left(OUTSIDE, self._folder_grant("Read", real if os.path.isdir(real) else os.path.dirname(real)))

    def _write(self) -> Decision:
        if self._places.is_protected(self._names):
            folder = self._places.grantable_folder(self._names)
            return self._left("it is a protected path", self._folder_grant("Edit", folder) if folder else None)
        if rule := self._places.write_rule(self._names, self._tool):
            return Decision("allow", f"{rule} covers it")
        if not self._places.is_inside(self._names):
            return self._left(OUTSIDE, None)
        if self._mode in ("acceptEdits", "auto"):
            return Decision("allow", f"{MODES[self._mode]} mode covers edits in the working directory")
        return self._left("no rule allows this edit", Grant("edits this session", mode="acceptEdits"))

    def _left(self, reason: str, grant: Grant | None) -> Decision:
        return Decision("classify" if self._mode == "auto" else "ask", reason, grant)

    def _folder_grant(self, family: str, folder: str) -> Grant:
        label = f"{family.lower()}s in {self._config.paths.abbreviate(Path(folder))} this session"
        return Grant(label, (folder_rule(family, folder),))


def folder_rule(family: str, folder: str) -> str:
    return f"{family}(/{escaped(folder).rstrip('/')}/**)"


def _loops(path: str) -> bool:
    try:
        os.stat(path)
    except OSError as error:
        return error.errno == errno.ELOOP
    return False
