"""Every slash command, declared once. Help, completion and the docs come from this table."""

from __future__ import annotations

import difflib
import re
from collections.abc import Callable
from typing import NamedTuple

from ...engine.data import PitonError
from ...engine.session import Session
from .model import switch_effort, switch_model


class View(NamedTuple):
    """What a command asks the screen to show or do."""

    name: str
    argument: str = ""


# A path such as /etc/hosts is not a command.
INVOCATION = re.compile(r"/([A-Za-z][\w:-]*)(?:\s+(.*))?", re.DOTALL)


class Command(NamedTuple):
    name: str
    description: str
    run: Callable[[Session, str], str | None]
    """Returns the name of a view, if it needs one."""
    argument: str = ""
    aliases: tuple[str, ...] = ()

    @property
    def usage(self) -> str:
        return f"/{self.name} {self.argument}".rstrip()


COMMANDS = (
    Command("help", "Show the commands and keys", lambda session, _: "help"),
    Command(
        "clear",
        "Start a new conversation",
        lambda session, _: session.after_turn("/clear", session.clear),
        aliases=("reset", "new"),
    ),
    Command("diff", "Review, revert and comment on changes", lambda session, _: "diff"),
    Command(
        "rewind",
        "Restore the code, the conversation or both",
        lambda session, _: "rewind",
        aliases=("checkpoint", "undo"),
    ),
    Command("redo", "Take the last rewind back", lambda session, _: "redo"),
    Command("model", "Choose the model", switch_model, argument="[name]"),
    Command("effort", "Set how hard the model works", switch_effort, argument="[level]"),
    Command("theme", "Choose the colours", lambda session, _: "theme", argument="[name]"),
    Command("vim", "Turn vim keys on or off", lambda session, _: "vim"),
    Command("keybindings", "List, search and change the keys", lambda session, _: "keybindings"),
    Command("exit", "Quit", lambda session, _: "exit", aliases=("quit",)),
)
BY_NAME = {name: command for command in COMMANDS for name in (command.name, *command.aliases)}


def dispatch(session: Session, text: str) -> View | None:
    """Run a command, or send anything else to the model."""
    if not (invocation := INVOCATION.fullmatch(text)):
        return session.submit(text)
    name, argument = invocation[1].lower(), (invocation[2] or "").strip()
    if not (command := BY_NAME.get(name)):
        nearest = "".join(f" Did you mean /{near}?" for near in difflib.get_close_matches(name, BY_NAME, 1))
        raise PitonError(f"Piton has no command /{name}.{nearest} To send it as text, put a space before it.")
    if argument and not command.argument:
        raise PitonError(f"/{command.name} takes nothing after it.")
    view = command.run(session, argument)
    return View(view, argument) if view else None


def complete(draft: str) -> list[Command]:
    """The commands that the draft is the start of, the closest first."""
    if not re.fullmatch(r"/[\w:-]{0,40}", draft):
        return []
    typed = draft[1:].lower()
    names = sorted((name for name in BY_NAME if name.startswith(typed)), key=lambda name: name != typed)
    return list(dict.fromkeys(BY_NAME[name] for name in names))
