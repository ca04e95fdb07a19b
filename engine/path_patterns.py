"""Gitignore patterns that match quickly however many wildcards they have. Importing this loads pathspec.

pathspec's expressions try every way to share a path among the wildcards, which takes a second for seven of them. The
earliest place for what lies between two wildcards is always as good as any, so here each keeps its first match.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from pathspec import GitIgnoreSpec
from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

STAR, FOLDERS = re.escape("[^/]*"), re.escape("(?:/.+)?")
BETWEEN_STARS = re.compile(rf"{STAR}((?:\[\^/\]|[^/])*?)(?={STAR})")
BETWEEN_FOLDERS = re.compile(rf"{FOLDERS}(.*?)(?={FOLDERS})")


def gitignore(lines: Iterable[str]) -> GitIgnoreSpec:
    """Raises ValueError or re.error for a malformed line."""
    return GitIgnoreSpec([_pattern(line) for line in lines], backend="simple")


def _pattern(line: str) -> GitIgnoreSpecPattern:
    regex, include = GitIgnoreSpecPattern.pattern_to_regex(line)
    if regex is None:
        return GitIgnoreSpecPattern(None)
    regex = BETWEEN_STARS.sub(r"(?>[^/]*?\1)", regex)
    regex = BETWEEN_FOLDERS.sub(r"(?>(?:/.+?)??\1(?=/))", regex)
    return GitIgnoreSpecPattern(re.compile(regex, re.DOTALL), include)  # a folder's name may hold a line break
