"""What a step changed, when Piton was killed before it could look."""

from __future__ import annotations

import os
from contextlib import suppress

from ..change_data import ABSENT, Change, Version, uncovered
from ..data import Json
from .archive import load_in_pieces
from .journal import Journal
from .known import Known
from .store import Store
from .versions import current_version

# No command runs longer than this by default, so what changed later is the user's.
LONGEST_STEP_SECONDS = 600


def record_unfinished(journal: Journal, entry: Json, known: Known, store: Store) -> None:
    """Add the changes, and the paths that changed too late to be the step's alone.

    `entry` was the journal's last, and was left open. The files have been scanned since.
    """
    named = entry.get("before", {})
    changes = [  # a file tool writes through every hard link
        Change(path, Version(*version), current_version(path, store), in_place=True) for path, version in named.items()
    ]
    if not named or entry.get("anywhere"):
        before, now = _last_known(journal, store), {path: entry.version for path, entry in known.entries.items()}
        differing = {path for path in before.keys() | now.keys() if before.get(path) != now.get(path)} - named.keys()
        changes += [Change(path, _version_in(before, path), _version_in(now, path)) for path in sorted(differing)]
    latest = entry["time"] / 1e6 + LONGEST_STEP_SECONDS
    changes = [c for c in changes if c.before != c.after and "uncovered" not in c.kinds]
    late = {change.path for change in changes if _changed_at(change.path) > latest}
    changes = [change._replace(uncertain=True) for change in changes if change.path not in late]
    fields = {"session": entry["session"], "step": entry.get("step"), "changes": changes, "late": sorted(late)}
    journal.add("step", entry["time"] + 1, **fields)


def _last_known(journal: Journal, store: Store) -> dict[str, Version]:
    if not (base := journal.last("base")):
        return {}
    state = {path: Version(*version) for path, version in load_in_pieces(store.get(base["manifest"]))}
    for entry in journal.entries:
        if entry["time"] > base["time"]:
            state |= {change.path: change.after for change in entry["changes"]}
    return state


def _version_in(state: dict[str, Version], path: str) -> Version:
    """A path that is not listed was absent only if the folder above it was covered."""
    known = path
    while known not in state and known != "/":
        known = os.path.dirname(known)
    version = state.get(known, uncovered("outside"))
    return version if known == path or version.kind == "uncovered" else ABSENT


def _changed_at(path: str) -> float:
    with suppress(OSError):
        return os.lstat(path).st_ctime
    return 0
