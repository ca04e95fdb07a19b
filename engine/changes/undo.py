"""Work out what taking some changes back would leave, keeping what anyone else has changed since."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from ..change_data import ABSENT, Change, Version
from .merge import merge_lines
from .store import MissingSnapshot, Store
from .versions import current_version


class Undoing(NamedTuple):
    """One path's way back."""

    keeping: Change
    """With conflicts settled for what is there now."""
    restoring: Change
    """With conflicts settled for the checkpoint."""

    @property
    def conflicts(self) -> bool:
        return self.keeping != self.restoring


class Plan(NamedTuple):
    undoings: list[Undoing]
    uncovered: dict[str, str]
    """Paths that changed but were not covered, each with the reason."""
    missing: list[str]
    """Paths whose snapshots are gone."""


def runs_by_path(changes: Iterable[Change]) -> dict[str, list[Change]]:
    """Each path's changes in order, joined where nobody else came in between."""
    runs: dict[str, list[Change]] = {}
    for change in changes:
        own = runs.setdefault(change.path, [])
        if own and own[-1].after == change.before and change.before.kind != "uncovered":
            last = own.pop()
            in_place, uncertain = last.in_place and change.in_place, last.uncertain or change.uncertain
            change = Change(change.path, last.before, change.after, in_place, uncertain)
        if change.before != change.after or change.after.kind == "uncovered":
            own.append(change)
    return {path: own for path, own in sorted(runs.items()) if own}


def plan_undo(changes: Iterable[Change], store: Store) -> Plan:
    plan = Plan([], {}, [])
    for path, runs in runs_by_path(changes).items():
        if reason := _why_uncovered(version for run in runs for version in (run.before, run.after)):
            plan.uncovered[path] = reason
            continue
        current = current_version(path, store)
        if reason := _why_uncovered([current]):
            plan.uncovered[path] = reason
            continue
        try:
            outcomes = [_undone(current, runs, store, preferred) for preferred in (0, 1)]
        except MissingSnapshot:
            plan.missing.append(path)
            continue
        in_place, uncertain = all(run.in_place for run in runs), any(run.uncertain for run in runs)
        if outcomes[1] != current:
            plan.undoings.append(
                Undoing(*(Change(path, current, outcome, in_place, uncertain) for outcome in outcomes))
            )
    return plan


def _why_uncovered(versions: Iterable[Version]) -> str | None:
    return next((version.digest for version in versions if version.kind == "uncovered"), None)


def _undone(current: Version, runs: list[Change], store: Store, preferred: int) -> Version:
    for run in reversed(runs):
        current = _merged(run.after, current, run.before, store)[preferred]
    if current.digest:
        store.require(current.digest)
    return current


def _merged(base: Version, ours: Version, theirs: Version, store: Store) -> tuple[Version, Version]:
    if ours in (base, theirs):
        return theirs, theirs
    if ours.kind == base.kind == "folder" and theirs == ABSENT:
        return theirs, theirs  # it goes only if it is empty
    if not base.kind == ours.kind == theirs.kind or base.kind == "link":
        return ours, theirs
    mode = theirs.mode if ours.mode == base.mode else ours.mode
    if ours.digest == base.digest or theirs.digest in (base.digest, ours.digest):
        digests = [theirs.digest if ours.digest == base.digest else ours.digest] * 2
    else:
        contents = [store.get(version.digest) for version in (base, ours, theirs)]
        is_binary = any(b"\0" in content for content in contents)
        digests = [ours.digest, theirs.digest] if is_binary else list(map(store.put, merge_lines(*contents)))
    return Version(base.kind, mode, digests[0]), Version(base.kind, mode, digests[1])
