"""Decide a call: deny rules, ask rules, critical and protected paths, and then whatever allows it."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from ..config.load import Config
from ..config.settings import Source
from ..data import Access
from ..history.memory_folder import memory_folder
from .decision import Decision, Grant, Sandbox
from .file_calls import FileCall
from .modes import BYPASS, MODES, starting_mode
from .path_rules import spellings
from .places import Places
from .protected import ProtectedPaths
from .rulebook import SESSION, Rulebook
from .rules import Rule, Verdict
from .tool_calls import decide_call

__all__ = ["Decision", "Grant", "Policy", "every_part_matches"]
BARE_TOOLS = ("Bash", "Read", "Edit")
BINDING_MODES = ("acceptEdits", "auto", BYPASS)
"""In these, as in plan mode, the mode that a subagent's file names does not count."""


class Policy:
    def __init__(self, config: Config, parent: Policy | None = None) -> None:
        """A subagent's follows the mode of its `parent`, and shares all that the user grants."""
        self._config, self._parent = config, parent
        self._main: Policy = parent._main if parent else self
        self._protected = ProtectedPaths(config)
        self._approved_commands: set[str] = parent._approved_commands if parent else set()
        # Replaced and never changed, so that a decision in another thread sees one whole set of rules.
        self._granted: tuple[Rule, ...] = ()
        self._lent: dict[str, tuple[Rule, ...]] = {}
        self._withheld: dict[str, tuple[Rule, ...]] = {}
        self._current = Rulebook(config, self._granted)
        self.scratch: Path | None = None
        """Where this session's long outputs are, which the model may read."""
        self.inherited_scratch: list[Path] = []
        self.plan_file: Path | None = None
        self.own_memory: Path | None = None
        """In place of auto memory."""
        self.classifies_in_plan: bool = parent.classifies_in_plan if parent else False
        self._mode, mode_problems = ("", []) if parent else starting_mode(config)
        self.problems = [*self._current.problems, *mode_problems]

    @property
    def mode(self) -> str:
        inherited = self._parent.mode if self._parent else ""
        is_bound = inherited == "plan" or (inherited in BINDING_MODES and self._mode != BYPASS)
        return inherited if is_bound else self._mode or inherited

    @mode.setter
    def mode(self, mode: str) -> None:
        self._mode = mode

    @property
    def rules(self) -> list[Rule]:
        return list(self._book().rules)

    def offers(self, tool: str, kind: str) -> bool:
        """A tool that is denied outright is not shown to the model."""
        denial = self._book().governing("deny", tool, kind).bare
        passing = self._main._granted + self._all_withheld()  # the list of tools outlasts these
        return self._is_listed(tool) and (not denial or denial in passing)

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
        book = self._book()
        return _is_hidden(book, self._places(book), spellings(str(path)), tool)

    def readability(self, path: Path, tool: str = "Read") -> Literal["open", "outside", "hidden"]:
        book, names = self._book(), spellings(str(path))
        if _is_hidden(book, places := self._places(book), names, tool):
            return "hidden"
        if places.is_open(names):
            return "open"
        return "hidden" if places.blocks_outside_reads else "open" if places.read_rule(names) else "outside"

    def hiding_below(self, folder: Path, tool: str) -> Callable[[str], bool]:
        """What a search that was let through must leave out. It names files from `folder`, and follows no link."""
        book = self._book()
        places, tops = self._places(book), spellings(str(folder))
        denying, asking = (book.governing(verdict, tool, "read").paths for verdict in ("deny", "ask"))
        answered = {rule for top in tops for rule in asking.matching(top)}

        def hides(name: str) -> bool:
            names = [f"{top.rstrip('/')}/{name}" for top in tops]
            if places.holds_key(names) or (places.blocks_outside_reads and not places.is_open(names)):
                return True
            return any(denying.matching(path) or not answered.issuperset(asking.matching(path)) for path in names)

        return hides

    def accept(self, grant: Grant) -> None:
        self.remember("allow", grant.rules)
        if grant.command:
            self._approved_commands.add(grant.command)
        self._main.mode = grant.mode or self._main.mode

    def remember(self, verdict: Verdict, rules: Sequence[str]) -> None:
        """For this session."""
        self._main._granted = tuple(dict.fromkeys([*self._main._granted, *self._parsed(verdict, rules, SESSION)]))

    def forget(self, rule_text: str, verdict: Verdict | None = None) -> None:
        main, text = self._main, rule_text.strip()
        main._granted = tuple(
            rule for rule in main._granted if rule.text != text or verdict not in (None, rule.verdict)
        )

    def lend(self, rules: Sequence[str], source: str) -> None:
        """Allow rules for this agent alone, in place of those that the source lent before."""
        self._lent = self._lent | {source: self._parsed("allow", rules, source)}

    def withhold(self, rules: Sequence[str], source: str) -> None:
        """The same with deny rules, which bind its subagents too."""
        self._withheld = self._withheld | {source: self._parsed("deny", rules, source)}

    def _all_withheld(self) -> tuple[Rule, ...]:
        return sum(self._withheld.values(), self._parent._all_withheld() if self._parent else ())

    def _parsed(self, verdict: Verdict, rules: Sequence[str], source: str) -> tuple[Rule, ...]:
        return tuple(Rule.parse(verdict, text, Source(source, self._config.project.cwd)) for text in rules)

    def _book(self) -> Rulebook:
        book, granted = self._current, sum(self._lent.values(), self._main._granted + self._all_withheld())
        if book.generation != self._config.settings.generation or book.granted != granted:
            self._current = fresh = Rulebook(self._config, granted)
            self.problems = [*fresh.problems, *(problem for problem in self.problems if problem not in book.problems)]
            return fresh
        return book

    def _places(self, book: Rulebook) -> Places:
        memory = self.own_memory or memory_folder(self._config)
        return Places(self._config, book, self._protected, self.scratch, self.plan_file, memory, self.inherited_scratch)

    def _is_listed(self, tool: str) -> bool:
        if tool.startswith("mcp__") or tool == "StructuredOutput":
            return True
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
        from .command_calls import CommandCall, Situation  # the shell's analysis is slow to load

        config, command = self._config, access.target.strip(" \t\n")
        if access.kind in ("use", "confirm", "free"):
            return self._doubt(tool, access.kind, arguments, book) or decide_call(
                tool, access, arguments, book, mode, config.trusted
            )
        if access.kind == "run":
            classifies = mode == "auto" or (mode == "plan" and self.classifies_in_plan)
            situation = Situation(config, book, self._places(book), mode, classifies, sandbox)
            call = CommandCall(tool, command, os.fspath(shell_cwd or config.project.cwd), situation)
        else:
            call = FileCall(tool, access.kind, access.target, self._places(book), mode, config)
        if reason := call.refusal():
            return Decision("deny", reason)
        if isinstance(call, CommandCall) and (reason := call.critical()):
            return Decision("ask", reason, critical=True)
        if isinstance(call, FileCall) and call.is_for_plan and not config.settings.broken:
            return Decision("allow", "it is this session's plan")
        is_excused = access.kind == "run" and sandbox == "auto-allows" and mode != "plan"
        if doubt := self._doubt(tool, access.kind, arguments, book, with_bare=not is_excused):
            return doubt
        return call.decide() if isinstance(call, FileCall) else call.decide(command in self._approved_commands)

    def _doubt(
        self, tool: str, kind: str, arguments: Mapping[str, Any], book: Rulebook, with_bare: bool = True
    ) -> Decision | None:
        """What makes a call ask, whatever it is aimed at."""
        if self._config.settings.broken:
            return Decision("ask", "a settings file cannot be read, so its deny rules are unknown")
        asking = book.governing("ask", tool, kind)
        if rule := asking.covering(arguments, with_bare):
            return Decision("ask", f"{rule} covers it")
        if rule := book.governing("deny", tool, kind).malformed or asking.malformed:
            return Decision("ask", f"{rule} cannot be evaluated")
        return None


def every_part_matches(command: str, patterns: Sequence[str]) -> bool:
    """Whether the patterns cover a whole command, which has no file redirect, `cd` or substitution."""
    from .command_rules import allowable_texts, allows
    from .shell.script import analyse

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


def _is_hidden(book: Rulebook, places: Places, names: list[str], tool: str) -> bool:
    return places.holds_key(names) or any(
        book.governing(verdict, tool, "read").bare or places.restriction(verdict, "read", names, tool)
        for verdict in ("deny", "ask")
    )
