"""Decide a call: deny rules, ask rules, critical and protected paths, and then whatever allows it."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from ..config.load import Config
from ..config.settings import Source
from ..data import Access
from .command_calls import CommandCall, Situation
from .command_rules import allowable_texts, allows
from .decision import Decision, Grant, Sandbox
from .file_calls import FileCall
from .modes import MODES, starting_mode
from .path_rules import spellings
from .places import Places
from .protected import ProtectedPaths
from .rulebook import SESSION, Rulebook
from .rules import Rule
from .shell.script import analyse

__all__ = ["Decision", "Grant", "Policy", "every_part_matches"]
BARE_TOOLS = ("Bash", "Read", "Edit")


class Policy:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._protected = ProtectedPaths(config)
        self._approved_commands: set[str] = set()
        # Replaced and never changed, so that a decision in another thread sees one whole set of rules.
        self._granted: tuple[Rule, ...] = ()
        self._current = Rulebook(config, self._granted)
        self.scratch: Path | None = None
        """Where this session's long outputs are, which the model may read."""
        self.plan_file: Path | None = None
        self.classifies_in_plan = False
        self.mode, mode_problems = starting_mode(config)
        self.problems = [*self._current.problems, *mode_problems]

    @property
    def rules(self) -> list[Rule]:
        return list(self._book().rules)

    def offers(self, tool: str, kind: str) -> bool:
        """A tool that is denied outright is not shown to the model."""
        return self._is_listed(tool) and not self._book().governing("deny", tool, kind).bare

    def decide(
        self,
        tool: str,
        access: Access,
        shell_cwd: Path | None = None,
        arguments: Mapping[str, Any] | None = None,
        *,
        sandbox: Sandbox = "none",
    ) -> Decision:
        book, mode = self._book(), self.mode
        if not self._is_listed(tool):
            return Decision("deny", f"{'--bare' if self._config.flags.tools is None else '--tools'} leaves out {tool}")
        if rule := book.governing("deny", tool, access.kind).covering(arguments or {}):
            return Decision("deny", f"{rule} covers it")
        if access.kind == "converse":
            if mode == "dontAsk":
                return Decision("deny", f"the mode is {MODES[mode]}, so nothing is put to the user")
            return Decision("allow", "it only talks to the user")
        decision = self._decide(tool, access, shell_cwd, arguments or {}, book, mode, sandbox)
        if decision.verdict == "ask" and mode == "dontAsk":
            return Decision("deny", f"{decision.reason}, and the mode is {MODES[mode]}", critical=decision.critical)
        is_futile = book.is_managed_only and decision.grant and not decision.grant.mode
        return decision._replace(grant=None) if is_futile else decision

    def hides(self, path: Path, tool: str = "Read") -> bool:
        """Whether it is Piton's key, or a rule restricts reading it."""
        book, names = self._book(), spellings(str(path))
        places = self._places(book)
        return places.holds_key(names) or any(
            book.governing(verdict, tool, "read").bare or places.restriction(verdict, "read", names, tool)
            for verdict in ("deny", "ask")
        )

    def readability(self, path: Path, tool: str = "Read") -> Literal["open", "outside", "hidden"]:
        if self.hides(path, tool):
            return "hidden"
        places, names = self._places(self._book()), spellings(str(path))
        if places.is_open(names):
            return "open"
        return "hidden" if places.blocks_outside_reads else "open" if places.read_rule(names) else "outside"

    def accept(self, grant: Grant) -> None:
        source = Source(SESSION, self._config.project.cwd)
        self._granted = tuple(dict.fromkeys([*self._granted, *(Rule.parse("allow", t, source) for t in grant.rules)]))
        if grant.command:
            self._approved_commands.add(grant.command)
        self.mode = grant.mode or self.mode

    def forget(self, rule_text: str) -> None:
        self._granted = tuple(rule for rule in self._granted if rule.text != rule_text.strip())

    def _book(self) -> Rulebook:
        book = self._current
        if book.generation != self._config.settings.generation or book.granted is not self._granted:
            self._current = fresh = Rulebook(self._config, self._granted)
            self.problems = [*fresh.problems, *(problem for problem in self.problems if problem not in book.problems)]
            return fresh
        return book

    def _places(self, book: Rulebook) -> Places:
        return Places(self._config, book, self._protected, self.scratch, self.plan_file)

    def _is_listed(self, tool: str) -> bool:
        listed = self._config.flags.tools
        listed = BARE_TOOLS if listed is None and self._config.is_bare else listed
        return listed is None or tool.lower() in map(str.lower, listed)

    def _decide(
        self,
        tool: str,
        access: Access,
        shell_cwd: Path | None,
        arguments: Mapping[str, Any],
        book: Rulebook,
        mode: str,
        sandbox: Sandbox,
    ) -> Decision:
        config, command = self._config, access.target.strip(" \t\n")
        if access.kind == "run":
            classifies = mode == "auto" or (mode == "plan" and self.classifies_in_plan)
            situation = Situation(config, book, self._places(book), mode, classifies, sandbox)
            call = CommandCall(tool, command, os.fspath(shell_cwd or config.project.cwd), situation)
        else:
            call = FileCall(tool, access.kind, access.target, self._places(book), mode, config.paths)
        if reason := call.refusal():
            return Decision("deny", reason)
        if isinstance(call, CommandCall) and (reason := call.critical()):
            return Decision("ask", reason, critical=True)
        if config.settings.broken:
            return Decision("ask", "a settings file cannot be read, so its deny rules are unknown")
        if isinstance(call, FileCall) and call.is_for_plan:
            return Decision("allow", "it is this session's plan")
        asking = book.governing("ask", tool, access.kind)
        is_excused = access.kind == "run" and sandbox == "auto-allows" and mode != "plan"
        if rule := asking.covering(arguments, with_bare=not is_excused):
            return Decision("ask", f"{rule} covers it")
        if rule := book.governing("deny", tool, access.kind).malformed or asking.malformed:
            return Decision("ask", f"{rule} cannot be evaluated")
        return call.decide() if isinstance(call, FileCall) else call.decide(command in self._approved_commands)


def every_part_matches(command: str, patterns: Sequence[str]) -> bool:
    """Whether the patterns cover a whole command, which has no file redirect, `cd` or substitution."""
    script = analyse(command.strip(" \t\n"), None, {})
    parts = [part for part in script.parts if not part.carried]
    if not parts or script.doubts or script.is_cut_short or script.substitutes:
        return False
    return all(
        part.program not in ("cd", "pushd", "popd")
        and not any(touch.apart for touch in part.touches)
        and any(allows(pattern, part, text) for pattern in patterns for text in allowable_texts(part))
        for part in parts
    )
