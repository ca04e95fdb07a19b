"""The file rules applied to the disk as it is now: what one command may do at each real path."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from .file_rules import FileRules
from .patterns import Finder, Pattern

Right = Literal["none", "read", "write"]
ROOT = Path("/")


class OwnFiles(NamedTuple):
    """Piton's own, which no setting changes."""

    hidden: list[Path]
    readable: list[Path]
    writable: list[Path]


class Layout(NamedTuple):
    rights: dict[Path, Right]
    """Each holds for all below it, down to the next. Outer paths come first, and none can be moved or removed."""
    watched: set[Path]
    """Missing paths and links that must stay as they are, though no mount can see to that."""


def lay_out(rules: FileRules, own: OwnFiles, finder: Finder) -> Layout:
    def find(patterns: Iterable[Pattern]) -> set[Path]:
        return finder.find(patterns, rules.working)

    def as_granted(paths: Iterable[Path]) -> set[Path]:
        # A command could have made such a link, to steer the grant elsewhere.
        return _existing(path for path in paths if not any(_within(link.parent, open_to) for link in _links(path)))

    open_to = _existing([*rules.working, *rules.writable, *rules.editable, *own.writable]) - {ROOT}
    private = _existing(own.hidden)
    restricted = [*rules.hidden, *rules.denied, *map(Pattern, rules.frozen)]
    hidden = _existing(find(rules.hidden)) | private
    denied = set(map(_real, find(rules.denied)))
    frozen = denied | set(map(_real, rules.frozen)) | _existing([*rules.watched, *rules.kept])
    writable = _existing(rules.working) | as_granted(rules.writable)
    shown = writable | as_granted(find(rules.readable))
    writable |= as_granted(rules.editable)
    if _within(python := _real(sys.base_prefix), hidden):  # it starts each command
        shown.add(python)
    checkouts = {path / "worktrees" for path in frozen - denied if path.name == ".claude"}
    checkouts = {path for path in checkouts if os.path.isdir(path) and not os.path.islink(path)}
    fixed: dict[Path, Right] = dict.fromkeys(_existing(own.readable), "read")
    fixed |= dict.fromkeys(_existing(own.writable), "write")

    @cache
    def right(path: Path) -> Right:
        chain = (path, *path.parents)
        for each in chain:
            if each in fixed:
                return fixed[each]
        nearest = next((each for each in chain if each in hidden or each in shown), None)
        if nearest in hidden or not private.isdisjoint(chain):
            return "none"
        spared = {each.parent for each in chain if each in checkouts}
        return "read" if writable.isdisjoint(chain) or not spared.issuperset(frozen.intersection(chain)) else "write"

    points = hidden | frozen | writable | shown | checkouts | fixed.keys()
    mounts = {ROOT, *(path for path in points if right(path) != right(path.parent))}
    guarded = {*own.hidden, *find(each for each in restricted if not each.parts), *rules.watched, *rules.kept}
    watched = {link for path in guarded for link in _links(path)}
    watched |= {_real(path) for path in rules.watched if not os.path.exists(path)}
    watched = {path for path in watched if right(path.parent) == "write"}
    # Renaming a folder would carry what it holds out from under a rule.
    loose = _existing(find(each for each in restricted if each.by_name))
    loose -= set(map(_real, find(each for each in restricted if not each.by_name)))
    above = {folder for path in mounts - loose | watched for folder in path.parents}
    mounts |= {folder for folder in above if right(folder) == "write"}
    return Layout({path: right(path) for path in sorted(mounts)}, watched)


def _real(path: Path | str) -> Path:
    return Path(os.path.realpath(path))


def _existing(paths: Iterable[Path]) -> set[Path]:
    return {_real(path) for path in paths if os.path.exists(path)}


def _within(path: Path, folders: set[Path]) -> bool:
    return not folders.isdisjoint((path, *path.parents))


def _links(path: Path) -> Iterator[Path]:
    """Where the links on the way to a path really are."""
    return (_real(each.parent) / each.name for each in (path, *path.parents) if os.path.islink(each))
