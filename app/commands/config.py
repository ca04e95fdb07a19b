"""/config key=value, and how a setting is changed and shown."""

from __future__ import annotations

import json
import re
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any, Literal

from ...engine.config.json_files import save_setting
from ...engine.config.load import Config
from ...engine.config.settings import KIND_NAMES, Settings
from ...engine.config.settings_table import SETTINGS
from ...engine.data import PitonError
from ...engine.events import Notice, SettingsChanged

if TYPE_CHECKING:
    from ...engine.session import Session

POOLED = (
    "env",
    *(
        key
        for key, setting in SETTINGS.items()
        if setting.kind is list and key.startswith(("permissions.", "autoMode.", "sandbox."))
    ),
)
SWITCHES = {"true": True, "on": True, "yes": True, "false": False, "off": False, "no": False}
KEYS = {key.lower(): key for key in SETTINGS}
ASSIGNMENT = re.compile(r"(?:^|\s+)([\w.]+)=")


def configure(session: Session, argument: str) -> Literal["config"] | None:
    """A value runs up to the next setting's name, so a command needs no quotes. All are checked before any is saved."""
    if not argument:
        return "config"
    starts = [found for found in ASSIGNMENT.finditer(argument) if not found.start() or found[1].lower() in KEYS]
    if not starts or starts[0].start():
        raise PitonError("/config takes key=value, such as /config verbose=true. Alone, it lists the keys.")
    ends = [found.start() for found in starts[1:]] + [len(argument)]
    changes = [_parse(found[1], argument[found.end() : end].strip()) for found, end in zip(starts, ends, strict=True)]
    for key, value in changes:
        session.notify(Notice(set_in_session(session, key, value)[0]))
    return session.notify(SettingsChanged())


def set_in_session(session: Session, key: str, value: object) -> tuple[str, Settings]:
    """It takes the place of what was chosen earlier in the session."""
    outcome = change_setting(session.config, key, value)
    if key == "effortLevel":
        session.choose(session.choices._replace(effort=value if isinstance(value, str) else None))
    elif key == "alwaysThinkingEnabled":
        session.choose(session.choices._replace(thinking=None))
    return outcome


def change_setting(config: Config, key: str, value: object) -> tuple[str, Settings]:
    """Returns what to say, and what the files hold now."""
    save_setting(config.paths, key, value)
    stored, own = config.reload_settings(), config.paths.abbreviate(config.paths.settings)
    said = f"{key} is unset in {own}" if value is None else f"{key} is {shown_value(key, value=value)} in {own}"
    if (layers := stored.layers(key)) and layers[-1][1].name != own and key not in POOLED:
        return f"{said}, but {layers[-1][1].name} sets it to {shown_value(key, stored)}.", stored
    return said + ("." if SETTINGS[key].live else ", from the next start."), stored


def shown_value(key: str, settings: Settings | None = None, value: Any = None) -> str:
    if settings:
        value = [entry for entry, _ in settings.pooled(key)] if key in POOLED else settings.get(key)
    if key == "env":  # its values are often secrets
        value = list(dict(value))
    if value in (None, "", [], {}):
        return "–"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def without_markup(description: str) -> str:
    return re.sub(r"\[([^]]*)\]\([^)]*\)", r"\1", description).replace("`", "")


def _parse(name: str, text: str) -> tuple[str, object]:
    if not (key := KEYS.get(name.lower())):
        nearest = "".join(f" Did you mean {KEYS[near]}?" for near in get_close_matches(name.lower(), KEYS, 1))
        raise PitonError(f"Piton has no setting {name}.{nearest}")
    setting = SETTINGS[key]
    if not text:
        return key, None
    if setting.kind is str:
        text = text[1:-1] if re.fullmatch(r""""[^"]*"|'[^']*'""", text) else text
        if setting.choices and text.lower() not in setting.choices:
            raise PitonError(f"{key} must be one of {', '.join(setting.choices)}.")
        return key, text.lower() if setting.choices else text
    try:
        value = SWITCHES.get(text.lower()) if setting.kind is bool else json.loads(text)
    except (ValueError, RecursionError):
        value = None
    if type(value) is not setting.kind:
        raise PitonError(f"{key} must be {KIND_NAMES[setting.kind]}{', as JSON' * (setting.kind in (list, dict))}.")
    return key, value
