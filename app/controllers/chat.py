"""The chat screen: the session's events go to the widgets, and keys to whichever part is on top."""

from __future__ import annotations

import asyncio
import importlib
from collections.abc import Collection
from functools import partial
from pathlib import Path

from ...engine import VERSION, events
from ...engine.background import load_in_background
from ...engine.config.json_files import save_setting
from ...engine.data import PitonError
from ...engine.events import Event, Notice
from ...engine.permissions.modes import next_mode
from ...engine.session import Session
from ...keybindings.keystroke import Chord, label
from ...keybindings.router import CHORD_SECONDS, Layer
from ...widgets.dialogs.dialog import Form
from ...widgets.dialogs.help import Sections, help_form
from ...widgets.syntax import highlight
from ...widgets.transcript.blocks import banner_block
from ..commands.table import BY_NAME, COMMANDS, View, dispatch
from ..launch import Launch, importing
from .approvals import Approvals
from .drafting import Drafting
from .history_search import history_search
from .layers import observed, scrolling_layer
from .model_picker import model_picker
from .picking import Picking
from .preferences import Preferences
from .reviewing import Reviewing
from .rewinding import Rewinding
from .second_press import SecondPress
from .stage import Overlay, Stage

WAITING = "Piton is waiting for your approval. Close this to answer."
CHAT_HELP: Sections = {"Keys": ("Chat", "Global"), "Scrolling": ("Scroll",), "Editing": ("TextField",)}
DIFF_HELP: Sections = {"Reviewing": ("DiffFiles", "DiffDialog")}


