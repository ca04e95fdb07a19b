"""The session that follows this one after /resume, /branch or /cd, for any front end that has a terminal."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from ..engine.config.load import Config
from ..engine.data import PitonError
from ..engine.events import Notice
from ..engine.history.listing import Summary, one_line
from ..engine.history.log import SessionLog
from ..engine.history.prompts import Draft
from ..engine.keeping.copies import fork, relocate
from ..engine.keeping.resuming import resume
from ..engine.session import Session
from .launch import Carried, Launch
from .relaunch import carried_from, without_session_flags

NO_DRAFT = Draft()


class NextSession(NamedTuple):
    config: Config
    open_log: Callable[[], SessionLog]
    notice: Notice | None = None
    is_same_conversation: bool = True

    def launch(self, left: Session, launched_with: Launch, draft: Draft = NO_DRAFT) -> Launch:
        """Once `left` is closed. This blocks. If the log cannot be opened, `left` is taken up again."""
        kept = carried_from(left)._replace(draft=draft, plan_file=left.planning.file, notice=self.notice)
        try:
            config, log = self.config, self.open_log()
            if not self.is_same_conversation:
                kept = Carried(kept.choices, uses_login=kept.uses_login, draft=draft, used=kept.used)
        except PitonError as error:
            config, log = without_session_flags(left.config), left.log
            kept = kept._replace(notice=Notice(str(error), "warning"))
        return Launch(config, log, demo_model=launched_with.demo_model, carried=kept)


def resumed(config: Config, summary: Summary, *, forks: bool) -> NextSession:
    return NextSession(config, lambda: resume(config, summary.path, forks=forks), is_same_conversation=False)


def branched(config: Config, session: Session, name: str) -> NextSession:
    def copy() -> SessionLog:
        copied = fork(config, session.log)
        copied.label(**({"customTitle": one_line(name)} if name else {}))
        return copied

    told = Notice(f"This is a copy. /resume {session.log.session_id} returns to the original.")
    return NextSession(config, copy, told)


def relocated(config: Config, session: Session) -> NextSession:
    told = Notice(f"Moved to {config.paths.abbreviate(config.project.cwd)}.")
    return NextSession(config, lambda: relocate(config, session.log), told)
