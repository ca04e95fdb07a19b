"""Every slash command, declared once. Help, completion and the docs come from this table."""

from __future__ import annotations

import asyncio
import difflib
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ...engine.data import Paste, PitonError, Submission
from ...engine.extension import PromptCommand
from ...engine.session import Session
from ..debug_log import debug_log_news
from .account import log_out
from .advisor import switch_advisor
from .config import configure
from .context import add_folder, set_compact_window
from .export import export_to
from .foreign import refusal
from .memory import init, switch_style
from .model import switch_effort, switch_fast, switch_model
from .permissions import plan, switch_sandbox
from .sessions import branch, change_folder, if_stored, rename, resume
from .terminal_setup import set_up_terminal


class View(NamedTuple):
    """What a command asks the screen to show or do."""

    name: str
    argument: str = ""


# A path such as /etc/hosts is not a command.
INVOCATION = re.compile(r"/(\w[\w:.-]*|[\w./-]+:[\w.-]+)(?:\s+(.*))?", re.DOTALL)
# Other names, such as /notes.txt, are text unless a command has them.
USUAL_NAME = re.compile(r"[a-z][\w:-]*")
LONGEST_DESCRIPTION, WIDEST_USAGE = 200, 36
Spans = tuple[tuple[int, int], ...]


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

    @property
    def short_usage(self) -> str:
        """For a column, which one long hint must not widen."""
        return self.usage if len(self.usage) <= WIDEST_USAGE else f"{self.usage[: WIDEST_USAGE - 1]}…"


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
    Command("advisor", "Choose a model that the agent may consult", switch_advisor, argument="[model|off]"),
    Command("resume", "Go on with another session", resume, argument="[session]", aliases=("continue",)),
    Command("rename", "Name this session", rename, argument="[name]"),
    Command("branch", "Go on in a copy of this session", branch, argument="[name]"),
    Command("background", "Go on in the background", if_stored("background"), "[prompt]", ("bg",)),
    Command("fork", "Start a copy of this session in the background", if_stored("fork"), "[prompt]"),
    Command("stop", "End this background session", lambda session, _: "stop"),
    Command("restart", "Start Piton again, in this session", if_stored("restart"), aliases=("update",)),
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
    Command("skills", "List the skills, and choose which the agent sees", lambda session, _: "skills"),
    Command("reload-skills", "Read the skills again", lambda session, _: "reload-skills"),
    Command("agents", "List the kinds of subagent", lambda session, _: "agents"),
    Command("tasks", "Watch and stop background work", lambda session, _: "tasks", aliases=("bashes",)),
    Command("hooks", "Show the hooks and their last runs", lambda session, _: "hooks"),
    Command("mcp", "Manage MCP servers", lambda session, _: "mcp", argument="[reconnect|enable|disable NAME]"),
    Command("plugin", "Manage plugins", lambda session, _: "plugin", argument="[action]", aliases=("plugins",)),
    Command("reload-plugins", "Read the plugins again", lambda session, _: "reload-plugins", argument="[--force]"),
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
    Command("color", "Colour the prompt, to tell sessions apart", lambda session, _: "color", argument="[colour]"),
    Command("vim", "Turn vim keys on or off", lambda session, _: "vim"),
    Command("keybindings", "List, search and change the keys", lambda session, _: "keybindings"),
    Command("exit", "Quit, or detach from a background session", lambda session, _: "exit", aliases=("quit",)),
)
BY_NAME = {name: command for command in COMMANDS for name in (command.name, *command.aliases)}


def all_commands(session: Session) -> list[Command]:
    """Piton's own, then those of the extensions under the names that are left."""
    names: dict[PromptCommand, list[str]] = {}
    for name, command in reversed(session.agent.commands().items()):
        if name not in BY_NAME:
            names.setdefault(command, []).append(name)
    return [*COMMANDS, *sorted((_listed(command, free) for command, free in names.items()), key=lambda c: c.name)]


def is_unknown(session: Session, text: str) -> bool:
    """Whether it names a command that only `learn_commands` could still find."""
    name = (found := INVOCATION.fullmatch(text)) and found[1].lower()
    return bool(name) and name not in BY_NAME and name not in session.agent.commands()


async def learn_commands(session: Session) -> None:
    await session.warm_up()
    await asyncio.gather(*(extension.refresh() for extension in session.agent.extensions))


def dispatch(
    session: Session, text: str, mentions: tuple[str, ...] = (), images: tuple[Paste, ...] = (), pasted: Spans = ()
) -> View | None:
    """Run a command, or send anything else to the model."""
    return deliver(session, Submission(text, images, mentions, pasted=pasted))


def deliver(session: Session, submission: Submission) -> View | None:
    if not (invocation := INVOCATION.fullmatch(submission.text)):
        return session.submit(submission)
    name, argument = invocation[1].lower(), (invocation[2] or "").strip()
    if command := BY_NAME.get(name):
        if argument and not command.argument:
            raise PitonError(f"/{command.name} takes nothing after it.")
        view = command.run(session, argument)
        return View(view, argument) if view else None
    if theirs := session.agent.commands().get(name):
        if (theirs.name, theirs.source) == ("debug", "bundled"):
            session.tell(debug_log_news(session.config))
        return session.submit(submission._replace(command=(name, argument)))
    if not USUAL_NAME.fullmatch(name):
        return session.submit(submission)
    near = difflib.get_close_matches(name, [*BY_NAME, *session.agent.commands()], 1)
    nearest = f" Did you mean /{near[0]}?" if near else ""
    raise PitonError(
        refusal(name) or f"Piton has no command /{name}.{nearest} To send it as text, put a space before it."
    )


def matching_commands(typed: str, commands: Sequence[Command] = COMMANDS) -> list[Command]:
    """By the start of a name, an alias or an inner word, the closest first."""
    typed, by_name = typed.lower(), {name: c for c in commands for name in (c.name, *c.aliases)}
    wanted = "".join(_words(typed))
    if refusal(typed) and typed not in by_name:  # Enter would run a command that merely starts the same
        return []

    def starts(name: str) -> list[str]:
        words = _words(name)
        return ["".join(words[first:]) for first in range(len(words))]

    names = [name for name in by_name if any(start.startswith(wanted) for start in starts(name))]
    names.sort(key=lambda name: (name != typed, not starts(name)[0].startswith(wanted), by_name[name].name != name))
    return list(dict.fromkeys(by_name[name] for name in names))


def _listed(command: PromptCommand, names: list[str]) -> Command:
    name, *aliases = sorted(names, key=lambda name: name != command.name.lower())
    source = f"({command.source}) " if command.source not in ("", "bundled") else ""
    description = source + " ".join(command.description[:LONGEST_DESCRIPTION].split())
    return Command(name, description, lambda session, _: None, command.argument, tuple(aliases))


def _words(name: str) -> list[str]:
    return re.split("[:_./-]", name)
