"""The setting for the line-by-line front end."""

from __future__ import annotations

from .setting import Setting

SCREEN_READER_SETTINGS: dict[str, Setting] = {
    "axScreenReader": Setting(bool, False, "`true` gives [plain lines](screen-readers.md) in place of the screen."),
}
