"""Decide a shell command: what restricts any part, then whether something allows every part."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from ..config.load import Config
from ..config.settings import Source
from .command_paths import CommandPaths
from .command_rules import allowable_texts, allows, evident_rule, is_broad, possible_rule
from .critical import critical_target
from .decision import Decision, Grant, Sandbox
from .file_calls import folder_rule
from .lasting import lasting_pattern
from .main_checkout import command_trespass
from .modes import BYPASS, MODES
from .path_rules import is_within
from .patterns import command_matches
from .places import Places, Restricts
from .rulebook import Rulebook
from .rules import Rule
from .shell.parts import Part, Touch
from .shell.script import analyse

LONGEST_COMMAND = 10_000
MOST_GRANTED_RULES = 5


class Situation(NamedTuple):
    """All that a decision depends on besides the command."""

    config: Config
    book: Rulebook
    places: Places
    mode: str
    classifies: bool
    sandbox: Sandbox


class Need(NamedTuple):
    """Something in a command that nothing allows."""

    reason: str
    part: Part | None = None
    """The part, if a rule for it would help."""
    outside: tuple[str, ...] = ()
    """The paths, if only they keep the part from being read-only."""


class CommandCall:
    def __init__(self, tool: str, command: str, cwd: str, situation: Situation) -> None:
        self._tool, self._command, self._situation = tool, command, situation
        self._config, self._book, self._places, self._mode = situation[:4]
        self._script = analyse(command, cwd, {**self._config.env, "HOME": str(self._config.paths.home)})
        self._paths = CommandPaths(self._script, self._places, self._config, situation.sandbox != "none")
        self._findings = list(self._paths.findings())
        self._allowing = self._book.governing("allow", tool, "run")
        self._used: list[str] = []

    def refusal(self) -> str | None:
        return self._restriction("deny") or command_trespass(self._config, self._script.parts)

    def critical(self) -> str | None:
        for part in self._script.parts:
            if target := critical_target(part, self._book.folders, str(self._config.paths.home)):
                return f"{part} could remove a critical path, {target}"
        return None

    def decide(self, is_approved: bool) -> Decision:
        """For a command that nothing refuses. `is_approved` says that the user has allowed this very text."""
        if reason := self._restriction("ask"):
            return Decision("ask", reason)
        if is_approved and self._mode != "plan":
            return Decision("allow", "you allowed this exact command for this session")
        if reason := self._suspicion():
            return Decision("ask", reason, self._exactly)
        if self._mode == BYPASS:
            return Decision("allow", f"the mode is {MODES[BYPASS]}")
        if reason := self._found("protected"):
            return self._left(reason, self._exactly)
        if self._situation.sandbox == "auto-allows" and self._mode != "plan":
            return Decision("allow", "it runs in the sandbox")
        if len(self._command) > LONGEST_COMMAND:
            return self._left(f"it is longer than {LONGEST_COMMAND:,} characters", self._exactly)
        if (bare := self._allowing.bare) and self._mode != "plan" and self._is_in_force(bare):
            return Decision("allow", f"{bare} covers it")
        if self._script.doubts:
            return self._left(f"it holds {self._script.doubts[0]}, which cannot be checked", self._exactly)
        if needs := [need for part in self._script.parts if not part.carried for need in self._needs(part)]:
            return self._left(needs[0].reason, self._grant(needs))
        return Decision("allow", " and ".join(dict.fromkeys(self._used)) or "it is read-only")

    def _left(self, reason: str, grant: Grant | None) -> Decision:
        return Decision("classify" if self._situation.classifies else "ask", reason, grant)

    def _found(self, *weights: str, part: Part | None = None) -> str | None:
        found = (one for one in self._findings if one.weight in weights and (part is None or one.part is part))
        return next((finding.reason for finding in found), None)

    def _restriction(self, verdict: Restricts) -> str | None:
        rules = self._book.governing(verdict, self._tool, "run").commands
        for part in self._script.parts if rules.all else ():
            if rule := evident_rule(rules, part):
                return f"{rule} covers {'it' if part.written == self._command else part}"
        # A rule may also spell out a pipeline, as in `curl * | sh`.
        whole = " ".join(self._command.split())
        for pattern, rule in rules.about(whole):
            if re.search(r"[|;&<>]", pattern) and command_matches(pattern, whole):
                return f"{rule} covers it"
        return self._found(verdict)

    def _suspicion(self) -> str | None:
        """Why a command that no rule surely restricts must still be shown to the user."""
        script = self._script
        if script.is_cut_short:
            return "it is too long to check"
        lists = [self._book.governing(verdict, self._tool, "run").commands for verdict in ("deny", "ask")]
        if script.doubts or script.hides_commands:
            what = script.doubts[0] if script.doubts else "commands that are only known once it runs"
            guard = next((rule for rules in lists for _, rule in rules.all), None)
            if guard := guard or self._paths.any_guard("read", "write"):
                return f"it holds {what}, so {guard} cannot be checked"
        for rules in lists:
            for part in script.parts if rules.all else ():
                if rule := possible_rule(rules, part):
                    return f"{rule} may cover {part}"
        if self._places.blocks_outside_reads and (reason := self._found("outside", "unseen")):
            return f"{reason}, and permissions.blockReadsOutsideWorkingDirectories is set"
        return self._found("doubt")

    def _needs(self, part: Part) -> Iterator[Need]:
        for touch in part.touches:
            if touch.apart and not self._may(touch):
                verb = "reads" if touch.how == "read" else "writes to"
                yield Need(f"{part} {verb} {touch.word.shown}, which no rule allows")
        need = self._need_without_rules(part)
        if need and self._mode == "plan" and (part.kind != "reads" or not need.outside):
            yield Need(f"{part} is not known to be read-only, and the mode is plan")
        elif need and (rule := self._rule_for(part)):
            self._used.append(f"{rule} covers {'it' if part.written == self._command else part}")
        elif need:
            yield need

    def _need_without_rules(self, part: Part) -> Need | None:
        is_edit = part.kind == "edits" and self._mode == "acceptEdits"
        if part.kind != "reads" and not is_edit:
            return Need(f"no rule allows {part}", part)
        if part.git_folder and not self._paths.obeys_own_repository(part):
            whose = "another repository's" if self._config.trusted else "an untrusted folder's"
            return Need(f"{part} would obey {whose} git settings, which can run programs", part)
        if reason := self._found("unseen", part=part):
            return Need(reason, part)
        if barred := [touch for touch in part.touches if not (touch.apart or touch.how == "name" or self._may(touch))]:
            outside = tuple(self._paths.names(touch.path)[-1] for touch in barred if touch.path and not is_edit)
            return Need(f"{part} uses {barred[0].word.shown}, which is outside the working directory", part, outside)
        self._used += [f"{MODES[self._mode]} mode covers file commands in the working directory"] * is_edit
        return None

    def _may(self, touch: Touch) -> bool:
        if touch.path is None:
            return False
        places, names = self._places, self._paths.names(touch.path)
        reads = touch.how in ("list", "read")
        if reads and places.is_open(names):
            return True
        if not reads and self._mode == "plan":
            return False
        if rule := places.read_rule(names) if reads else places.write_rule(names):
            self._used.append(f"{rule} covers {touch.word.shown}")
            return True
        # To remove or replace a link changes the folder that it is in, wherever it leads.
        holder = self._paths.names(os.path.dirname(touch.path.rstrip("/")))
        is_inside = places.is_inside(names) and (places.is_inside(holder) or not os.path.islink(touch.path))
        covered = not reads and self._mode in ("acceptEdits", "auto") and is_inside
        self._used += [f"{MODES[self._mode]} mode covers edits in the working directory"] * (covered and touch.apart)
        return covered

    def _rule_for(self, part: Part) -> Rule | None:
        rules = self._allowing.commands
        for text in allowable_texts(part):
            for pattern, rule in rules.about(text):
                if allows(pattern, part, text) and self._is_in_force(rule):
                    return rule
        whole = (rule for pattern, rule in rules.about(self._command) if pattern == self._command)
        return next((rule for rule in whole if "*" not in self._command and self._is_in_force(rule)), None)

    def _is_in_force(self, rule: Rule) -> bool:
        return self._mode != "auto" or not (self._config.settings.get("autoMode.classifyAllShell") or is_broad(rule))

    @cached_property
    def _exactly(self) -> Grant | None:
        return None if self._mode == "plan" else Grant("this exact command this session", command=self._command)

    def _grant(self, needs: list[Need]) -> Grant | None:
        rules: dict[str, str] = {}
        folders: list[str] = []
        for _, part, outside in needs:
            if outside and all(any(is_within(path, folder) for folder in folders) for path in outside):
                continue
            if part and part.program == "cd" and outside and not is_within(str(self._config.paths.home), outside[0]):
                folders.append(outside[0])
                rules[folder_rule("Read", outside[0])] = f"reads in {outside[0]}"
            elif part and (pattern := self._pattern_for(part)):
                rules[f"Bash({pattern})"] = "this exact command" if pattern == self._command else pattern
            else:
                return self._exactly
        if len(rules) > MOST_GRANTED_RULES:
            return self._exactly
        scope = "in this project" if self._config.trusted else "this session"
        return Grant(f"{', '.join(rules.values())} {scope}", tuple(rules), saved=self._config.trusted)

    def _pattern_for(self, part: Part) -> str | None:
        """Only one that would really allow the part."""
        pattern = lasting_pattern(part)
        rule = Rule.parse("allow", f"Bash({pattern})", Source("", self._config.project.cwd))
        if pattern is None or rule.pattern != pattern or rule.flaw or not self._is_in_force(rule):
            return None
        return pattern if any(allows(pattern, part, text) for text in allowable_texts(part)) else None
