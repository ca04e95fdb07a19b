"""/init and /output-style"""

from __future__ import annotations

from typing import Literal

from ...engine.context.styles import find_styles
from ...engine.context.system_prompt import prompt_part
from ...engine.data import PitonError
from ...engine.events import Notice
from ...engine.session import Session
from .config import change_setting


def init(session: Session, argument: str) -> None:
    """The transcript shows the command, and the model also gets what it means."""
    session.tell(prompt_part("init.md"))
    session.submit("/init")


def switch_style(session: Session, name: str) -> Literal["style"] | None:
    if not name:
        return "style"
    names = {style.name.lower(): style.name for style in find_styles(session.config, session.policy, lambda _: None)}
    if name.lower() not in names:
        raise PitonError(f"There is no output style {name}. Choose one of {', '.join(names.values())}.")
    return session.notify(Notice(change_setting(session.config, "outputStyle", names[name.lower()])[0]))
