"""Whether the user has said that a folder's own settings may be obeyed."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress

from ..data import Json, PitonError
from .json_files import read_object, update_object
from .paths import Paths
from .project import Project

ACCEPTED = "hasTrustDialogAccepted"


def read_claude_state(paths: Paths) -> Json:
    """Claude Code's own state. It is not ours to complain about, so a damaged file counts as empty."""
    try:
        return read_object(paths.claude_state)
    except PitonError:
        return {}


def is_trusted(paths: Paths, project: Project, claude_state: Json) -> bool:
    states = [claude_state]
    with suppress(PitonError):  # a damaged file trusts nothing, and is named when trust is next saved
        states.append(read_object(paths.trust))
    for state in states:
        for folder in (project.main_root, project.cwd):
            with suppress(KeyError, TypeError):
                if state["projects"][str(folder)][ACCEPTED] is True:
                    return True
    return False


def save_trust(paths: Paths, project: Project) -> None:
    """Remember the folder, unless it is the home folder, which holds too much to be trusted for good."""

    def accept(state: Json) -> None:
        state.setdefault("version", 1)
        if not isinstance(state.setdefault("projects", {}), dict):
            raise PitonError(f"{paths.trust} is damaged. Delete it, and answer again.")
        state["projects"][str(folder)] = {ACCEPTED: True}

    folder = project.cwd if project.main_root == paths.home else project.main_root
    if folder != paths.home:
        update_object(paths.trust, accept, paths)


def trusted_folders(paths: Paths) -> list[str]:
    """Those that were trusted in Piton itself."""
    projects = read_object(paths.trust).get("projects")
    return list(projects) if isinstance(projects, dict) else []


def forget_trust(paths: Paths, folders: Iterable[str]) -> None:
    def forget(state: Json) -> None:
        for folder in folders:
            state["projects"].pop(folder, None)

    update_object(paths.trust, forget, paths)
