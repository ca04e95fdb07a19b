"""What a draft becomes when it is sent: a prompt, a slash command or a shell command."""

from __future__ import annotations

import re

from ...engine.data import PitonError, Submission, counted, is_shell_line
from ...engine.mentions import mentions_in
from ...engine.session import Session
from ...widgets.prompt.chips import CHIP, Chips
from ..commands.table import INVOCATION, View, dispatch

# The model would read these, and the user cannot. Tag characters are let be in a flag, and joiners everywhere.
INVISIBLE = re.compile(
    "(\U0001f3f4[\U000e0061-\U000e007a]{4,6}\U000e007f)"
    "|[\u200b\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff\U000e0000-\U000e007f]"
)


def is_command(draft: str) -> bool:
    return is_shell_line(draft) or bool(INVOCATION.fullmatch(draft))


def as_text(text: str) -> str:
    """With the space that keeps it from being read as a command."""
    return f" {text}" if is_command(text) else text


def without_invisible(draft: str, chips: Chips) -> tuple[str, str]:
    """The cleaned draft, and what to say if that differs."""
    removed = 0

    def clean(text: str) -> str:
        nonlocal removed
        cleaned = text if text.isascii() else INVISIBLE.sub(r"\1", text)
        removed += len(text) - len(cleaned)
        return cleaned

    def clean_chip(found: re.Match[str]) -> str:
        content = next((paste.content for paste in chips.within(found[0])), "")
        return found[0] if (cleaned := clean(content)) == content else cleaned and chips.add(cleaned)

    draft = CHIP.sub(clean_chip, clean(draft))
    return draft, f"Removed {counted(removed, 'invisible character')}. Send it again if it reads right." * bool(removed)


def send_draft(session: Session, draft: str, chips: Chips) -> tuple[View | None, str]:
    """Only what was typed decides its kind: a chip is text, whatever it starts with. Also returns any warning."""
    text, pastes = chips.expanded(draft), chips.within(draft)
    expired = any(not paste.content for paste in pastes)
    if expired and (is_command(draft) or not text.strip()):
        raise PitonError("A paste in this draft has expired, so it was not sent. Paste it again.")
    if draft.startswith("!!"):
        return View("terminal", _command(text[2:])), ""
    if is_shell_line(draft):
        _command(text[1:])
        return session.submit(Submission(text, is_shell=True)), ""
    images, mentions = tuple(paste for paste in pastes if paste.media_type), mentions_in(CHIP.sub(" ", draft))
    if is_command(draft):
        return dispatch(session, text, mentions, images, chips.spans(draft)), ""
    session.submit(Submission(text, images, mentions, pasted=chips.spans(draft)))
    return None, "A paste had expired, so the message went without it." * expired


def _command(typed: str) -> str:
    if not typed.strip():
        raise PitonError("Type a shell command after !, or after !! for one that needs the terminal.")
    return typed.strip()
