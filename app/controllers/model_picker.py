"""The list of models, with the effort for the selected one, and the list of efforts alone."""

from __future__ import annotations

from ...engine.data import PitonError
from ...engine.model.catalogue import Model
from ...engine.model.request import chosen_advisor
from ...engine.session import Session
from ..commands.advisor import able_advisors, switch_advisor
from ..commands.listings.model import model_choices, model_figures, model_in_use
from ..commands.model import switch_effort, use_model
from .picking import STAY, Option, Picker

WIDEST_NAME = 24
EFFORTS = {
    "auto": "The model's own default",
    "low": "Quickest and cheapest, for simple tasks",
    "medium": "A balance, for everyday work",
    "high": "More thought, for hard problems",
    "xhigh": "More still, for long and tangled work",
    "max": "All that it can, at any cost; lasts one session",
}


def model_picker(session: Session) -> Picker:
    session.models.list_served()
    selected, effort = session.model, session.status().effort
    current = model_in_use(session)

    def moved(model_id: str) -> None:
        nonlocal selected
        selected = model_choices(session).get(model_id, selected)

    def options() -> list[Option]:
        models = model_choices(session)
        width = min(max(len(model.name) for model in models.values()), WIDEST_NAME)
        return [_option(name, model, width, name == current) for name, model in models.items()]

    def shown_effort() -> str | None:
        return effort if effort in selected.efforts else None

    def change_effort(step: int) -> object:
        nonlocal effort
        levels = [None, *selected.efforts]
        effort = levels[max(0, min(levels.index(shown_effort()) + step, len(levels) - 1))]
        return STAY

    def use(model_id: str, save: bool) -> None:
        use_model(session, model_id, save=save, effort=shown_effort() or "auto")

    actions = {
        "select:accept": lambda model_id: use(model_id, save=True),
        "modelPicker:thisSessionOnly": lambda model_id: use(model_id, save=False),
        "modelPicker:decreaseEffort": lambda _: change_effort(-1),
        "modelPicker:increaseEffort": lambda _: change_effort(1),
    }
    hints = [
        ("select:accept", "make default"),
        ("modelPicker:thisSessionOnly", "this session"),
        ("modelPicker:increaseEffort", "effort"),
    ]

    def title() -> str:
        return f"effort ‹ {shown_effort() or 'auto'} ›" if selected.efforts else "no effort levels"

    return Picker("Model", options, actions, hints, "ModelPicker", title, selected=current, moved=moved)


def effort_picker(session: Session) -> Picker:
    if not session.model.efforts:
        raise PitonError(f"{session.model.name} has no effort levels.")
    name, current = session.model.name, session.status().effort
    options = [
        Option([(f"{level:8}", "bold" * (level == current)), (EFFORTS.get(level, ""), "inactive")], [], level)
        for level in ("auto", *session.model.efforts)
    ]
    actions = {
        "select:accept": lambda level: switch_effort(session, level),
        "effortSlider:thisSessionOnly": lambda level: switch_effort(session, level, save=False),
    }
    hints = [("select:accept", "make default"), ("effortSlider:thisSessionOnly", "this session")]
    return Picker("Effort", lambda: options, actions, hints, "EffortSlider", lambda: name, selected=current)


def advisor_picker(session: Session) -> Picker:
    chosen = session.models.menu.among([chosen_advisor(session.config, session.choices)])
    current = chosen[0].id if chosen else "off"
    models = (_option(model.id, model, 0, model.id == current) for model in able_advisors(session))
    options = [Option([("Off", "")], [], "off"), *models]
    actions = {"select:accept": lambda name: switch_advisor(session, name)}
    return Picker("Advisor", lambda: options, actions, [("select:accept", "make default")], selected=current)


def _option(name: str, model: Model, width: int, is_current: bool) -> Option:
    context, price = model_figures(model)
    about = model.description or model.id * (model.id != model.name)
    label = [(model.name.ljust(max(width, 12)) + " ", "bold" if is_current else ""), (about, "inactive")]
    return Option(label, [(f"{context:>12}  {price:>21}", "inactive")], name)
