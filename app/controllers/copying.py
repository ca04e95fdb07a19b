"""/copy and /export"""

from __future__ import annotations

from itertools import count, islice
from pathlib import Path

from ...engine.data import PitonError, counted
from ...engine.history.export import plain_text
from ...engine.history.fold import answers
from ...engine.session import Session
from ..commands.export import export_to, write_new
from .picking import Option, Picker, menu
from .stage import Stage


def copy_reply(stage: Stage, session: Session, argument: str) -> Picker | None:
    """A reply without code is copied at once."""
    from markdown_it import MarkdownIt

    if argument and not (argument.isdecimal() and int(argument[:9]) > 0):
        raise PitonError("/copy takes a number: 1 for the latest reply, 2 for the one before.")
    replies = list(islice(answers(session.log.rows), wanted := int(argument[:9] or 1)))
    if len(replies) < wanted:
        raise PitonError(
            f"This conversation has {counted(len(replies), 'reply', 'replies') if replies else 'no reply yet'}."
        )
    reply = replies[-1].strip("\n")
    fences = [token for token in MarkdownIt().parse(reply) if token.type in ("fence", "code_block")]
    if not fences:
        return stage.copy(reply, "the reply")
    parts = [("The whole reply", "md", reply)]
    parts += [
        (f.content.strip().partition("\n")[0], f.info.partition(" ")[0], f.content.removesuffix("\n")) for f in fences
    ]
    options = [
        Option(
            [(name, "")],
            [(f"{kind}  {counted(len(text.splitlines()), 'line')}", "inactive")],
            text,
            about=[(text, "inactive")],
        )
        for name, kind, text in parts
    ]

    def write(text: str) -> None:
        write_new(session, _unused(session, "reply" if text is reply else "snippet"), text + "\n")

    actions = {
        "select:accept": lambda text: stage.copy(text, "the reply" if text is reply else "the code"),
        "copy:write": write,
    }
    hints = [("select:accept", "copy"), ("copy:write", "write to a file")]
    return Picker("Copy", lambda: options, actions, hints, "CopyPicker")


def export_picker(stage: Stage, session: Session) -> Picker:
    path = _unused(session, "conversation")
    choices = {
        "Copy to the clipboard": lambda: stage.copy(plain_text(session.log.rows), "the conversation"),
        f"Write {path.name}": lambda: export_to(session, str(path)),
    }
    return menu("Export", choices)


def _unused(session: Session, stem: str) -> Path:
    paths = (session.config.project.cwd / f"{stem}{f'-{number}' * (number > 1)}.txt" for number in count(1))
    return next(path for path in paths if not path.exists())
