"""/model and /effort"""

from __future__ import annotations

from typing import Literal

from ...engine.config.json_files import save_setting
from ...engine.config.settings_table import EFFORT_LEVELS
from ...engine.data import PitonError
from ...engine.events import Notice
from ...engine.session import Session


def switch_model(session: Session, name: str) -> Literal["model"] | None:
    if len(name.split()) > 1:
        raise PitonError("/model takes one name, such as sonnet or claude-opus-5-5.")
    return use_model(session, name, save=True) if name else "model"


def use_model(session: Session, name: str, *, save: bool, effort: str | None = None) -> None:
    model = session.set_model(name)
    if effort:
        session.set_effort(effort)
    if not model.listed:  # it may be a typo, which must not break the next start
        session.notify(Notice(f"Using {model.id} for this session. Piton does not know its price."))
    else:
        _announce(session, f"Using {model.name}", {"model": name, **_saved_effort(effort)} if save else {})


def switch_effort(session: Session, level: str) -> Literal["model"] | None:
    if not (level := level.lower()):
        return "model"
    if level not in (*EFFORT_LEVELS, "auto", "status"):
        raise PitonError(f"/effort takes one of {', '.join(EFFORT_LEVELS)}, auto or status.")
    if level != "status":
        session.set_effort(level)
    said = f"The effort of {session.model.name} is {session.status().effort or 'its own default'}"
    return session.notify(Notice(f"{said}.")) if level == "status" else _announce(session, said, _saved_effort(level))


def _saved_effort(level: str | None) -> dict[str, str | None]:
    """The highest level is costly, so it lasts one session."""
    return {} if level in (None, "max") else {"effortLevel": None if level == "auto" else level}


def _announce(session: Session, said: str, settings: dict[str, str | None]) -> None:
    try:
        for key, value in settings.items():
            save_setting(session.config.paths, key, value)
    except PitonError as error:
        session.notify(Notice(f"{said} for this session. {error}", "warning"))
    else:
        session.notify(
            Notice(f"{said}, and that is saved as the default." if settings else f"{said} for this session.")
        )
