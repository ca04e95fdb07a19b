"""/terminal-setup: make Shift+Enter a new line in terminals that send it as Enter."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Callable
from pathlib import Path

from ...engine.config.json_files import update_text
from ...engine.config.load import Config
from ...engine.data import Json, PitonError
from ...engine.events import Notice
from ...engine.session import Session

ALT_ENTER = "\x1b\r"
VS_CODE = {
    "key": "shift+enter",
    "command": "workbench.action.terminal.sendSequence",
    "args": {"text": ALT_ENTER},
    "when": "terminalFocus",
}
ZED = {"context": "Terminal", "bindings": {"shift-enter": ["terminal::SendText", ALT_ENTER]}}
ALACRITTY = '\n[[keyboard.bindings]]\nkey = "Return"\nmods = "Shift"\nchars = "\\u001B\\r"\n'
# Forks of VS Code give its name too, and their own only in the path of their helper.
EDITOR_FOLDERS = {"cursor": "Cursor", "windsurf": "Windsurf", "codium": "VSCodium", "insiders": "Code - Insiders"}
NATIVE = ("ghostty", "kitty", "iterm", "wezterm", "warp", "foot")
TMUX_ADVICE = """In tmux, add these lines to ~/.tmux.conf for Shift+Enter and notifications:
set -g allow-passthrough on
set -s extended-keys on
set -as terminal-features 'xterm*:extkeys'
Run /terminal-setup outside tmux for the terminal itself."""
OTHER_WAYS = "Ctrl+J, or \\ and Enter, makes a new line in every terminal."
COMMENTS = re.compile(r"(?:\s|//[^\n]*|/\*.*?\*/)*+", re.DOTALL)


def set_up_terminal(session: Session, _: str) -> None:
    session.notify(Notice(_set_up(session.config)))


def _set_up(config: Config) -> str:
    env, home = config.env, config.paths.home
    named = f"{env.get('TERM_PROGRAM', '')} {env.get('TERM', '')}".lower()
    folder = Path(env.get("XDG_CONFIG_HOME") or home / ".config")
    if "TMUX" in env:
        return TMUX_ADVICE
    if any(name in named for name in NATIVE):
        return "This terminal sends Shift+Enter as it is, so there is nothing to set up."
    if "SSH_CONNECTION" in env or "WSL_DISTRO_NAME" in env or "-server/" in env.get("VSCODE_GIT_ASKPASS_MAIN", ""):
        return f"The terminal's settings are on your own machine. There, make Shift+Enter send \\u001b\\r. {OTHER_WAYS}"
    if "vscode" in named:
        helper = env.get("VSCODE_GIT_ASKPASS_MAIN", "").lower()
        editor = next((name for mark, name in EDITOR_FOLDERS.items() if mark in helper), "Code")
        folder = home / "Library/Application Support" if sys.platform == "darwin" else folder
        return _add(config, folder / editor / "User/keybindings.json", lambda text: _with_entry(text, VS_CODE))
    if "zed" in named:
        return _add(config, folder / "zed/keymap.json", lambda text: _with_entry(text, ZED))
    if "alacritty" in named or "ALACRITTY_WINDOW_ID" in env:
        files = [folder / "alacritty/alacritty.toml", folder / "alacritty.toml", home / ".alacritty.toml"]
        return _add(config, next(filter(Path.exists, files), files[0]), _with_alacritty_binding)
    return f"Piton knows no way to set up Shift+Enter in this terminal. {OTHER_WAYS}"


def _add(config: Config, path: Path, change: Callable[[str], str]) -> str:
    name = config.paths.abbreviate(path)
    try:
        was_changed = update_text(path, change, config.paths)
    except (ValueError, RecursionError) as error:
        raise PitonError(f"{name} was left as it is: {error}. {OTHER_WAYS}") from error
    return (
        f"Shift+Enter now makes a new line. It is bound in {name}."
        if was_changed
        else f"{name} binds Shift+Enter already."
    )


def _with_entry(text: str, entry: Json) -> str:
    """Put into the text, so that its comments and layout survive."""
    import json5

    start = found.end() if (found := COMMENTS.match(text)) else 0
    if start == len(text):
        text, start = f"{text}\n[\n]\n".lstrip("\n"), len(f"{text}\n".lstrip("\n"))
    if not isinstance(entries := json5.loads(text), list):
        raise ValueError("it does not hold a list")
    written = (json.dumps(old).lower() for old in entries)
    if any(re.search(r'"shift[+-]enter"', old) and "terminal" in old for old in written):
        return text
    return f"{text[: start + 1]}\n  {json.dumps(entry)}{',' * bool(entries)}{text[start + 1 :]}"


def _with_alacritty_binding(text: str) -> str:
    import tomllib

    bindings = str(tomllib.loads(text).get("keyboard", "")).lower()
    if re.search(r"\{(?=[^}]*'(return|enter)')(?=[^}]*'shift')", bindings):
        return text
    tomllib.loads(text + ALACRITTY)  # a list of bindings that is written inline cannot be added to
    return text + ALACRITTY
