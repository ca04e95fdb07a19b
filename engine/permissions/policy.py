"""Decide a call: deny rules, then ask rules, then protected paths, then whatever allows it."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

from ..config.load import Config
from ..config.settings import Source
from ..data import Access
from . import commands
from .modes import MODES, find_mode
from .protected import ProtectedPaths
from .rules import Rule, Verdict

MOST_GLOB_MATCHES = 2000


class Grant(NamedTuple):
    """What "don't ask again" does: one of a rule, a mode or a single command."""

    label: str
    rule: str | None = None
    saved: bool = False
    mode: str | None = None
    command: str | None = None


class Decision(NamedTuple):
    verdict: Verdict
    reason: str = ""
    grant: Grant | None = None


ALLOWED = Decision("allow")


class Policy:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._folders = config.working_folders
        self._protected = ProtectedPaths(config)
        self._approved_commands: set[str] = set()
        self.scratch: Path | None = None
        """Where this session's long outputs are, which the model may read."""
        verdicts: tuple[Verdict, ...] = ("deny", "ask", "allow")
        self._rules = [
            Rule.parse(verdict, text, source)
            for verdict in verdicts
            for text, source in config.settings.pooled(f"permissions.{verdict}")
        ]
        self.problems = [
            f"{rule.source.name}: the {rule.verdict} rule {rule.text} is not of the form Tool or Tool(pattern), so "
            + ("it is ignored." if rule.verdict == "allow" else "that tool always asks.")
            for rule in self._rules
            if rule.malformed
        ]
        wanted = config.flags.mode or config.settings.get("permissions.defaultMode")
        self.mode = find_mode(wanted) or "default"
        if not find_mode(wanted):
            self.problems.append(f"Piton has no permission mode {wanted}, so it starts in {MODES[self.mode]} mode.")

    def offers(self, tool: str, kind: str) -> bool:
        """A tool that is denied outright is not shown to the model."""
        return not any(rule.specifier is None for rule in self._governing(tool, kind, "deny"))

    def decide(self, tool: str, access: Access, shell_cwd: Path | None = None) -> Decision:
        if access.kind == "run":
            return self._decide_command(tool, access.target.strip(), shell_cwd or self._config.project.cwd)
        return self._decide_path(tool, access.kind, access.target)

    def readability(self, path: Path, tool: str = "Read") -> Literal["open", "outside", "hidden"]:
        spellings = _spellings(str(path))
        if self._path_restriction(tool, "read", spellings):
            return "hidden"
        return "open" if self._may_read("Read", spellings) else "outside"

    def accept(self, grant: Grant) -> None:
        if grant.rule:
            self._rules.append(Rule.parse("allow", grant.rule, Source("this session", self._config.project.cwd)))
        if grant.command:
            self._approved_commands.add(grant.command)
        self.mode = grant.mode or self.mode

    def _governing(self, tool: str, kind: str, *verdicts: Verdict) -> list[Rule]:
        return [rule for rule in self._rules if rule.verdict in verdicts and rule.governs(tool, kind)]

    def _doubt(self, tool: str, kind: str) -> Decision | None:
        """A restriction that may or may not apply."""
        if self._config.settings.broken:
            return Decision("ask", "a settings file cannot be read, so its deny rules are unknown")
        for rule in self._governing(tool, kind, "deny", "ask"):
            if not rule.evaluable:
                return Decision("ask", f"{rule} cannot be evaluated")
        return None

    def _decide_path(self, tool: str, kind: str, target: str) -> Decision:
        spellings = _spellings(target)
        real = spellings[-1]
        if decision := self._path_restriction(tool, kind, spellings) or self._doubt(tool, kind):
            return decision
        if kind == "read":
            if self._may_read(tool, spellings):
                return ALLOWED
            folder = real if os.path.isdir(real) else real.parent
            pattern = re.sub(r"[*?\[\]\\]", r"\\\g<0>", str(folder)).rstrip("/")
            label = f"reads in {self._config.paths.abbreviate(folder)} this session"
            return Decision("ask", "it is outside the working directory", Grant(label, f"Read(/{pattern}/**)"))
        if any(map(self._protected.covers, spellings)):
            return Decision("ask", "it is a protected path")
        if self._allowed_by_rule(tool, kind, spellings):
            return ALLOWED
        if not self._is_inside(real):
            return Decision("ask", "it is outside the working directory")
        if self.mode == "acceptEdits":
            return ALLOWED
        return Decision("ask", grant=Grant("edits this session", mode="acceptEdits"))

    def _path_restriction(self, tool: str, kind: str, spellings: list[Path]) -> Decision | None:
        if spellings[-1] == Path(os.path.realpath(self._config.paths.credentials)):
            return Decision("deny", "it holds Piton's own key")
        rules = self._governing(tool, kind, "deny", "ask")
        if kind == "write":  # an edit shows what the file holds
            rules = [rule for rule in self._governing("Read", "read", "deny") if rule.specifier] + rules
        for rule in rules:
            if rule.evaluable and any(self._matches(rule, path) for path in spellings):
                return Decision(rule.verdict, f"{rule} covers it")
        return None

    def _may_read(self, tool: str, spellings: list[Path]) -> bool:
        real = spellings[-1]
        return (
            self._is_inside(real)
            or self._is_scratch(real)
            or self._allowed_by_rule(tool, "read", spellings)
            or self._allowed_by_rule("Edit", "write", spellings)
        )

    def _allowed_by_rule(self, tool: str, kind: str, spellings: list[Path]) -> bool:
        rules = [rule for rule in self._governing(tool, kind, "allow") if rule.evaluable]
        granted = [rule for rule in rules if rule.source.name == "this session"]
        return all(any(self._matches(rule, path) for rule in rules) for path in spellings) or any(
            self._matches(rule, spellings[-1]) for rule in granted
        )

    def _matches(self, rule: Rule, path: Path) -> bool:
        return rule.matches_path(path, self._config.project.cwd, self._config.paths.home)

    def _is_inside(self, real: Path) -> bool:
        return any(real.is_relative_to(folder) for folder in self._folders)

    def _is_scratch(self, real: Path) -> bool:
        return self.scratch is not None and real.is_relative_to(os.path.realpath(self.scratch))

    def _decide_command(self, tool: str, command: str, cwd: Path) -> Decision:
        restricting = [rule for rule in self._governing(tool, "run", "deny", "ask") if rule.evaluable]
        evident = commands.evident_commands(command[: commands.LONGEST_COMMAND])
        for rule in restricting:
            if any(map(rule.matches_command, evident)):
                return Decision(rule.verdict, f"{rule} covers it")
        if len(command) > commands.LONGEST_COMMAND:
            return Decision("ask", "it is too long to check")
        if command in self._approved_commands:
            return ALLOWED
        exactly = Grant("this exact command this session", command=command)
        if doubt := self._doubt(tool, "run"):
            return doubt
        if suspicion := self._suspicion(command, cwd, restricting):
            return Decision("ask", suspicion, exactly)
        plain, needs_exact = commands.is_plain(command), commands.needs_exact_rule(command)
        for rule in self._governing(tool, "run", "allow"):
            if rule.specifier is None:
                return ALLOWED
            if plain and rule.evaluable and rule.matches_command(command) and not (needs_exact and "*" in rule.text):
                return ALLOWED
        if not (pattern := commands.lasting_pattern(command)):
            return Decision("ask", grant=exactly)
        scope = "in this project" if self._config.trusted else "this session"
        what = pattern if pattern.endswith(" *") else "this exact command"
        return Decision("ask", grant=Grant(f"{what} {scope}", f"Bash({pattern})", saved=self._config.trusted))

    def _suspicion(self, command: str, cwd: Path, restricting: list[Rule]) -> str | None:
        """Why a command that no rule surely restricts must still be shown to the user."""
        path_rules = self._governing("Read", "read", "deny", "ask") + self._governing("Edit", "write", "deny", "ask")
        guards = restricting + [rule for rule in path_rules if rule.specifier]
        if guards and not commands.is_plain(command):
            return f"{guards[0]} cannot be checked against a compound command"
        possible = commands.possible_commands(command)
        for rule in restricting:
            if any(map(rule.matches_command, possible)):
                return f"{rule} may cover it"
        for word in self._named_paths(command, cwd):
            spellings = _spellings(word)
            if any(map(self._protected.covers, spellings)) and not self._is_scratch(spellings[-1]):
                return "it names a protected path"
            for rule in guards[len(restricting) :]:
                if rule.evaluable and any(self._matches(rule, path) for path in spellings):
                    return f"it names a path that {rule} covers"
        return None

    def _named_paths(self, command: str, cwd: Path) -> Iterator[str]:
        env = {**self._config.env, "": str(self._config.paths.home)}
        words = commands.words(command.replace("\0", "")) + commands.quoted_words(command)
        after_flags = [word[2:] for word in words if re.match(r"-\w.", word)]
        for word in dict.fromkeys(words + after_flags):
            word = re.sub(r"^~(?=/|$)|\$\{?(\w+)\}?", lambda found: env.get(found[1] or "", found[0]), word)
            yield str(cwd / word)
            if re.search(r"[*?\[]", word):
                yield from (str(cwd / name) for name in islice(glob.iglob(word, root_dir=cwd), MOST_GLOB_MATCHES))


def _spellings(path: str) -> list[Path]:
    """The path as it was asked for, and last where it really leads."""
    return list(dict.fromkeys([Path(os.path.normpath(path)), Path(os.path.realpath(path))]))
