"""A subagent's transcript, which follows it while it runs."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from ...engine.extensions.subagents.extension import Subagents
from ...engine.extensions.subagents.run import own_events
from ...engine.session import Session
from ...engine.tasks import Task
from ...widgets.transcript.blocks import Detail
from ...widgets.transcript.page import TranscriptPage
from ...widgets.transcript.view import FRAME_SECONDS
from ..controllers.layers import scrolling_layer
from ..controllers.picking import STAY, Picker, Picking, Stay
from ..controllers.stage import Stage

SHOW_ALL = "transcript:toggleShowAll"


def open_transcript(stage: Stage, session: Session, picking: Picking, task: Task) -> None:
    crew = session.agent.extension(Subagents).crew
    run = crew.running.get(task.id)
    events, watchers = (run.events, run.watchers) if run else (own_events(crew.logs[task.id]), [])
    detail = Detail(lambda: stage.keymap.hint(SHOW_ALL, "shows all"))
    page = TranscriptPage(
        task.facts["agent_type"], events, lambda: task.status, str(session.config.project.cwd), detail
    )
    handlers = {**scrolling_layer(page.preview, 1).handlers, SHOW_ALL: page.toggle_folds}
    watchers.append(redraw := partial(stage.views.pane.redraw, FRAME_SECONDS))

    def leave() -> None:
        watchers.remove(redraw)

    picking.open(
        Picker(
            "",
            list,
            {action: partial(_staying, handler) for action, handler in handlers.items()}
            | {"transcript:exit": lambda _: leave()},
            [("scroll:lineUp", "scrolls"), (SHOW_ALL, "shows all")],
            context="Transcript",
            title=lambda: task.description,
            cancelled=leave,
        )
    )
    picking.page = page


def _staying(handler: Callable[[], object], selected: None) -> Stay:
    handler()
    return STAY
