"""Keeps an agent that works in a worktree out of the checkout that it came from."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from ..config.load import Config

if TYPE_CHECKING:
    from .shell.parts import Part

REDIRECT = re.compile(r"(?:--git-dir|--work-tree|GIT_(?:DIR|WORK_TREE|INDEX_FILE)|core\.worktree)=(.+)", re.DOTALL)
MOVES = ("cd", "pushd", "popd")


def trespass(config: Config, path: str) -> str | None:
    """Where the path lies, if that is in the main checkout or in another of its worktrees."""
    if not config.worktree:
        return None
    real, origin = Path(os.path.realpath(path)), config.origin
    own = (config.worktree.path, config.project.git_dir, config.paths.piton_home, config.paths.claude_dir)
    if any(folder and real.is_relative_to(folder) for folder in own):
        return None
    if real.is_relative_to(origin.root) or real.is_relative_to(origin.main_root):
        return f"in the main checkout, and the work belongs in the worktree {config.worktree.path}"
    return None


def command_trespass(config: Config, parts: list[Part]) -> str | None:
    for part in parts if config.worktree else ():
        for deed, path in _aims(part):
            if path and (where := trespass(config, path)):
                return f"{part} would {deed} {where}"
    return None


def _aims(part: Part) -> Iterator[tuple[str, str | None]]:
    if part.program not in MOVES:
        yield "run", part.cwd
    folder = part.git_folder.path if part.git_folder else part.cwd
    yield "use git", part.git_folder and folder
    words = [f"{word.source.partition('=')[0]}={word.text}" for word in part.assignments if word.known]
    words += (word.text for word in part.layers[0] if word.known)
    joined = (f"{option}={value}" for option, value in pairwise(words) if option in ("--git-dir", "--work-tree"))
    for found in filter(None, map(REDIRECT.fullmatch, [*words, *joined])):
        yield "use git", folder and os.path.join(folder, os.path.expanduser(found[1]))
    for touch in part.touches:
        if touch.how in ("write", "remove"):
            yield "change files", touch.path
