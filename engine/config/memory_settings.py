"""The keys of the settings table for instructions, auto memory and output styles."""

from __future__ import annotations

from .setting import Setting

MEMORY_SETTINGS = {
    "outputStyle": Setting(str, "Default", "The [output style](memory.md#output-styles).", live=True),
    "claudeMdExcludes": Setting(list, [], "Globs of [instruction files](memory.md) to leave out.", live=True),
    "claudeMd": Setting(str, None, "In managed settings, instructions for every session.", personal=True),
    "autoMemoryEnabled": Setting(
        bool, True, "`false` turns [auto memory](memory.md#auto-memory) off.", live=True, strict=False
    ),
    "autoMemoryDirectory": Setting(
        str, None, "Another folder for it. A relative path starts at your home folder.", personal=True
    ),
}
