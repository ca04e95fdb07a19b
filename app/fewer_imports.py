"""Imports are nine tenths of a launch. This leaves out those that nothing uses."""

import sys
from types import ModuleType

from ..engine.lazy_packages import import_when_called, use_lazy_imports

LAZY_LIBRARIES = {"anthropic", "rich", "textual"}
# Textual imports its command palette, with five kinds of widget, even for an App that turns it off.
# These are the names that `textual.app` and `textual.theme` take. They use none of them until a palette opens.
PALETTE = ("CommandListItem", "CommandPalette", "DiscoveryHit", "Hit", "Hits", "Provider", "SimpleProvider")


def trim_imports() -> None:
    use_lazy_imports(LAZY_LIBRARIES)
    empty = ModuleType("textual.command")
    vars(empty).update(dict.fromkeys(PALETTE, object))
    sys.modules.setdefault(empty.__name__, empty)
    import_when_called("textual.canvas", "Canvas", "Rectangle")
    import_when_called("textual.markup", "parse_style")
    import_when_called("platformdirs", "user_downloads_path")
