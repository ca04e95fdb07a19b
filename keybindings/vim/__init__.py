"""Vim for a text box, as a pure state machine: (state, key) -> (state, effects). It knows no screen and does no I/O.

`machine` hands a key to its mode, `grammar` reads a command from the pending keys, and `commands` carries it out: a
motion gives a target, and an operator consumes the range up to it. All of them change a private copy of `Editor`.
"""

from .model import Copy, Edge, Effect, Message
from .state import Mode, State, feed, handles, insert_text, selection, sync, with_clipboard

__all__ = [
    "Copy",
    "Edge",
    "Effect",
    "Message",
    "Mode",
    "State",
    "feed",
    "handles",
    "insert_text",
    "selection",
    "sync",
    "with_clipboard",
]
