"""Before a large session that has left the prompt cache goes on: the offer to summarise it first."""

from __future__ import annotations

from collections.abc import Callable

from ...engine.config.json_files import save_setting
from ...engine.session import Session
from ...widgets.dialogs.dialog import paragraph
from .picking import Picker, menu

OFFERS = "offerSummaryOnResume"


def summary_offer(session: Session, run: Callable[[str], object], type_text: Callable[[str], None]) -> Picker | None:
    if not session.config.settings.get(OFFERS) or not (tokens := session.keeper.stale_tokens()):
        return None
    ways: dict[str, Callable[[], object]] = {
        "Go on from a summary": lambda: run("/compact"),
        "Go on as it is": lambda: None,
        "Go on as it is, and do not ask again": lambda: save_setting(session.config.paths, OFFERS, False),
    }
    why = (
        f"This session holds {tokens:,} tokens and has been idle for over an hour, so the next request pays for all "
        "of them again. A summary costs that once, and makes every later request smaller."
    )
    return menu("Resume", ways, preview=[paragraph((why, ""))], typed_past=type_text)
