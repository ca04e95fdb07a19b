"""The chat screen: the session's events go to the widgets, and keys to whichever part is on top."""

from __future__ import annotations

import importlib
import time
from collections.abc import Collection

from ...engine import VERSION, events
from ...engine.background import load_in_background
from ...engine.events import Event, Notice
from ...engine.permissions.modes import next_mode
from ...engine.session import Session
from ...keybindings.router import Layer
from ...widgets.dialogs.dialog import Form
from ...widgets.dialogs.help import Sections, help_form
from ...widgets.pane import Page
from ...widgets.syntax import highlight
from ...widgets.transcript.blocks import banner_block
from ..commands.table import COMMANDS, View
from ..launch import Launch, importing
from .approvals import Approvals
from .drafting import Drafting
from .layers import observed, scrolling_layer
from .reviewing import Reviewing
from .rewinding import Rewinding
from .stage import Stage

SECOND_PRESS_SECONDS = 2
CHAT_HELP: Sections = {"Keys": ("Chat", "Global"), "Scrolling": ("Scroll",), "Editing": ("TextField",)}
DIFF_HELP: Sections = {"Reviewing": ("DiffFiles", "DiffDialog")}


class Chat:
    def __init__(self, stage: Stage, session: Session, launch: Launch) -> None:
        self._stage, self._session, self._launch, self._views = stage, session, launch, stage.views
        self._drafting = Drafting(session, stage.views.prompt, self._sent)
        self._approvals = Approvals(stage, session)
        self._reviewing = Reviewing(stage, session, lambda: self._return_from("diff"))
        self._rewinding = Rewinding(stage, session, self._drafting.put, lambda done: self._return_from("rewind" * done))
        self._help: Form | None = None
        self._tour = dict(launch.tour)
        self._first_press = 0.0
        stage.arrange = self._arrange
        stage.clicked_beside_pane = self._clicked_beside_pane
        stage.views.pane.clicked = self._clicked
        stage.views.working.cwd = str(session.config.project.cwd)
        stage.views.prompt.field.placeholder = "Ask a question or describe a change"
        stage.views.status.show(session.status())
        self._begin_transcript([*session.past_events(), *session.warnings()])
        self._arrange()
        if launch.prompt:
            self._drafting.put(launch.prompt)
            self._drafting.send()
        self._drafting.put(launch.draft)

    async def read_events(self) -> None:
        async for event in self._session.events():
            self._handle(event)

    async def warm_up(self) -> None:
        with importing():
            await self._session.warm_up()
            await load_in_background(_load_renderers)
        await self._session.take_first_snapshot()

    def keep_draft(self) -> None:
        self._drafting.keep()

    def key_layers(self) -> list[Layer]:
        stage, views = self._stage, self._views
        everywhere = {
            "app:interrupt": self._interrupt,
            "app:exit": lambda: not self._drafting.buffer.text and self._quit_on_second("app:exit"),
            "app:suspend": stage.app.action_suspend_process,
            "app:toggleTranscript": views.transcript.toggle_folds,
            "app:toggleDiff": self._toggle_diff,
        }
        scrolling = observed(scrolling_layer(views.transcript.viewport), views.transcript.redraw)
        beneath = [scrolling, Layer("Global", everywhere)]
        if self._help:
            scrolling = observed(scrolling_layer(self._help.body), views.dialog.redraw)
            closing = {"help:dismiss": self._close_help, **scrolling.handlers}
            return [Layer("Help", closing, self._type_past_help), scrolling, *beneath]
        if stage.wheel_at and views.pane.docked:  # the wheel turns what it is over, whoever has the keys
            if not views.pane.region.contains_point(stage.wheel_at):
                return beneath
            if not self._reviewing.has_keys:
                return [observed(self._reviewing.wheel_layer(), views.pane.redraw)]
        if page := self._page_with_keys:
            page.message = None
            return [*(observed(layer, self._arrange) for layer in self._page_layers()), beneath[-1]]
        draft_layers = [observed(layer, self._approvals.hold_back) for layer in self._drafting.key_layers()]
        if (form := self._approvals.form) and form.active:
            # Typing, or editing a draft, hands the keys back to it.
            editing = draft_layers[-1] if self._drafting.buffer.text else draft_layers[-1]._replace(handlers={})
            return [*self._approvals.key_layers(), editing, *beneath]
        chat = {
            "chat:cancel": self._cancel,
            "app:redo": self._redo,
            "chat:cycleMode": lambda: self._session.set_mode(next_mode(self._session.policy.mode)),
            "chat:clearInput": lambda: stage.app.screen.refresh(layout=True),
            "app:help": lambda: not self._drafting.buffer.text and not self._approvals.form and self._open_help(),
        }
        return [*draft_layers, *self._approvals.key_layers(), Layer("Chat", chat), *beneath]

    @property
    def _page_with_keys(self) -> Page | None:
        if (edit := self._approvals.edit) and edit.is_full_screen:
            return edit.page
        return self._rewinding.page or (self._reviewing.page if self._reviewing.has_keys else None)

    def _page_layers(self) -> list[Layer]:
        if (edit := self._approvals.edit) and edit.is_full_screen:
            return edit.key_layers(self._open_diff_help)
        return (
            self._rewinding.key_layers() if self._rewinding.page else self._reviewing.key_layers(self._open_diff_help)
        )

    def _clicked(self, x: int, y: int, extends: bool) -> None:
        if (edit := self._approvals.edit) and edit.is_full_screen:
            edit.viewer.click(y, extends)
        else:
            (self._rewinding if self._rewinding.page else self._reviewing).click(x, y, extends)
        self._arrange()

    def _clicked_beside_pane(self) -> None:
        if self._views.pane.docked and self._reviewing.has_keys:
            self._toggle_diff()

    def _handle(self, event: Event) -> None:
        views = self._views
        views.transcript.show(event)
        views.working.show(event)
        self._approvals.handle(event)
        if isinstance(event, events.StatusChanged | events.FilesChanged):  # a command may have changed the branch
            views.status.show(self._session.status())
        if isinstance(event, events.FilesChanged | events.ConversationChanged):
            self._reviewing.refresh()
        if isinstance(event, events.QueueChanged) and event.waiting != views.prompt.queued:
            views.prompt.queued = event.waiting
            views.prompt.redraw()
        elif isinstance(event, events.ConversationChanged):
            self._begin_transcript(event.past)
        elif isinstance(event, events.TurnEnded) and event.reason == "completed":
            self._continue_tour("turn")

    def _begin_transcript(self, past: list[Event]) -> None:
        tips = " · ".join(filter(None, ["/ for commands", self._stage.keymap.hint("app:help", "for help")]))
        banner = banner_block(VERSION, [self._session.status().folder, tips])
        self._views.transcript.begin(banner, str(self._session.config.project.cwd))
        for event in [Notice(self._launch.notice, "warning")] * bool(self._launch.notice) + past:
            self._views.transcript.show(event)

    def _arrange(self) -> None:
        """What the user opened stays on top of the agent's question until they close it."""
        views, has_keys = self._views, self._page_with_keys
        page = has_keys or self._reviewing.page
        docked = page is self._reviewing.page and self._reviewing.docked
        covers = page is not None and not docked
        self._approvals.update()
        if page:
            self._rewinding.update_hints()
            self._reviewing.update_hints()
            waits = (
                has_keys and self._approvals.form and not (self._approvals.edit and page is self._approvals.edit.page)
            )
            page.standing_message = (
                ("Piton is waiting for your approval. Close this to answer.", "warning") if waits else None
            )
        views.pane.page, views.pane.docked, views.pane.display = page, docked, page is not None
        views.transcript.display = views.working.display = views.prompt.display = not covers
        form = self._help or (None if has_keys else self._approvals.form)
        views.dialog.open(form)
        views.prompt.has_keys = not has_keys and not (form and (form.active or not self._drafting.buffer.text))
        views.working.covered = views.prompt.makes_room = form is not None
        self._stage.redraw()

    def _sent(self, view: View | None) -> None:
        self._views.transcript.viewport.to_end()
        if view == "help":
            self._open_help()
        elif view == "exit":
            self._stage.app.exit()
        elif view == "diff":
            self._reviewing.open()
        elif view:
            self._rewinding.open(redo=view == "redo")
        self._arrange()

    def _redo(self) -> None:
        if self._drafting.buffer.text == self._rewinding.returned_prompt:
            self._drafting.clear()
        self._sent("redo")

    def _toggle_diff(self) -> None:
        if self._reviewing.has_keys:
            self._reviewing.leave()
        elif not self._page_with_keys:
            self._reviewing.open()
        self._arrange()

    def _return_from(self, moment: str) -> None:
        self._approvals.hold_back()
        self._continue_tour(moment)

    def _continue_tour(self, moment: str) -> None:
        if moment in self._tour:
            told, draft = self._tour.pop(moment)
            self._session.notify(Notice(told, "warning"))
            if not self._drafting.buffer.text:
                self._drafting.put(draft)

    def _open_help(self) -> None:
        commands = [(command.usage, command.description) for command in COMMANDS]
        self._help = help_form(commands, CHAT_HELP, self._stage.keymap)
        self._arrange()

    def _open_diff_help(self, actions: Collection[str] | None) -> None:
        self._help = help_form([], DIFF_HELP, self._stage.keymap, actions)

    def _close_help(self) -> None:
        self._help = None
        if not self._page_with_keys:
            self._approvals.hold_back()
        self._arrange()

    def _type_past_help(self, text: str) -> None:
        self._close_help()
        self._stage.router.paste(text)

    def _cancel(self) -> None:
        if self._session.busy:
            self._session.interrupt()
        elif not self._drafting.buffer.text:
            if self._is_second("chat:cancel", "rewind"):
                self._sent("rewind")
        elif self._is_second("chat:cancel", "clear the draft"):
            self._drafting.clear()

    def _interrupt(self) -> None:
        if self._help:
            self._close_help()
        elif (edit := self._approvals.edit) and edit.is_full_screen:
            edit.leave()
        elif self._rewinding.page:
            self._rewinding.close()
        elif self._reviewing.has_keys:
            self._reviewing.leave()
        elif self._session.busy:
            self._session.interrupt()
        else:
            self._drafting.clear()
            self._quit_on_second("app:interrupt")
        self._arrange()

    def _quit_on_second(self, action: str) -> None:
        if self._is_second(action, "quit"):
            self._stage.app.exit()

    def _is_second(self, action: str, purpose: str) -> bool:
        now = time.monotonic()
        if self._stage.router.last_action == action and now - self._first_press < SECOND_PRESS_SECONDS:
            self._first_press = 0.0
            self._views.working.flash("")
            return True
        self._first_press = now
        self._views.working.flash(self._stage.keymap.hint(action, f"again to {purpose}"))
        return False


def _load_renderers() -> None:
    importlib.import_module("...widgets.transcript.markdown", __package__)
    highlight("", "python")
