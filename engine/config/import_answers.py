"""What the user has said about the files that a project's instructions import from outside it."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..data import Json, PitonError
from .json_files import read_object, update_object
from .load import Config
from .trust import read_claude_state

FORMAT_VERSION = 1


def import_answer(config: Config, file: Path) -> bool | None:
    """None until there is one. An approval in Claude Code, which is for the whole project, counts too."""
    project = str(config.project.main_root)
    with suppress(PitonError, KeyError, TypeError):  # a damaged file approves nothing, and is named when next saved
        return read_object(config.paths.import_answers)["projects"][project][str(file)] is True
    with suppress(KeyError, TypeError):
        if read_claude_state(config.paths)["projects"][project]["hasClaudeMdExternalIncludesApproved"] is True:
            return True
    return None


def save_import_answer(config: Config, files: Iterable[Path], allowed: bool) -> None:
    def add(state: Json) -> None:
        state.setdefault("version", FORMAT_VERSION)
        try:
            answers = state.setdefault("projects", {}).setdefault(str(config.project.main_root), {})
            answers.update(dict.fromkeys(map(str, files), allowed))
        except AttributeError:
            raise PitonError(f"{config.paths.import_answers} is damaged. Delete it, and answer again.") from None

    update_object(config.paths.import_answers, add, config.paths)
