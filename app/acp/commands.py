"""Slash commands in an editor, where a view is shown as text."""

from __future__ import annotations

from acp import schema

from ...engine.data import PitonError, Submission
from ...engine.session import Session
from ..commands.table import BY_NAME, INVOCATION, all_commands, deliver, is_unknown, learn_commands
from ..headless.text_views import view_text

# The editor knows a conversation by one id, so it alone may begin or open another.
THE_EDITORS = ("clear", "resume", "branch", "cd", "restart", "background", "fork", "stop", "exit")
NEED_THE_SCREEN = ("rewind", "redo", "copy", "focus", "login", "terminal-setup", "theme", "vim", "keybindings")


def offered_commands(session: Session) -> list[schema.AvailableCommand]:
    return [
        schema.AvailableCommand.model_validate(
            {"name": command.name, "description": command.description}
            | ({"input": {"hint": command.argument}} if command.argument else {})
        )
        for command in all_commands(session)
        if command.name not in (*THE_EDITORS, *NEED_THE_SCREEN)
    ]


async def send(session: Session, prompt: Submission) -> str | None:
    """Run a command, or send anything else to the model. Returns the text of a command's view."""
    command = (found := INVOCATION.fullmatch(prompt.text)) and BY_NAME.get(found[1].lower())
    if command and command.name in THE_EDITORS:
        raise PitonError(f"/{command.name} is not available in an editor. Start or open another thread there.")
    if is_unknown(session, prompt.text):
        await learn_commands(session)
    if not (view := deliver(session, prompt)):
        return None
    if (text := await view_text(session, view)) is None:
        if command and command.argument and command.name not in NEED_THE_SCREEN:
            raise PitonError(f"In an editor it needs its argument: {command.usage}")
        raise PitonError(f"That needs the full screen. Close this thread and run `piton -r {session.log.session_id}`.")
    return text
