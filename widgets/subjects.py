"""How a tool call is named in a few words."""

from __future__ import annotations

import json
import re
from contextlib import suppress

from ..engine.data import Json

PATH_FIELDS = ("file_path", "notebook_path", "path")
MAIN_FIELDS = ("command", "pattern", *PATH_FIELDS)
STREAMED_PATH = re.compile(rf'"({"|".join(PATH_FIELDS)})"\s*:\s*("(?:[^"\\]|\\.)*")')


def short_path(path: str, cwd: str) -> str:
    return "." if path == cwd else path.removeprefix(cwd.rstrip("/") + "/")


def subject_of(arguments: Json, cwd: str) -> str:
    """The command, the file, or the pattern and where it is looked for."""
    if isinstance(questions := arguments.get("questions"), list):
        return " ".join(str(question.get("question", "")) for question in questions if isinstance(question, dict))
    texts = {name: arguments[name] for name in MAIN_FIELDS if isinstance(arguments.get(name), str)}
    parts = [short_path(text, cwd) if name in PATH_FIELDS else text for name, text in texts.items()]
    return " in ".join(part for index, part in enumerate(parts) if index == 0 or part != ".")


def streamed_subject(partial_json: str, cwd: str) -> str:
    """The file that a call names, as soon as that much of its input has come."""
    if found := STREAMED_PATH.search(partial_json):
        with suppress(ValueError):
            return short_path(json.loads(found[2]), cwd)
    return ""
