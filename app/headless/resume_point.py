"""--resume-session-at: go on from an earlier message. The later ones stay in the log, as after a rewind."""

from __future__ import annotations

from ...engine.data import PitonError
from ...engine.history.targets import is_prompt
from ...engine.session import Session
from .sdk.rows import block_ids


def resume_at(session: Session, wanted: str, dropped_prompt: str | None) -> None:
    agent, rows = session.agent, session.log.rows
    if (place := next((at for at, row in enumerate(rows) if wanted in block_ids(row)), None)) is None:
        raise PitonError(f"--resume-session-at: the conversation has no message {wanted}.")
    later = [row for row in rows[place + 1 :] if row["type"] == "assistant" or is_prompt(row)]
    prompts = [row["uuid"] for row in later if is_prompt(row)]
    if dropped_prompt and later and (prompts != [dropped_prompt] or not is_prompt(later[0])):
        raise PitonError(f"Resume rejected by --resume-drops-turn: more than the turn {dropped_prompt} would be left.")
    if rows[place + 1 :]:
        agent.move("rewind", (session.log.session_id, rows[place]["uuid"]), agent.recorder.mark())
