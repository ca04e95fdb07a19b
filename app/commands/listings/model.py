"""/model, without a name."""

from __future__ import annotations

from ....engine.model.catalogue import Model
from ....engine.session import Session
from ....widgets.numbers import short_count

PLANNING = "opusplan"


async def as_text(session: Session, _: str) -> str:
    await session.models.list_served()
    lines = [f"{name}: {about}" for name, about in models_in_words(session).items()]
    return "\n".join([*lines, "/model NAME switches."])


def models_in_words(session: Session) -> dict[str, str]:
    now = model_in_use(session)
    return {
        name: ", ".join(filter(None, [model.name, "in use" * (name == now), *model_figures(model)]))
        for name, model in model_choices(session).items()
    }


def model_in_use(session: Session) -> str:
    return PLANNING if session.models.has_planner else session.model.id


def model_choices(session: Session) -> dict[str, Model]:
    models = {model.id: model for model in session.models.offered()}
    pair = session.models.menu.among(["opus", "sonnet"])
    if len(pair) == 2 and all(model.id in models for model in pair):
        models[PLANNING] = pair[1]._replace(name="Opus Plan", description="Opus, then Sonnet")
    return models


def model_figures(model: Model) -> tuple[str, str]:
    """Its window and its price."""
    price = "price unknown"
    if model.prices:
        listed = model.prices[0][1]
        price = f"{'~' * model.price_estimated}${listed['input']:.2f} in, ${listed['output']:.2f} out"
    context = f"{short_count(model.context).replace('.0', '')} context" if model.context else ""
    return context, price.replace(".00", "")