class Chat:
    def __init__(self, stage: Stage, session: Session, launch: Launch, preferences: Preferences) -> None:
        self._preferences = preferences
        self._stage, self._session, self._launch, self._views = stage, session, launch, stage.views
        self._drafting = Drafting(stage, session, self._sent)
        self._approvals = Approvals(stage, session)
        self._reviewing = Reviewing(stage, session, lambda: self._return_from("diff"))
        self._rewinding = Rewinding(stage, session, self._drafting.put, lambda done: self._return_from("rewind" * done))
        self._picking = Picking(stage, lambda: self._return_from(""))
        self._help: Form | None = None
        self._tour = dict(launch.tour)
        self._twice = SecondPress(stage)
        stage.arrange, stage.show_diff_keys = self._arrange, self._open_diff_help
        stage.editor_closed = self._approvals.hold_back
        stage.clicked_beside_pane = self._clicked_beside_pane
        stage.views.pane.clicked = self._clicked
        stage.views.working.cwd = str(session.config.project.cwd)
        stage.views.prompt.field.placeholder = "Ask a question or describe a change"
        stage.views.status.show(session.status())
        self._begin_transcript(
            [
                *session.past_events(),
                *session.warnings(),
                *(Notice(problem, "warning") for problem in preferences.unsaid),
            ]
        )
        preferences.warn, stage.router.on_chord = self._warn, self._show_chord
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
        await asyncio.gather(self._session.take_first_snapshot(), self._preferences.watch())

    def keep_draft(self) -> None:
        self._drafting.keep()

    def key_layers(self) -> list[Layer]:
        stage, views = self._stage, self._views
        everywhere = {
            "app:interrupt": self._interrupt,
            "app:exit": lambda: not self._drafting.buffer.text and self._twice.quits("app:exit"),
            "app:suspend": stage.app.action_suspend_process,
            "app:toggleTranscript": views.transcript.toggle_folds,
            "app:toggleDiff": self._toggle_diff,
            "app:palette": lambda: not self._picking.page and self._open(View("palette")),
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
        if (overlay := self._overlay) and overlay.page:
            overlay.page.message = None
            return [*(observed(layer, self._arrange) for layer in overlay.key_layers()), beneath[-1]]
        draft_layers = [observed(layer, self._approvals.hold_back) for layer in self._drafting.key_layers()]
        if (form := self._approvals.form) and form.active:
            # Typing, or editing a draft, hands the keys back to it.
            vim = draft_layers[-1].intercept
            editing = draft_layers[-1]._replace(intercept=vim and (lambda key: len(key) == 1 and vim(key)))
            editing = editing if self._drafting.buffer.text else editing._replace(handlers={})
            return [*self._approvals.key_layers(), editing, *beneath]
        chat = {
            "chat:cancel": self._cancel,
            "app:redo": self._redo,
            "chat:modelPicker": lambda: self._open(View("model")),
            "history:search": lambda: self._open(View("history")),
            **{f"command:{name}": partial(self._run_command, name) for name in BY_NAME},
            "chat:cycleMode": lambda: self._session.set_mode(next_mode(self._session.policy.mode)),
            "chat:clearInput": lambda: stage.app.screen.refresh(layout=True),
            "app:help": lambda: not self._drafting.buffer.text and not self._approvals.form and self._open_help(),
        }
        return [*draft_layers, *self._approvals.key_layers(), Layer("Chat", chat), *beneath]

    @property
    def _overlay(self) -> Overlay | None:
        """Whichever has the keys: the first of these that is open."""
        candidates = (self._picking, self._approvals.edit, self._rewinding, self._reviewing)
        return next((overlay for overlay in candidates if overlay and overlay.has_keys), None)

    def _clicked(self, x: int, y: int, extends: bool) -> None:
        (self._overlay or self._reviewing).click(x, y, extends)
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
        views, overlay = self._views, self._overlay
        self._approvals.update()
        page, has_keys = (overlay or self._reviewing).page, overlay is not None
        docked = page is self._reviewing.page and self._reviewing.docked
        covers = page is not None and not docked
        if page:
            (overlay or self._reviewing).update()
            waits = has_keys and self._approvals.form and overlay is not self._approvals.edit
            page.standing_message = (WAITING, "warning") if waits else None
        views.pane.page, views.pane.docked, views.pane.display = page, docked, page is not None
        views.transcript.display = views.working.display = views.prompt.display = not covers
        form = self._help or (None if has_keys else self._approvals.form)
        views.dialog.open(form)
        views.prompt.has_keys = not has_keys and not (form and (form.active or not self._drafting.buffer.text))
        views.working.covered = views.prompt.makes_room = form is not None
        self._stage.redraw()

    def _sent(self, view: View | None) -> None:
        self._views.transcript.viewport.to_end()
        if view:
            self._open(view)
        self._arrange()

    def _run_command(self, name: str) -> None:
        self._sent(dispatch(self._session, f"/{name}"))

    def _open(self, view: View) -> None:
        preferences, pick = self._preferences, self._picking.open
        openers = {
            "help": self._open_help,
            "exit": self._stage.app.exit,
            "diff": self._reviewing.open,
            "rewind": self._rewinding.open,
            "redo": lambda: self._rewinding.open(redo=True),
            "vim": self._toggle_vim,
            "model": lambda: pick(model_picker(self._session)),
            "history": lambda: pick(history_search(self._session, self._drafting.put)),
            "palette": lambda: pick(preferences.keys.palette()),
            "keybindings": lambda: pick(preferences.keys.picker(self._picking)),
            "theme": lambda: (
                preferences.theme.choose(view.argument)
                if view.argument
                else pick(preferences.theme.picker(self._edit_file))
            ),
        }
        try:
            openers[view.name]()
        except PitonError as error:
            self._warn(str(error))
        self._arrange()

    def _warn(self, problem: str) -> None:
        self._session.notify(Notice(problem, "warning"))

    def _edit_file(self, path: Path) -> None:
        self._stage.run(self._stage.edit(path, 1, self._session.config.env), self._warn)

    def _toggle_vim(self) -> None:
        self._stage.vim_is_on = is_on = not self._stage.vim_is_on
        self._drafting.fit_vim()
        self._session.notify(Notice(f"Vim keys are {'on' if is_on else 'off'}."))
        save_setting(self._session.config.paths, "editorMode", "vim" if is_on else "normal")

    def _show_chord(self, pending: Chord, continuations: list[tuple[Chord, str]]) -> None:
        ways = " · ".join(f"{label(rest)} {action.partition(':')[2]}" for rest, action in continuations)
        text = f"{label(pending)}: {ways}" if pending else ""
        self._views.working.flash(text, CHORD_SECONDS)
        if self._overlay and (page := self._overlay.page) and text:
            page.message = (text, "warning")
        self._views.pane.redraw()

    def _redo(self) -> None:
        if self._drafting.buffer.text == self._rewinding.returned_prompt:
            self._drafting.clear()
        self._sent(View("redo"))

    def _toggle_diff(self) -> None:
        if self._reviewing.has_keys:
            self._reviewing.close()
        elif not self._overlay:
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
        if not self._overlay:
            self._approvals.hold_back()
        self._arrange()

    def _type_past_help(self, text: str) -> None:
        self._close_help()
        self._stage.router.paste(text)

    def _cancel(self) -> None:
        if self._session.busy:
            self._session.interrupt()
        elif not self._drafting.buffer.text:
            if self._twice.confirms("chat:cancel", "rewind"):
                self._sent(View("rewind"))
        elif not self._stage.vim_is_on and self._twice.confirms("chat:cancel", "clear the draft"):
            self._drafting.clear()

    def _interrupt(self) -> None:
        if self._help:
            self._close_help()
        elif overlay := self._overlay:
            overlay.close()
        elif self._session.busy:
            self._session.interrupt()
        else:
            self._drafting.clear()
            self._twice.quits("app:interrupt")
        self._arrange()


def _load_renderers() -> None:
    importlib.import_module("...widgets.transcript.markdown", __package__)
    highlight("", "python")
