"""/model, /effort, /fast and the thinking toggle."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal

from ...engine.config.json_files import save_setting
from ...engine.config.settings_table import EFFORT_LEVELS
from ...engine.data import PitonError
from ...engine.environment import is_on
from ...engine.events import Notice
from ...engine.model.catalogue import find_model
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


def switch_effort(session: Session, level: str, *, save: bool = True) -> Literal["effort"] | None:
    if not (level := level.lower()):
        return "effort"
    if level.startswith("ultracode"):
        raise PitonError("Piton has no ultracode, which runs Claude Code's workflows. Its effort is /effort xhigh.")
    if level not in (*EFFORT_LEVELS, "auto", "status"):
        raise PitonError(f"/effort takes one of {', '.join(EFFORT_LEVELS)}, auto or status.")
    if level != "status":
        session.set_effort(level)
    said = f"The effort of {session.model.name} is {session.status().effort or 'its own default'}"
    return (
        session.notify(Notice(f"{said}."))
        if level == "status"
        else _announce(session, said, _saved_effort(level if save else None))
    )


def switch_fast(session: Session, wanted: str) -> None:
    if wanted.lower() not in ("", "on", "off"):
        raise PitonError("/fast takes on or off.")
    config, is_fast = session.config, wanted.lower() == "on" if wanted else not session.status().fast
    said = f"Fast mode is {'on, at twice the price' if is_fast else 'off'}"
    if is_fast and is_on(config.env, "CLAUDE_CODE_DISABLE_FAST_MODE"):
        raise PitonError("Fast mode is turned off by CLAUDE_CODE_DISABLE_FAST_MODE.")
    if is_fast and not session.model.has_fast_mode:
        if not session.model.listed or not find_model("opus", config.env).has_fast_mode:
            raise PitonError(f"{session.model.name} has no fast mode.")
        session.notify(
            Notice(f"{session.model.name} has no fast mode, so {session.set_model('opus').name} takes over.")
        )
    session.choose(session.choices._replace(fast=is_fast))
    _announce(session, said, {} if config.settings.get("fastModePerSessionOptIn") else {"fastMode": is_fast})


def toggle_thinking(session: Session) -> None:
    was_off, before = session.status().thinking_off, session.choices
    session.choose(before._replace(thinking=was_off))
    if session.status().thinking_off != was_off:
        session.notify(Notice(f"Thinking is {'on' if was_off else 'off'} for this session, from the next turn."))
        return
    session.choose(before)
    model = session.model
    if was_off:
        raise PitonError("Thinking is turned off by MAX_THINKING_TOKENS.")
    if not model.thinking:
        raise PitonError(f"{model.name} has no thinking to switch.")
    when = f" at the effort {session.status().effort}" if model.can_disable_thinking else ""
    raise PitonError(f"{model.name} always thinks{when}. A lower /effort makes it think less.")


def _saved_effort(level: str | None) -> dict[str, str | None]:
    """The highest level is costly, so it lasts one session."""
    return {} if level in (None, "max") else {"effortLevel": None if level == "auto" else level}


def _announce(session: Session, said: str, settings: Mapping[str, object]) -> None:
    try:
        for key, value in settings.items():
            save_setting(session.config.paths, key, value)
    except PitonError as error:
        session.notify(Notice(f"{said} for this session. {error}", "warning"))
    else:
        session.notify(
            Notice(f"{said}, and that is saved as the default." if settings else f"{said} for this session.")
        )
