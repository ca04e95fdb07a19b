"""/model, /effort, /fast and the thinking toggle."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Literal

from ...engine import model_hooks
from ...engine.config.credentials import save_server
from ...engine.config.json_files import save_setting
from ...engine.config.settings_table import EFFORT_LEVELS
from ...engine.data import PitonError
from ...engine.environment import is_on
from ...engine.events import Notice
from ...engine.session import Session

WINDOW = re.compile(r"(?i)([1-9]\d{0,7})(k?)")
SMALLEST_WINDOW = 512


def switch_model(session: Session, argument: str) -> Literal["model"] | None:
    match argument.split():
        case []:
            return "model"
        case [name]:
            return use_model(session, name, save=True, source="command")
        case [name, size] if window := WINDOW.fullmatch(size.replace(",", "")):
            return _use_with_window(session, name, int(window[1]) * (1024 if window[2] else 1))
        case _:
            raise PitonError("/model takes one name, such as sonnet, and for a local model its window, such as 32k.")


def use_model(session: Session, name: str, *, save: bool, effort: str | None = None, source: str = "picker") -> None:
    model_hooks.switch_model(session.agent, name, source, lambda: _use(session, name, save, effort))


def _use(session: Session, name: str, save: bool, effort: str | None) -> None:
    models, model = session.models, session.set_model(name)
    save &= session.agent.attended
    if effort:
        session.set_effort(effort)
    said = "Using Opus in plan mode and Sonnet otherwise" if models.has_planner else f"Using {model.name}"
    if model.listed or model.id in (offered.id for offered in models.menu.offered()):
        announce_choice(session, said, {"model": name, **_saved_effort(effort)} if save else {})
    elif save and (server := models.endpoint) and server.model and server.base_url and model.id in models.served:
        save_server(session.config.paths, server.base_url, model.id)
        session.notify(Notice(f"{said}, and that is saved as the default."))
    else:  # it may be a typo, which must not break the next start
        session.notify(Notice(f"Using {model.id} for this session. Piton does not know its price."))


def _use_with_window(session: Session, name: str, tokens: int) -> None:
    config, model = session.config, session.models.menu.find(name)
    if model.listed:
        raise PitonError(f"Piton knows the window of {model.name}. CLAUDE_CODE_MAX_CONTEXT_TOKENS overrides it.")
    if tokens < SMALLEST_WINDOW:
        raise PitonError(f"No window is as small as {tokens} tokens. Did you mean {tokens}k?")
    own = (item for item, source in config.settings.pooled("contextWindows") if source.path == config.paths.settings)
    save_setting(config.paths, "contextWindows", {**dict(own), model.id: tokens})
    config.reload_settings()

    def use() -> None:
        session.set_model(name)
        session.notify(Notice(f"Using {model.name}. Its window of {tokens:,} tokens is saved."))

    model_hooks.switch_model(session.agent, name, "command", use)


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
        else announce_choice(session, said, _saved_effort(level if save else None))
    )


def switch_fast(session: Session, wanted: str) -> None:
    if wanted.lower() not in ("", "on", "off"):
        raise PitonError("/fast takes on or off.")
    config, is_fast = session.config, wanted.lower() == "on" if wanted else not session.status().fast
    said = f"Fast mode is {'on, at twice the price' if is_fast else 'off'}"
    if is_fast and is_on(config.env, "CLAUDE_CODE_DISABLE_FAST_MODE"):
        raise PitonError("Fast mode is turned off by CLAUDE_CODE_DISABLE_FAST_MODE.")
    if is_fast and not session.model.has_fast_mode:
        if not session.model.listed or not any(opus.has_fast_mode for opus in session.models.menu.among(["opus"])):
            raise PitonError(f"{session.model.name} has no fast mode.")
        session.notify(
            Notice(f"{session.model.name} has no fast mode, so {session.set_model('opus').name} takes over.")
        )
    session.choose(session.choices._replace(fast=is_fast))
    announce_choice(session, said, {} if config.settings.get("fastModePerSessionOptIn") else {"fastMode": is_fast})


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


def announce_choice(session: Session, said: str, settings: Mapping[str, object]) -> None:
    """What a script chooses is not the user's default."""
    settings = settings if session.agent.attended else {}
    try:
        for key, value in settings.items():
            save_setting(session.config.paths, key, value)
    except PitonError as error:
        session.notify(Notice(f"{said} for this session. {error}", "warning"))
    else:
        session.notify(
            Notice(f"{said}, and that is saved as the default." if settings else f"{said} for this session.")
        )
