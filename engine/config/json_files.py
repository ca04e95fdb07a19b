"""JSON objects as people save them: with a BOM, comments or trailing commas."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable
from pathlib import Path

from ..data import Json, PitonError
from ..files import make_private_folder, write_private, write_user_file
from .paths import Paths

LOCK_TIMEOUT_SECONDS = 5


def parse_object(text: str, origin: str) -> Json:
    if not text.strip():
        return {}
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        import json5  # far slower to load and to run, and most files are strict JSON

        try:
            value = json5.loads(text)
        except (ValueError, RecursionError) as error:
            cause = re.sub(r"^<string>:(\d+)", r"line \1:", str(error))
            raise PitonError(f"{origin} is not valid JSON ({cause}).") from error
    if not isinstance(value, dict):
        raise PitonError(f"{origin} must hold a JSON object, in braces.")
    return value


def read_object(path: Path) -> Json:
    """The file's object. A missing file is an empty one."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except UnicodeDecodeError as error:
        raise PitonError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except OSError as error:
        raise PitonError(f"{path} cannot be read: {error.strerror}.") from error
    return parse_object(text, str(path))


def update_object(path: Path, change: Callable[[Json], None], paths: Paths) -> None:
    """Change a file under a lock, keeping the keys that `change` leaves alone and a backup of the old text."""
    from filelock import FileLock

    try:
        make_private_folder(paths.backups)
        with FileLock(paths.backups / ".lock", timeout=LOCK_TIMEOUT_SECONDS):
            value = read_object(path)
            change(value)
            content = (json.dumps(value, indent=2, ensure_ascii=False) + "\n").encode(errors="backslashreplace")
            if os.path.exists(path):
                write_private(paths.backups / str(path).replace("/", "-").lstrip("-")[-200:], path.read_bytes())
            if path.is_relative_to(paths.piton_home):
                write_private(path, content)
            else:
                write_user_file(path, content, paths.backups)
    except OSError as error:
        raise PitonError(f"{path} could not be saved: {error.strerror or error}.") from error


def save_setting(paths: Paths, key: str, value: str | None) -> None:
    """In Piton's own settings, so that a choice made here never affects Claude Code. None removes it."""

    def change(settings: Json) -> None:
        settings.pop(key, None)
        settings |= {} if value is None else {key: value}

    update_object(paths.settings, change, paths)
