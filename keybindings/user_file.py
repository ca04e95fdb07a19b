"""Lay a user's keybindings.json over a keymap. A bad entry costs only itself."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Mapping
from typing import Any, Literal, NamedTuple

from . import foreign
from .actions import ACTIONS
from .keymap import Keymap
from .keystroke import nearest, parse_chord

# A terminal sends the last four as Enter, Esc, Tab and Backspace.
RESERVED = ("ctrl+c", "ctrl+d", "ctrl+m", "ctrl+[", "ctrl+i", "ctrl+h")


class Entry(NamedTuple):
    text: str
    outcome: Literal["applied", "ignored", "refused"]
    """An entry is ignored if it is valid but Piton lacks what it names."""
    why: str = ""


def apply_file(keymap: Keymap, content: Mapping[str, Any], commands: Container[str]) -> list[Entry]:
    """`commands` has the names that `command:NAME` can run."""
    blocks = _field(content, "bindings")
    if content and not isinstance(blocks, list):
        return [Entry("the file", "refused", 'it needs a list named "bindings"')]
    return [entry for block in blocks or () for entry in _apply_block(keymap, block, commands)]


def _apply_block(keymap: Keymap, block: Any, commands: Container[str]) -> Iterator[Entry]:
    written, bindings = _field(block, "context"), _field(block, "bindings")
    if not isinstance(written, str) or not isinstance(bindings, dict):
        yield Entry(str(block)[:70], "refused", 'a block needs a "context" and an object named "bindings"')
        return
    contexts = [*keymap.contexts, *foreign.CONTEXTS]
    if not (context := _known(written, contexts)):
        yield Entry(f"the block {written}", "refused", f"there is no such context{nearest(written, contexts)}")
        return
    for keys, action in bindings.items():
        text = f"{context}: {keys} = {'null' if action is None else action}"
        try:
            lacking = _apply_entry(keymap, context, keys, action, commands)
        except ValueError as error:
            yield Entry(text, "refused", str(error))
        else:
            yield Entry(text, "ignored", f"Piton has no {lacking}") if lacking else Entry(text, "applied")


def _apply_entry(keymap: Keymap, context: str, keys: str, written: Any, commands: Container[str]) -> str:
    """Returns what Piton lacks for it, if anything."""
    if not (chord := parse_chord(keys)):
        raise ValueError("the key is empty")
    action = None
    if written is not None:
        if not isinstance(written, str):
            raise ValueError("an action is text, or null to unbind the key")
        if written.lower().startswith("command:"):
            if (name := written.lower().removeprefix("command:")) not in commands:
                return f"command /{name}"
            action = f"command:{name}"
        elif not (action := _known(written, [*ACTIONS, *foreign.RENAMED_ACTIONS, *foreign.ACTIONS])):
            raise ValueError(f"there is no such action{nearest(written, [*ACTIONS, *foreign.ACTIONS])}")
        elif action in foreign.ACTIONS:
            return action
        action = foreign.RENAMED_ACTIONS.get(action, action)
    if context not in keymap.contexts:
        return f"context {context}"
    if chord[0] in RESERVED and action != keymap.action(context, chord):
        raise ValueError(f"{chord[0]} is reserved")
    keymap.bind_own(context, chord, action)
    return ""


def _field(holder: Any, name: str) -> Any:
    return (
        next((value for key, value in holder.items() if key.lower() == name), None)
        if isinstance(holder, Mapping)
        else None
    )


def _known(written: str, names: Iterable[str]) -> str | None:
    return next((name for name in names if name.lower() == written.strip().lower()), None)
