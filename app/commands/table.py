"""Every slash command, declared once. Help, completion and the docs come from this table."""

from __future__ import annotations

import difflib
import re
from collections.abc import Callable
from typing import NamedTuple

from ...engine.data import PitonError, Submission
from ...engine.session import Session
from .account import log_out
from .config import configure
from .context import add_folder, set_compact_window
from .export import export_to
from .foreign import why_lacking
from .memory import init, switch_style
from .model import switch_effort, switch_fast, switch_model
from .permissions import plan, switch_sandbox
from .sessions import branch, change_folder, rename, resume
from .terminal_setup import set_up_terminal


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
        lambda session, name: session.after_turn(f"/clear {name}".strip(), lambda: session.clear(name)),
        argument="[name]",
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
    Command("fast", "Quicker replies at twice the price", switch_fast, argument="[on|off]"),
    Command("resume", "Go on with another session", resume, argument="[session]", aliases=("continue",)),
    Command("rename", "Name this session", rename, argument="[name]"),
    Command("branch", "Go on in a copy of this session", branch, argument="[name]"),
    Command("restart", "Start Piton again, in this session", lambda session, _: "restart", aliases=("update",)),
    Command("cd", "Move to another folder", change_folder, argument="<folder>"),
    Command("add-dir", "Open another folder to the agent", add_folder, argument="<folder>"),
    Command("compact", "Summarise the conversation, to make room", Session.compact, argument="[focus]"),
    Command("autocompact", "Set when that happens by itself", set_compact_window, argument="[auto|tokens]"),
    Command("context", "Show what fills the context window", lambda session, _: "context", argument="[all]"),
    Command("usage", "Show cost, tokens and cache hits", lambda session, _: "usage", aliases=("cost", "stats")),
    Command("btw", "Ask a side question, which is not kept", lambda session, _: "btw", argument="[question]"),
    Command("recap", "Sum the session up in one line", lambda session, _: "recap"),
    Command("plan", "Plan before changing anything; again, open the plan", plan, argument="[task]"),
    Command(
        "permissions",
        "Edit the rules, and see recent denials",
        lambda session, _: "permissions",
        aliases=("allowed-tools",),
    ),
    Command("sandbox", "Confine the agent's commands", switch_sandbox, argument="[on|ask|off]"),
    Command("init", "Have the agent write a CLAUDE.md", init),
    Command("memory", "Edit the instructions and the agent's memory", lambda session, _: "memory"),
    Command("output-style", "Choose how the agent writes", switch_style, argument="[name]"),
    Command("copy", "Copy a reply, or code from it", lambda session, _: "copy", argument="[N]"),
    Command("export", "Save the conversation as text", export_to, argument="[file]"),
    Command("focus", "Show only the last turn, or everything", lambda session, _: "focus"),
    Command("status", "Show the version, model, server and key", lambda session, _: "status"),
    Command("doctor", "Check the set-up", lambda session, _: "doctor", aliases=("checkup",)),
    Command("login", "Store an API key or a local server", lambda session, _: "login"),
    Command("logout", "Remove what is stored", log_out),
    Command("config", "See and change the settings", configure, argument="[key=value]", aliases=("settings",)),
    Command("terminal-setup", "Make Shift+Enter a new line", set_up_terminal),
    Command("theme", "Choose the colours", lambda session, _: "theme", argument="[name]"),
    Command("vim", "Turn vim keys on or off", lambda session, _: "vim"),
    Command("keybindings", "List, search and change the keys", lambda session, _: "keybindings"),
    Command("exit", "Quit", lambda session, _: "exit", aliases=("quit",)),
)
BY_NAME = {name: command for command in COMMANDS for name in (command.name, *command.aliases)}


def dispatch(session: Session, text: str, mentions: tuple[str, ...] = ()) -> View | None:
    """Run a command, or send anything else to the model."""
    if not (invocation := INVOCATION.fullmatch(text)):
        return session.submit(Submission(text, mentions=mentions))
    name, argument = invocation[1].lower(), (invocation[2] or "").strip()
    if not (command := BY_NAME.get(name)):
        if why := why_lacking(name):
            raise PitonError(why)
        nearest = "".join(f" Did you mean /{near}?" for near in difflib.get_close_matches(name, BY_NAME, 1))
        raise PitonError(f"Piton has no command /{name}.{nearest} To send it as text, put a space before it.")
    if argument and not command.argument:
        raise PitonError(f"/{command.name} takes nothing after it.")
    view = command.run(session, argument)
    return View(view, argument) if view else None


def matching_commands(typed: str) -> list[Command]:
    """By the start of a name, an alias or an inner word, the closest first."""
    wanted = "".join(_words(typed.lower()))
    if why_lacking(typed.lower()):  # Enter would run a command that merely starts the same
        return []

    def starts(name: str) -> list[str]:
        words = _words(name)
        return ["".join(words[first:]) for first in range(len(words))]

    names = [name for name in BY_NAME if any(start.startswith(wanted) for start in starts(name))]
    names.sort(
        key=lambda name: (name != typed.lower(), not starts(name)[0].startswith(wanted), BY_NAME[name].name != name)
    )
    return list(dict.fromkeys(BY_NAME[name] for name in names))


def _words(name: str) -> list[str]:
    return re.split("[:_-]", name)
