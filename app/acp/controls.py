"""What an editor shows around the transcript: mode, model, effort, commands, the task list, usage and the title."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from acp import schema

from ...engine.data import Json, PitonError
from ...engine.extensions.task_list.items import Items
from ...engine.permissions.modes import MODES, why_unavailable
from ...engine.session import Session
from ..commands.model import use_model
from .commands import offered_commands


def controls_of(session: Session) -> Json:
    """The fields of the answer to a new or a loaded session."""
    modes = [schema.SessionMode(id=mode, name=name) for mode, name in _modes(session)]
    state = schema.SessionModeState(current_mode_id=session.policy.mode, available_modes=modes)
    return {"modes": state, "config_options": options_of(session)}


def options_of(session: Session) -> list[Any]:
    model, models = session.model, ((model.id, model.name) for model in session.models.offered())
    options = [
        _select("mode", "mode", session.policy.mode, _modes(session)),
        _select("model", "model", model.id, models),
    ]
    if model.efforts:
        levels = ((level, level.capitalize()) for level in ("auto", *model.efforts))
        options.append(_select("effort", "thought_level", session.status().effort or "auto", levels))
    return options


def set_option(session: Session, name: str, value: str | bool) -> None:
    """For this session only."""
    if not (option := next((option for option in options_of(session) if option.id == name), None)):
        raise PitonError(f"This session has no option {name}.")
    if not isinstance(value, str) or value not in [choice.value for choice in option.options]:
        raise PitonError(f"The {name} must be one of {', '.join(choice.value for choice in option.options)}.")
    setters = {"mode": session.set_mode, "effort": session.set_effort}
    if name in setters:
        setters[name](value)
    else:
        use_model(session, value, save=False)


def state_of(session: Session) -> Iterator[Any]:
    """At most one update of each kind."""
    status = session.status()
    yield schema.CurrentModeUpdate(current_mode_id=status.mode)
    yield schema.ConfigOptionUpdate(config_options=options_of(session))
    yield schema.AvailableCommandsUpdate(available_commands=offered_commands(session))
    items = Items(session.log).all.values()
    entries = [schema.PlanEntry(content=item["subject"], priority="medium", status=item["status"]) for item in items]
    yield schema.AgentPlanUpdate(entries=entries)
    if status.context_tokens and status.context_window:
        cost = None if status.cost is None else schema.Cost(amount=status.cost, currency="USD")
        yield schema.UsageUpdate(used=status.context_tokens, size=status.context_window, cost=cost)
    if title := session.keeper.title:
        yield schema.SessionInfoUpdate(title=title)


def usage_of(session: Session) -> schema.Usage:
    """Of the whole session, as the protocol has it."""
    spent = [usage for usage, _ in session.ledger.by_model.values()]
    return schema.Usage(
        total_tokens=sum(usage.prompt_tokens + usage.output_tokens for usage in spent),
        input_tokens=sum(usage.input_tokens for usage in spent),
        output_tokens=sum(usage.output_tokens for usage in spent),
        cached_read_tokens=sum(usage.cache_read_input_tokens for usage in spent),
        cached_write_tokens=sum(usage.cache_creation_input_tokens for usage in spent),
    )


def _modes(session: Session) -> list[tuple[str, str]]:
    return [(mode, label.capitalize()) for mode, label in MODES.items() if not why_unavailable(mode, session.config)]


def _select(name: str, category: str, current: str, choices: Iterable[tuple[str, str]]) -> Any:
    options = [schema.SessionConfigSelectOption(value=value, name=label) for value, label in choices]
    return schema.SessionConfigOptionSelect(
        id=name, name=name.capitalize(), category=category, current_value=current, options=options
    )
