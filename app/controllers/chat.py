"""The chat screen: the session's events go to the widgets, and keys to whichever part is on top."""

from __future__ import annotations

import importlib
import time

from textual.app import App

from ...engine import VERSION
from ...engine.background import load_in_background
from ...engine.events import Cleared, Event, Notice, QueueChanged, StatusChanged, ToolFinished, TurnEnded
from ...engine.permissions.modes import next_mode
from ...engine.session import Session
from ...keybindings.router import Layer, Router
from ...widgets.dialogs.dialog import Form
from ...widgets.dialogs.help import help_form
from ...widgets.syntax import highlight
from ...widgets.transcript.blocks import banner_block
from ..commands.table import COMMANDS, View
from ..launch import Launch, importing
from .approvals import Approvals
from .drafting import Drafting
from .layers import observed, scrolling_layer
from .views import Views

SECOND_PRESS_SECONDS = 2


class Chat:
    def __init__(self, app: App[None], session: Session, launch: Launch, views: Views, router: Router) -> None:
        self._app, self._session, self._launch, self._views, self._router = app, session, launch, views, router
        self._keymap = views.prompt.keymap
        self._drafting = Drafting(session, views.prompt, self._sent)
        self._approvals = Approvals(session, views, self._arrange)
        self._help: Form | None = None
        self._first_press = 0.0
        views.working.cwd = str(session.config.project.cwd)
        views.status.show(session.status())
        self._drafting.buffer.insert(launch.draft)
        self._begin_transcript()
        for event in (*session.past_events(), *session.warnings()):
            views.transcript.show(event)
        self._arrange()
        if launch.prompt:
            self._drafting.buffer.set_text(launch.prompt)
            self._drafting.send()

    async def read_events(self) -> None:
        async for event in self._session.events():
            self._handle(event)

    async def warm_up(self) -> None:
        with importing():
            await self._session.warm_up()
            await load_in_background(_load_renderers)

    def key_layers(self) -> list[Layer]:
        views = self._views
        everywhere = {
            "app:interrupt": self._interrupt,
            "app:exit": lambda: not self._drafting.buffer.text and self._quit_on_second("app:exit"),
            "app:suspend": self._app.action_suspend_process,
            "app:toggleTranscript": views.transcript.toggle_folds,
        }
        beneath = [
            observed(scrolling_layer(views.transcript.viewport), views.transcript.redraw),
            Layer("Global", everywhere),
        ]
        if self._help:
            scrolling = observed(scrolling_layer(self._help.body), views.dialog.redraw)
            closing = {"help:dismiss": self._close_help, **scrolling.handlers}
            return [Layer("Help", closing, self._type_past_help), scrolling, *beneath]
        draft_layers = [observed(layer, self._approvals.hold_back) for layer in self._drafting.key_layers()]
        if dialog_layers := self._approvals.key_layers():
            typing = Layer("", {}, draft_layers[-1].type_text)
            return [*dialog_layers, typing, *beneath]
        chat = {
            "chat:cancel": self._cancel,
            "chat:cycleMode": lambda: self._session.set_mode(next_mode(self._session.policy.mode)),
            "chat:clearInput": lambda: self._app.screen.refresh(layout=True),
            "app:help": lambda: not self._drafting.buffer.text and not self._approvals.form and self._open_help(),
        }
        return [*draft_layers, Layer("Chat", chat), *beneath]

    def _handle(self, event: Event) -> None:
        views = self._views
        views.transcript.show(event)
        views.working.show(event)
        self._approvals.handle(event)
        if isinstance(event, StatusChanged | ToolFinished | TurnEnded):  # a command may have changed the branch
            views.status.show(self._session.status())
        elif isinstance(event, QueueChanged) and event.waiting != views.prompt.queued:
            views.prompt.queued = event.waiting
            views.prompt.redraw()
        elif isinstance(event, Cleared):
            self._begin_transcript()

    def _begin_transcript(self) -> None:
        tips = " · ".join(filter(None, ["/ for commands", self._keymap.hint("app:help", "for help")]))
        banner = banner_block(VERSION, [self._session.status().folder, tips])
        self._views.transcript.begin(banner, str(self._session.config.project.cwd))
        if self._launch.notice:
            self._views.transcript.show(Notice(self._launch.notice, "warning"))

    def _arrange(self) -> None:
        """Help, which the user opened, stays on top of a question until they close it."""
        views = self._views
        form = self._help or self._approvals.form
        views.dialog.open(form)
        views.prompt.has_keys = not (form and (form.active or not self._drafting.buffer.text))
        views.prompt.field.placeholder = "Ask a question or describe a change"
        views.working.covered = form is not None
        views.prompt.redraw()
        views.working.redraw()

    def _sent(self, view: View | None) -> None:
        self._views.transcript.viewport.to_end()
        self._views.transcript.redraw()
        if view == "help":
            self._open_help()
        elif view == "exit":
            self._app.exit()

    def _open_help(self) -> None:
        self._help = help_form([(command.usage, command.description) for command in COMMANDS], self._keymap)
        self._arrange()

    def _close_help(self) -> None:
        self._help = None
        self._approvals.hold_back()
        self._arrange()

    def _type_past_help(self, text: str) -> None:
        self._close_help()
        self._router.paste(text)

    def _cancel(self) -> None:
        if self._session.busy:
            self._session.interrupt()
        elif self._drafting.buffer.text and self._is_second("chat:cancel", "clear the draft"):
            self._drafting.clear()

    def _interrupt(self) -> None:
        if self._help:
            self._close_help()
        elif self._session.busy:
            self._session.interrupt()
        else:
            self._drafting.clear()
            self._quit_on_second("app:interrupt")

    def _quit_on_second(self, action: str) -> None:
        if self._is_second(action, "quit"):
            self._app.exit()

    def _is_second(self, action: str, purpose: str) -> bool:
        now = time.monotonic()
        if self._router.last_action == action and now - self._first_press < SECOND_PRESS_SECONDS:
            self._first_press = 0.0
            self._views.working.flash("")
            return True
        self._first_press = now
        self._views.working.flash(self._keymap.hint(action, f"again to {purpose}"))
        return False


def _load_renderers() -> None:
    importlib.import_module("...widgets.transcript.markdown", __package__)
    highlight("", "python")
