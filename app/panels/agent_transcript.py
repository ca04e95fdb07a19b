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
from ..controllers.picking import BACK, STAY, Picker, Stay
from ..controllers.stage import Stage

SHOW_ALL = "transcript:toggleShowAll"


def transcript_page(stage: Stage, session: Session, task: Task) -> TranscriptPage:
    crew = session.agent.extension(Subagents).crew
    events = run.events if (run := crew.running.get(task.id)) else own_events(crew.logs[task.id])
    detail = Detail(lambda: stage.keymap.hint(SHOW_ALL, "shows all"))
    cwd = str(session.config.project.cwd)
    return TranscriptPage(task.facts["agent_type"], events, lambda: task.status, cwd, detail)


def transcript_picker(stage: Stage, session: Session, task: Task) -> Picker:
    page, run = transcript_page(stage, session, task), session.agent.extension(Subagents).crew.running.get(task.id)
    handlers = {**scrolling_layer(page.preview, 1).handlers, SHOW_ALL: page.toggle_folds}
    watchers = run.watchers if run else []
    watchers.append(redraw := partial(stage.views.pane.redraw, FRAME_SECONDS))
    return Picker(
        "",
        list,
        {action: partial(_staying, act) for action, act in handlers.items()} | {"transcript:exit": lambda _: BACK},
        [("scroll:pageUp", "scroll"), (SHOW_ALL, "show all")],
        context="Transcript",
        title=lambda: task.description,
        cancelled=lambda: watchers.remove(redraw),
        is_step=True,
        page=page,
    )


def _staying(handler: Callable[[], object], selected: None) -> Stay:
    handler()
    return STAY
