"""/config: every setting, its value, and the file that the value comes from."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from ...engine.config.settings_table import SETTINGS
from ...engine.data import PitonError
from ...engine.files import write_private
from ...engine.session import Session
from ...widgets.lines import Span
from ..commands.config import POOLED, set_in_session, shown_value, without_markup
from .picking import STAY, Option, Picker, Stay

KEY_COLUMN = 34


def config_panel(
    session: Session, put_in_draft: Callable[[str], None], edit: Callable[[Path], None], changed: Callable[[], None]
) -> Picker:
    config = session.config
    stored = config.reload_settings()

    def options() -> list[Option]:
        return [option(key) for key in SETTINGS]

    def option(key: str) -> Option:
        layers = stored.layers(key)
        label = [
            (key.ljust(KEY_COLUMN - 1) + " ", ""),
            (shown_value(key, stored), "suggestion" if layers else "inactive"),
        ]
        source = layers[-1][1].name if layers else ""
        return Option(label, [(source, "inactive")], key, SETTINGS[key].description, describe(key))

    def describe(key: str) -> list[Span]:
        setting, layers = SETTINGS[key], stored.layers(key)
        spans = [(f"{key}\n", "bold"), (without_markup(setting.description), "")]
        spans += [(f"\nOne of {', '.join(setting.choices)}.", "inactive")] * bool(setting.choices)
        spans += [("\nA change holds from the next start.", "inactive")] * (not setting.live)
        for index, (value, source) in enumerate(reversed(layers)):
            outranked = " (outranked)" * bool(index and key not in POOLED)
            spans += [(f"\n{source.name}{outranked}: ", "inactive"), (shown_value(key, value=value), "")]
        return spans

    def save(key: str, value: object) -> object:
        nonlocal stored
        said, stored = set_in_session(session, key, value)
        changed()
        return Stay((said, "success"))

    def change(key: str | None) -> object:
        if not key:
            return STAY
        setting, value = SETTINGS[key], stored.get(key)
        if setting.kind is bool:
            return save(key, not value)
        if choices := setting.choices:
            return save(key, choices[(choices.index(value) + 1 if value in choices else 1) % len(choices)])
        if setting.kind in (list, dict):
            return open_file(key)
        return put_in_draft("/theme" if key == "theme" else f"/config {key}={'' if value is None else value}")

    def open_file(key: str | None) -> None:
        files = [source.path for _, source in stored.layers(key or next(iter(SETTINGS))) if source.path]
        if not files and not config.paths.settings.exists():
            try:
                write_private(config.paths.settings, b"{\n}\n")
            except OSError as error:
                raise PitonError(f"{config.paths.settings} cannot be written: {error.strerror}.") from error
        edit(files[-1] if files else config.paths.settings)

    actions = {
        "select:accept": change,
        "settings:reset": lambda key: save(key, None) if key else STAY,
        "settings:edit": open_file,
    }
    hints = [("select:accept", "change"), ("settings:reset", "unset"), ("settings:edit", "edit its file")]
    return Picker("Settings", options, actions, hints, "Settings", searchable=True, is_preview_short=True)
