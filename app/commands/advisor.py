"""/advisor."""

from __future__ import annotations

from typing import Literal

from ...engine.data import PitonError
from ...engine.model.advisor import obstacle
from ...engine.model.catalogue import Model
from ...engine.session import Session
from .model import announce_choice


def switch_advisor(session: Session, name: str) -> Literal["advisor"] | None:
    if session.config.settings.managed("advisorModel") is not None:
        raise PitonError("The managed settings choose the advisor.")
    if not name:
        return "advisor"
    if name.lower() == "off":
        name, said = "", "The advisor is off"
    elif problem := obstacle(advisor := session.models.menu.find(name), session.model, session.config.env):
        raise PitonError(f"{advisor.name} cannot be the advisor: {problem}.")
    else:
        said = f"The advisor is {advisor.name}"
    session.choose(session.choices._replace(advisor=name))
    return announce_choice(session, said, {"advisorModel": name})


def able_advisors(session: Session) -> list[Model]:
    """Raises PitonError if there is none."""
    problems = {model.id: obstacle(model, session.model, session.config.env) for model in session.models.offered()}
    if all(problems.values()):
        raise PitonError(f"There can be no advisor: {problems[session.model.id]}.")
    return [model for model in session.models.offered() if not problems[model.id]]
