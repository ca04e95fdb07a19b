"""/model"""

from __future__ import annotations

from ...engine.config.json_files import update_object
from ...engine.data import PitonError
from ...engine.events import Notice
from ...engine.model.catalogue import aliases
from ...engine.session import Session


def switch_model(session: Session, name: str) -> None:
    if not name:
        choices = f"Switch with /model and an id, or one of {', '.join(aliases())}."
        return session.notify(Notice(f"The model is {session.model.id}. {choices}"))
    if len(name.split()) > 1:
        raise PitonError("/model takes one name, such as sonnet or claude-opus-5-5.")
    model, paths = session.set_model(name), session.config.paths
    if not model.listed:  # it may be a typo, which must not break the next start
        return session.notify(Notice(f"Using {model.id} for this session. Piton does not know its price."))
    try:
        update_object(paths.settings, lambda settings: settings.update(model=name), paths)
    except PitonError as error:
        return session.notify(Notice(f"Using {model.name} for this session. {error}", "warning"))
    return session.notify(Notice(f"Using {model.name}, and saved it as the default."))
