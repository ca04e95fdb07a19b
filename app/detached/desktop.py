"""Registering Piton's own kind of link with a freedesktop.org desktop. Only `piton open --register` does it."""

from __future__ import annotations

import re
import shutil
import subprocess
import sys
from pathlib import Path

from ...engine.config.load import Config
from ...engine.data import PitonError
from ..launch import own_command

SCHEME = "piton-cli"
MEDIA_TYPE = f"x-scheme-handler/{SCHEME}"
ENTRY_NAME = "piton-link.desktop"
ENTRY = f"""\
[Desktop Entry]
Type=Application
Name=Piton
Exec={{command}} %u
Terminal=true
NoDisplay=true
MimeType={MEDIA_TYPE};
"""
SETTERS = (["xdg-mime", "default", ENTRY_NAME, MEDIA_TYPE], ["gio", "mime", MEDIA_TYPE, ENTRY_NAME])


def register(config: Config) -> str:
    if config.settings.get("disableDeepLinkRegistration") == "disable":
        raise PitonError("The setting disableDeepLinkRegistration forbids it.")
    setter = next((argv for argv in SETTERS if shutil.which(argv[0])), None)
    if sys.platform == "darwin" or not setter:
        raise PitonError("Registering needs a Linux or BSD desktop with xdg-mime or gio. `piton open LINK` needs none.")
    path = _entry_path(config)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(ENTRY.format(command=" ".join(map(_quoted, own_command("open", "--")))), encoding="utf-8")
    except OSError as error:
        raise PitonError(f"{path} cannot be written: {error.strerror}.") from error
    done = subprocess.run(setter, env=config.env, capture_output=True, errors="replace")
    if done.returncode:
        raise PitonError(f"{setter[0]} could not register {path}: {done.stderr.strip()}")
    return f"{SCHEME}:// links now open in Piton, through {path}."


def unregister(config: Config) -> str:
    """A desktop passes over a default whose entry is gone."""
    path = _entry_path(config)
    try:
        path.unlink(missing_ok=True)
    except OSError as error:
        raise PitonError(f"{path} cannot be removed: {error.strerror}.") from error
    return f"{SCHEME}:// links no longer open in Piton."


def _entry_path(config: Config) -> Path:
    return Path(config.env.get("XDG_DATA_HOME") or config.paths.home / ".local/share", "applications", ENTRY_NAME)


def _quoted(word: str) -> str:
    """As an argument, and then as a value of the file. A plain word stays bare, as xdg-open knows no quotes."""
    if re.fullmatch(r"[\w./+-]+", word):
        return word
    return '"' + re.sub(r'(["`$\\])', r"\\\1", word).replace("\\", "\\\\").replace("%", "%%") + '"'
