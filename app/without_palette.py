"""Textual imports its command palette, with five kinds of widget, even for an App that turns it off.

That is a tenth of Piton's launch, so importing this module first puts an empty one in its place.
"""

import sys
from types import ModuleType

# What `textual.app` and `textual.theme` import. They use none of it until a palette opens.
NAMES = ("CommandListItem", "CommandPalette", "DiscoveryHit", "Hit", "Hits", "Provider", "SimpleProvider")

_empty = ModuleType("textual.command")
vars(_empty).update(dict.fromkeys(NAMES, object))
sys.modules.setdefault(_empty.__name__, _empty)
