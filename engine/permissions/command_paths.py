"""What the rules for paths say about the files that a command touches."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from ..config.load import Config
from .path_rules import is_within, spellings
from .places import Places, Restricts
from .reach import OutOfReach, listed, walked
from .rules import Rule
from .shell.parts import Part, Script, Touch

RESTRICTIONS: tuple[Restricts, ...] = ("deny", "ask")


class Finding(NamedTuple):
    weight: Literal["deny", "ask", "doubt", "protected", "outside", "unseen"]
    """A rule applies, or may; a write is protected; a read is outside the working directories; a path could be."""
    reason: str
    part: Part


class CommandPaths:
    def __init__(self, script: Script, places: Places, config: Config, is_sandboxed: bool) -> None:
        self._script, self._places, self._config, self._is_sandboxed = script, places, config, is_sandboxed
        self.names = cache(spellings)

    def findings(self) -> Iterator[Finding]:
        moved: list[str] = []
        for part in self._script.parts:
            for touch in part.touches:
                # What a folder holds once it has been copied or moved, links included, cannot be looked at yet.
                is_new = touch.path and any(self.names(touch.path)[0].startswith(f"{folder}/") for folder in moved)
                yield from self._known(part, touch, touch.path) if touch.path else ()
                yield from self._unknown(part, touch) if is_new or not touch.path else ()
            moved += self._new_folders(part)

    def any_guard(self, *kinds: str) -> Rule | None:
        """A rule that an unknown path could fall under. The sandbox enforces Read denies by itself."""
        lists = (rules for kind in kinds for verdict in RESTRICTIONS for rules in self._places.guards(verdict, kind))
        rules = (guard.rule for rules in lists for guard in rules.all)
        return next((rule for rule in rules if not self._is_enforced(rule)), None)

    def obeys_own_repository(self, part: Part) -> bool:
        """git runs programs that its configuration names, so only the trusted repository's may be used."""
        if not (self._config.trusted and part.git_folder and part.git_folder.path):
            return False
        writes = (touch for other in self._script.parts for touch in other.touches if touch.how == "write")
        if any(os.path.basename(touch.word.text).upper() == "HEAD" for touch in writes):
            return False
        start = Path(self.names(part.git_folder.path)[-1])
        for folder in (start, *start.parents):
            if os.path.lexists(folder / ".git"):
                return folder == self._config.project.root
            if os.path.isfile(folder / "HEAD"):  # git may take it for a bare repository
                return False
        return True

    def _is_enforced(self, rule: Rule) -> bool:
        return self._is_sandboxed and (rule.verdict, rule.tool) == ("deny", "read")

    def _new_folders(self, part: Part) -> list[str]:
        paths = [(touch.how, self.names(touch.path)[0]) for touch in part.touches if touch.path]
        if part.program in ("cp", "mv") and any(how == "read" and os.path.isdir(path) for how, path in paths):
            return [path for how, path in paths if how == "write" and not os.path.isdir(path)]
        return []

    def _unknown(self, part: Part, touch: Touch) -> Iterator[Finding]:
        kind = "write" if touch.how in ("write", "remove") else "read"
        reason = f"{part} uses a path that is only known once it runs"
        if touch.how != "list" and (rule := self.any_guard(kind)):
            yield Finding("doubt", f"{reason}, and {rule} may cover it", part)
        if touch.how != "name":
            yield Finding("unseen", reason, part)

    def _known(self, part: Part, touch: Touch, path: str) -> Iterator[Finding]:
        places, names = self._places, self.names(path)
        if touch.how in ("list", "read") and not places.is_open(names):
            yield Finding("outside", f"{part} reads {self._shown(names)}, outside the working directory", part)
        if touch.how == "list" and (touch.word.glob or not os.path.isdir(path)):
            return
        yield from self._restrictions(part, touch, names)
        if touch.how in ("write", "remove", "name") and places.is_protected(names):
            yield Finding("protected", f"{part} may change {self._shown(names)}, a protected path", part)
        if touch.sweep and os.path.isdir(path):
            yield from self._swept(part, touch, path)

    def _restrictions(self, part: Part, touch: Touch, names: list[str], verb: str = "names") -> Iterator[Finding]:
        is_sure, writes = touch.how != "name", touch.how in ("write", "remove")
        if self._places.holds_key(names):
            yield Finding("deny", f"{part} {verb} {self._shown(names)}, which holds Piton's own key", part)
        for verdict in RESTRICTIONS:
            for kind in ["write"] if writes else ["read"] if is_sure else ["read", "write"]:
                if rule := self._places.restriction(verdict, kind, names):
                    reason = f"{part} {verb} {self._shown(names)}, which {rule} covers"
                    yield Finding(verdict if is_sure else "doubt", reason, part)

    def _swept(self, part: Part, touch: Touch, folder: str) -> Iterator[Finding]:
        places, reads = self._places, touch.how == "read"
        # To remove a folder shows nothing of its files, so there only the rules for edits count.
        lists = [places.guards(verdict, "read" if reads else "write")[0] for verdict in RESTRICTIONS]
        guards = [guard.rule for rules in lists for guard in rules.all]
        has_key = reads and any(is_within(key, self.names(folder)[-1]) and os.path.exists(key) for key in places.keys)
        follows_links = touch.sweep is not None and touch.sweep.follows_links
        try:
            for names in self._reached(part, touch, folder) if guards or has_key or follows_links else ():
                if places.holds_key(names) or any(rules.first(names) for rules in lists):
                    found = list(self._restrictions(part, touch, names, "would reach"))
                    yield from found
                    if any(finding.weight == "deny" for finding in found):
                        return
                if follows_links and not places.is_open(names) and places.is_open(self.names(folder)):
                    yield Finding("unseen", f"{part} follows a link out of the working directory", part)
        except OutOfReach:
            reason = f"not all the files that {part} reaches could be checked"
            if rule := next((rule for rule in guards if not self._is_enforced(rule)), None):
                yield Finding("doubt", f"{reason} against {rule}", part)
            elif has_key and not self._is_sandboxed:
                yield Finding("doubt", f"{reason}, and Piton's own key may be among them", part)
            elif follows_links:
                yield Finding("unseen", f"{reason} for links that lead outside", part)

    def _reached(self, part: Part, touch: Touch, folder: str) -> Iterator[list[str]]:
        assert touch.sweep
        config, sweep = self._config, touch.sweep
        cwd = folder if part.git_folder else part.cwd
        # The lister is made of the command's own words, so it only runs where the command would be read-only.
        is_harmless = part.kind == "reads" and not self._script.doubts
        if sweep.lister and cwd and is_harmless and (not part.git_folder or self.obeys_own_repository(part)):
            return listed(sweep, cwd, str(config.project.root), config.env)
        if sweep.lister:
            raise OutOfReach
        return walked(folder, sweep)

    def _shown(self, names: list[str]) -> str:
        path, cwd = Path(names[-1]), self._config.project.cwd
        return str(path.relative_to(cwd)) if path.is_relative_to(cwd) else self._config.paths.abbreviate(path)
