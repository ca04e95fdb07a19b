"""Removals so wide that only the user can approve them."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from .path_rules import is_within
from .shell.parts import Part, Touch

TOP_LEVEL = "bin|boot|dev|etc|home|lib|lib64|opt|root|sbin|srv|tmp|usr|var|Applications|Library|System|Users"
# If the variable is empty, these start at the root. `${name:?}` stops the shell instead.
AFTER_VARIABLE = re.compile(rf"(\$\w+|\$\{{\w+(:?-)?\}}|\$\(.*\))/+([*?].*|({TOP_LEVEL})/?\*?)?", re.DOTALL)
SUBSTITUTION = re.compile(r"(\$\(.*\)|`.*`)", re.DOTALL)
FROM_WORKING_FOLDER = re.compile(r"[$`].*\b(pwd|PWD|HOME|show-toplevel|dirname)\b[^/]*[)`}][/*]*", re.DOTALL)


def critical_target(part: Part, folders: Sequence[str], home: str) -> str | None:
    """The word, as written, with which a part would remove a critical path. The first folder is the primary one."""
    removals = (touch for touch in part.touches if touch.how == "remove")
    found = next((touch for touch in removals if _is_critical(touch, part.cwd, folders, home)), None)
    return found and (found.word.source or found.word.glob or found.word.text)


def _is_critical(touch: Touch, cwd: str | None, folders: Sequence[str], home: str) -> bool:
    word = touch.word
    if not word.known:
        written = word.source.replace('"', "")
        if AFTER_VARIABLE.fullmatch(written) or FROM_WORKING_FOLDER.fullmatch(word.text):
            return True
        if touch.sweep and SUBSTITUTION.fullmatch(written):
            return True
    if cwd is None and not os.path.isabs(word.text):
        return re.fullmatch(r"[./*]+", word.glob or word.text) is not None
    # `folder/*` empties the folder, which is as bad as to remove it.
    pattern = os.path.join(cwd or "/", (word.glob or word.text).replace("\0", ""))
    whole = re.sub(r"(/\.?\*+)+/?$", "/", pattern) if word.glob else pattern
    paths = {_removed(whole), _removed(touch.path or whole)}
    if word.glob and os.path.realpath(os.path.dirname(pattern)) in folders[1:]:
        return True
    return any(
        os.path.dirname(path) == "/" or any(is_within(folder, path) for folder in (home, *folders)) for path in paths
    )


def _removed(path: str) -> str:
    """To remove a link leaves its target alone."""
    folder, name = os.path.split(path)
    return os.path.normpath(os.path.join(os.path.realpath(folder), name))
