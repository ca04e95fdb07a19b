"""Every slash command, declared once. Help, completion and the docs come from this table."""

from __future__ import annotations

import difflib
import re
from collections.abc import Callable
from typing import Literal, NamedTuple

from ...engine.data import PitonError
from ...engine.session import Session
from .model import switch_model

View = Literal["help", "exit", "rewind", "redo", "diff"]

# A path such as /etc/hosts is not a command.
INVOCATION = re.compile(r"/([A-Za-z][\w:-]*)(?:\s+(.*))?", re.DOTALL)


class Command(NamedTuple):
    name: str
    description: str
    run: Callable[[Session, str], View | None]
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
    Command("model", "Switch the model, or show the current one", switch_model, argument="[name]"),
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
    return command.run(session, argument)


def complete(draft: str) -> list[Command]:
    """The commands that the draft is the start of, the closest first."""
    if not re.fullmatch(r"/[\w:-]{0,40}", draft):
        return []
    typed = draft[1:].lower()
    names = sorted((name for name in BY_NAME if name.startswith(typed)), key=lambda name: name != typed)
    return list(dict.fromkeys(BY_NAME[name] for name in names))
