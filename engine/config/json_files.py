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
    return parse_object(_read_text(path), str(path))


def _read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except UnicodeDecodeError as error:
        raise PitonError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except OSError as error:
        raise PitonError(f"{path} cannot be read: {error.strerror}.") from error


def update_text(path: Path, change: Callable[[str], str], paths: Paths) -> bool:
    """Change a file under a lock, keeping a backup. Returns whether there was anything to change."""
    from filelock import FileLock

    try:
        make_private_folder(paths.backups)
        with FileLock(paths.backups / ".lock", timeout=LOCK_TIMEOUT_SECONDS):
            old = _read_text(path)
            if (new := change(old)) == old:
                return False
            if os.path.exists(path):
                write_private(paths.backups / str(path).replace("/", "-").lstrip("-")[-200:], path.read_bytes())
            if path.is_relative_to(paths.piton_home):
                write_private(path, new.encode(errors="backslashreplace"))
            else:
                write_user_file(path, new.encode(errors="backslashreplace"), paths.backups)
    except OSError as error:
        raise PitonError(f"{path} could not be saved: {error.strerror or error}.") from error
    return True


def update_object(path: Path, change: Callable[[Json], None], paths: Paths) -> None:
    """The keys that `change` leaves alone are kept."""

    def rewrite(text: str) -> str:
        change(value := parse_object(text, str(path)))
        return json.dumps(value, indent=2, ensure_ascii=False) + "\n"

    update_text(path, rewrite, paths)


def save_setting(paths: Paths, key: str, value: object) -> None:
    """In Piton's own settings, so that a choice made here never affects Claude Code. None removes it."""

    def change(holder: Json) -> None:
        *groups, last = key.split(".")
        for group in groups:
            if not isinstance(holder := holder.setdefault(group, {}), dict):
                raise PitonError(f"{group} in {paths.settings} must be an object.")
        for name in [name for name in holder if name.lower() == last.lower()]:
            del holder[name]
        holder |= {} if value is None else {last: value}

    update_object(paths.settings, change, paths)
