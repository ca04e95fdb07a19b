"""/export, and writing text to a new file."""

from __future__ import annotations

from pathlib import Path
from typing import Literal

from ...engine.data import PitonError
from ...engine.events import Notice
from ...engine.history.export import plain_text
from ...engine.session import Session


def export_to(session: Session, name: str) -> Literal["export"] | None:
    if not (text := plain_text(session.log.rows)):
        raise PitonError("There is nothing to export yet.")
    if not (name := name.strip("\"'")):
        return "export"
    return write_new(session, session.config.paths.expand(name, session.config.project.cwd), text)


def write_new(session: Session, path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8", errors="replace") as file:
            file.write(text)
    except FileExistsError:
        raise PitonError(f"{path} exists already. Choose another name.") from None
    except (OSError, ValueError) as error:
        raise PitonError(f"{path} could not be written: {getattr(error, 'strerror', error)}.") from error
    session.notify(Notice(f"Wrote {session.config.paths.abbreviate(path)}."))
