"""The rules in force at one moment, arranged so that hundreds of them cost little."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from ..config.load import Config
from .path_rules import PathRule, spellings
from .patterns import spaced
from .rules import Rule, Verdict

SESSION = "this session"
VERDICTS: tuple[Verdict, ...] = ("deny", "ask", "allow")


class CommandRules:
    def __init__(self, rules: Iterable[Rule]) -> None:
        self.all = [(spaced(rule.pattern), rule) for rule in rules if rule.pattern]
        self._by_program: dict[str, list[tuple[str, Rule]]] = defaultdict(list)
        for pattern, rule in self.all:
            program = pattern.partition(" ")[0]
            self._by_program["*" if "*" in program else program].append((pattern, rule))

    def about(self, command: str) -> list[tuple[str, Rule]]:
        """The patterns that could match a command, going by its first word."""
        return self._by_program.get(command.partition(" ")[0], []) + self._by_program.get("*", [])


class PathRules:
    def __init__(self, rules: Sequence[Rule], config: Config) -> None:
        self.all: list[PathRule] = []
        exceptions: dict[object, list[PathRule]] = defaultdict(list)
        for rule in reversed([rule for rule in rules if rule.pattern]):
            for source, cwd in config.bases(rule.source, rule.verdict != "allow"):
                based, later = rule._replace(source=source), exceptions[rule.source, rule.tool]
                if (rule.pattern or "").startswith("!"):
                    later.append(PathRule(based, cwd, config.paths.home))
                else:
                    self.all.append(PathRule(based, cwd, config.paths.home, tuple(later)))
        self.all.reverse()
        self._needles = [(needle, rule) for rule in self.all for needle in rule.needles]

    def matching(self, path: str) -> list[Rule]:
        lower = path.lower()
        return [rule.rule for needle, rule in self._needles if needle in lower and rule.matches(path)]

    def first(self, paths: Iterable[str]) -> Rule | None:
        return next((rule for path in paths for rule in self.matching(path)), None)


class Governing:
    """The rules of one list that are about one tool."""

    def __init__(self, rules: list[Rule], config: Config) -> None:
        self._rules, self._config = rules, config
        self.bare = next((rule for rule in rules if rule.is_bare), None)
        self.malformed = next((rule for rule in rules if rule.malformed), None)
        self._by_input = [rule for rule in rules if rule.parameter or rule.tool in ("webfetch", "agent", "skill")]

    def covering(self, arguments: Mapping[str, Any], with_bare: bool = True) -> Rule | None:
        """A rule that covers the call whatever command or path it is aimed at."""
        matching = (rule for rule in self._by_input if rule.matches_input(arguments))
        return self.bare if self.bare and with_bare else next(matching, None)

    @cached_property
    def commands(self) -> CommandRules:
        return CommandRules(self._rules)

    @cached_property
    def paths(self) -> PathRules:
        return PathRules(self._rules, self._config)


class Rulebook:
    def __init__(self, config: Config, granted: Sequence[Rule]) -> None:
        self._config, settings = config, config.settings
        self.generation, self.granted = settings.generation, granted
        self.folders = [str(folder) for folder in config.working_folders]
        self.is_managed_only = bool(settings.managed("allowManagedPermissionRulesOnly"))
        written = [
            Rule.parse(verdict, text, source)
            for verdict in VERDICTS
            for text, source in settings.pooled(f"permissions.{verdict}")
            if source.scope == "managed" or not self.is_managed_only
        ]
        self.problems = [rule.problem for rule in written if rule.flaw]
        added = [rule for rule in granted if rule.verdict != "allow" or not self.is_managed_only]
        self.rules = [rule for rule in [*written, *added] if not rule.ignored]
        self._governing: dict[tuple[Verdict, str, str], Governing] = {}

    def governing(self, verdict: Verdict, tool: str, kind: str) -> Governing:
        if (key := (verdict, tool, kind)) not in self._governing:
            rules = [rule for rule in self.rules if rule.verdict == verdict and rule.governs(tool, kind)]
            self._governing[key] = Governing(rules, self._config)
        return self._governing[key]

    def may_enter(self, folder: Path) -> bool:
        """Whether `Cd` rules let the user move there. Any allow rule makes them a list of the only places."""
        names = spellings(os.fspath(folder))
        denied, allowed = self.governing("deny", "Cd", ""), self.governing("allow", "Cd", "")
        if denied.bare or any(rule.matches_whole(name) for rule in denied.paths.all for name in names):
            return False
        listed = allowed.paths.all
        return bool(allowed.bare) or not listed or all(any(rule.matches_whole(n) for rule in listed) for n in names)
