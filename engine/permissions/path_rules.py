"""What a rule's path matches: an anchor, then a gitignore pattern."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from .rules import Rule

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


class PathRule:
    def __init__(self, rule: Rule, cwd: Path, home: Path, exceptions: Sequence[PathRule] = ()) -> None:
        """`exceptions` are the `!` rules that come after it in its list."""
        self.rule, self._cwd = rule, str(cwd)
        restricts, specifier = rule.verdict != "allow", rule.pattern or ""
        is_exception = specifier.startswith("!")
        specifier = specifier.removeprefix("!")
        for prefix, folder in (("//", Path("/")), ("~/", home), ("/", rule.source.anchor)):
            if specifier.startswith(prefix):
                anchor, pattern, exceptions = folder, "/" + specifier.removeprefix(prefix), ()
                break
        else:
            anchor, pattern = cwd, specifier.removeprefix("./")
            if specifier.startswith("../") or (specifier.startswith("./") and not restricts):
                pattern = "/" + pattern
            elif restricts and re.fullmatch(r"[^/]+/\*\*", pattern):
                pattern = "**/" + pattern
        while pattern.startswith("/../"):
            anchor, pattern = anchor.parent, pattern[3:]
        self._exceptions = exceptions
        self._patterns = [_Pattern(str(anchor), pattern, restricts)]
        # A rule that restricts also covers where its links lead.
        literal = re.match(r"/?((?:[^*?\[\\/]+(?:/|$))*)(.*)", pattern, re.DOTALL)
        if restricts and not is_exception and literal and literal[1]:
            named = str(anchor / literal[1])
            if (real := _real(named)) != named:
                folder, name = os.path.split(real)
                self._patterns.append(_Pattern(folder, f"/{escaped(name)}/{literal[2]}".rstrip("/"), True))

    def matches(self, path: str) -> bool:
        if not any(pattern.matches(path) for pattern in self._patterns):
            return False
        if not any(exception.matches(path) for exception in self._exceptions):
            return True
        parent = os.path.dirname(path)  # nothing is reopened below a folder that is blocked as a whole
        return parent.startswith(f"{self._cwd}/") and self.matches(parent)

    def matches_whole(self, path: str) -> bool:
        """Without gitignore's habit of covering all that is below a match."""
        is_deep = (self.rule.pattern or "").endswith("**")
        return self.matches(path) and (is_deep or not self.matches(os.path.dirname(path)))

    @property
    def needles(self) -> list[str]:
        """A path that matches has one of these in it, once it is in lower case."""
        return [pattern.needle for pattern in self._patterns]


class _Pattern:
    def __init__(self, anchor: str, pattern: str, restricts: bool) -> None:
        # Where the file system ignores case, .ENV opens .env.
        self._fold, self._restricts = str.lower if restricts else str, restricts
        self._start = self._fold(anchor.rstrip("/") + "/")
        self._pattern = self._fold("**" if pattern in ("/", ".", "") else pattern)
        self.needle = max(re.split(r"\[.*|[*?/\\ ]", self._pattern.lower()), key=len)

    @cached_property
    def _spec(self) -> GitIgnoreSpec | None:
        from ..path_patterns import gitignore

        try:
            spec = gitignore([re.sub("^[#!]", r"\\\g<0>", self._pattern)])
        except (ValueError, re.error):
            return None
        return spec if any(pattern.include for pattern in spec.patterns) else None

    def matches(self, path: str) -> bool:
        folded = self._fold(path)
        if self.needle not in path.lower() or not f"{folded}/".startswith(self._start):
            return False
        relative = folded[len(self._start) :]
        if self._spec is None:  # a malformed pattern guards the literal path, and grants nothing
            return self._restricts and relative == self._pattern.lstrip("/")
        # `folder/**` is also meant to cover a search of the folder itself.
        if self._pattern.endswith(("/**", "/")) and os.path.isdir(path):
            return self._spec.match_file(f"{relative}/x".lstrip("/"))
        return bool(relative) and self._spec.match_file(relative)


def _real(path: str) -> str:
    try:
        return os.path.realpath(path)
    except ValueError:  # no file can have such a name
        return path


def escaped(path: str) -> str:
    return re.sub(r"[*?\[\]\\]", r"\\\g<0>", path)


def spellings(path: str) -> list[str]:
    """The path as it was asked for, and last where it really leads."""
    return list(dict.fromkeys(["/" + os.path.normpath(path).lstrip("/"), _real(path)]))


def is_within(path: str, folder: str | Path) -> bool:
    return f"{path}/".startswith(f"{str(folder).rstrip('/')}/")
