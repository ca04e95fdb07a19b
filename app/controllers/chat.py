"""The chat screen: the session's events go to the widgets, and keys to whichever part is on top."""

from __future__ import annotations

import asyncio
import gc
import importlib
import random
from collections.abc import Callable
from functools import cache, partial
from typing import TYPE_CHECKING

from ...engine import events
from ...engine.background import load_in_background
from ...engine.data import Json, PitonError, counted
from ...engine.events import Event, Notice
from ...engine.history.fold import events_of
from ...engine.history.targets import earlier_and_recent
from ...engine.hooks.display import displayed
from ...engine.keeping.purging import sweep
from ...engine.mentions import mentions_in
from ...engine.permissions.modes import next_mode
from ...engine.session import Session
from ...keybindings.router import Layer
from ...widgets.syntax import highlight
from ..commands.model import toggle_thinking
from ..commands.table import BY_NAME, View, all_commands, dispatch, is_unknown
from ..launch import Launch, importing
from .approvals import Approvals
from .arranging import Arranging
from .attention import Attention
from .away import Away
from .background_work import BackgroundWork
from .drafting import Drafting
from .footer import Footer
from .helping import Helping
from .layers import observed, scrolling_layer
from .picking import Picking
from .pointer import Pointer
from .preferences import Preferences
from .reading import Reading
from .reviewing import Reviewing
from .rewinding import Rewinding
from .second_press import SecondPress
from .selecting import Selecting
from .stage import Stage
from .starting import chat_banner
from .switching import Switching

if TYPE_CHECKING:
    from .opening import Opening


class Chat:
    def __init__(self, stage: Stage, session: Session, launch: Launch, preferences: Preferences) -> None:
        self._stage, self._session, self._launch, self._views = stage, session, launch, stage.views
        self._preferences, self._tour, self._twice = preferences, dict(launch.tour), SecondPress(stage)
        self._drafting = Drafting(stage, session, self._sent)
        self._approvals = Approvals(stage, session)
        self._reviewing = Reviewing(stage, session, lambda: self._return_from("diff"))
        self._rewinding = Rewinding(stage, session, self._drafting.put, lambda done: self._return_from("rewind" * done))
        self._picking = Picking(stage, self._approvals.hold_back)
        self._reading = Reading(stage, session, self._approvals.hold_back)
        self._helping = Helping(stage, lambda: None if self._arranging.overlay else self._approvals.hold_back())
        self._selecting, self._work = Selecting(stage), BackgroundWork(stage, session)
        self._footer, self._attention = Footer(stage, session), Attention(stage, session)
        self._away = Away(stage, session)
        overlays = (self._picking, self._reading, self._approvals, self._rewinding, self._reviewing)
        self._arranging = Arranging(stage, self._helping, *overlays, self._footer)
        pages = {
            "diff": self._reviewing.open,
            "rewind": self._rewinding.open,
            "redo": lambda: self._rewinding.open(redo=True),
            "focus": self._reading.toggle_focus,
        }
        self._helping.commands = preferences.keys.commands = partial(all_commands, session)

        @cache
        def opening() -> Opening:
            from .opening import Opening  # with all the panels, which the first key does not need

            return Opening(stage, session, preferences, self._drafting, self._picking, self._helping, pages)

        switching = Switching(stage, session, launch, self._drafting, self._picking)
        self._open: Callable[[View], None] = lambda view: (switching if switching.has(view) else opening()).open(view)
        self.pointer = self._make_pointer()
        self._take_stage()
        self._begin(launch)
        switching.arrive(self._run_command)

    async def read_events(self) -> None:
        session = self._session
        async for event in displayed(session.events(), session.agent.hooks, lambda: session.has_events):
            self._handle(event)

    async def warm_up(self) -> None:
        await self._session.check_sandbox()
        await asyncio.gather(self._footer.run(), self._load())

    def leave(self) -> None:
        """Stop what is not a worker, before another session takes the screen."""
        self._attention.leave()
        self._away.leave()
        self._reviewing.leave()

    def keep_draft(self) -> None:
        self._drafting.keep()

    def after_key(self, keystroke: str | None) -> None:
        self._selecting.after_key(keystroke)
        self._footer.look_around()

    def key_layers(self) -> list[Layer]:
        return [*self._selecting.key_layers(), *self._screen_layers()]

    async def _load(self) -> None:
        with importing():
            await self._draw_earlier()
            await self._session.warm_up()
            await load_in_background(_load_renderers)
        sweeping = load_in_background(lambda: sweep(self._session.config))
        await asyncio.gather(sweeping, self._survey_files(), self._preferences.watch(self._session.agent.hooks))

    async def _survey_files(self) -> None:
        await asyncio.gather(self._drafting.completing.index_files(), self._session.take_first_snapshot())
        gc.freeze()  # both last, and in a large project each full collection would walk them for 100 ms

    async def _draw_earlier(self) -> None:
        """A long session shows its end first."""
        transcript = self._views.transcript
        if rows := self._undrawn:
            blocks = await load_in_background(lambda: transcript.blocks_of(list(events_of(rows))))
            if rows is self._undrawn:
                transcript.put_after_banner(blocks)

    def _screen_layers(self) -> list[Layer]:
        stage, views = self._stage, self._views
        everywhere = {
            "app:interrupt": self._interrupt,
            "app:exit": lambda: not self._drafting.buffer.text and self._quit("app:exit"),
            "app:suspend": stage.detach or stage.app.action_suspend_process,
            "app:toggleTranscript": partial(self._arranging.toggle, self._reading, self._reading.open),
            "app:toggleDiff": self._arranging.toggle_diff,
            "app:palette": lambda: not self._picking.page and self._open(View("palette")),
        }
        scrolling = observed(scrolling_layer(views.transcript.viewport, stage.wheel_rows), views.transcript.redraw)
        beneath = [scrolling, Layer("Global", everywhere)]
        if (covering := self._arranging.key_layers(*beneath)) is not None:
            return covering
        draft_layers = [observed(layer, self._approvals.hold_back) for layer in self._drafting.key_layers()]
        if (form := self._approvals.form) and form.active:
            # Typing, or editing a draft, hands the keys back to it.
            editing = draft_layers[-1]
            vim, is_for_dialog = editing.intercept, lambda key: len(key) > 1 or key == " " or form.field
            editing = editing._replace(intercept=vim and (lambda key: not is_for_dialog(key) and vim(key)))
            editing = editing if self._drafting.buffer.text else editing._replace(handlers={})
            return [*self._approvals.key_layers(), editing, *beneath]
        chat = {
            "chat:cancel": self._cancel,
            "app:redo": self._redo,
            "chat:modelPicker": lambda: self._open(View("model")),
            "chat:fastMode": partial(self._run_command, "/fast"),
            "chat:thinkingToggle": lambda: self._attempt(lambda: toggle_thinking(self._session)),
            "history:search": lambda: self._open(View("history")),
            **{f"command:{name}": partial(self._run_command, f"/{name}") for name in BY_NAME},
            "chat:cycleMode": lambda: self._session.set_mode(
                next_mode(self._session.policy.mode, self._session.config)
            ),
            "chat:clearInput": lambda: stage.app.screen.refresh(layout=True),
            "app:help": lambda: not self._drafting.buffer.text and not self._approvals.form and self._helping.open(),
        }
        return [*self._work.key_layers(), *draft_layers, *self._approvals.key_layers(), Layer("Chat", chat), *beneath]

    def _make_pointer(self) -> Pointer:
        views = self._views
        clicks = {
            views.transcript: lambda x, y, clicks: views.transcript.click(y),
            views.working: lambda x, y, clicks: views.working.is_clickable(y) and self._sent(None),
            views.dialog: lambda x, y, clicks: self._approvals.click(views.dialog.choice_at(y), clicks),
            views.prompt: lambda x, y, clicks: self._drafting.click(x, y),
        }
        return Pointer(self._stage, self._selecting, clicks)

    def _take_stage(self) -> None:
        stage = self._stage
        stage.show_keys, stage.editor_closed = self._helping.show_keys, self._approvals.hold_back
        stage.warn = lambda problem: self._session.notify(Notice(problem, "warning"))
        self._preferences.applied = self._fit_preferences

    def _begin(self, launch: Launch) -> None:
        session = self._session
        announcements = session.config.settings.get("companyAnnouncements")
        notices = [Notice(random.choice(announcements))] if announcements else []
        notices += [*session.warnings(), *(Notice(problem, "warning") for problem in self._stage.unsaid)]
        self._fit_preferences()
        earlier, recent = earlier_and_recent(session.log.rows)
        self._begin_transcript([*events_of(recent), *notices])
        self._undrawn = earlier
        self._stage.arrange()
        if launch.prompt.strip():  # never as a shell command, since it may quote anyone
            (self._drafting.put if launch.prompt.startswith("/") else self._drafting.put_text)(launch.prompt)
            if is_unknown(session, launch.prompt):
                self._drafting.send()
            elif self._run_command(launch.prompt.rstrip().lstrip("\n")):
                self._drafting.clear()
        self._drafting.take_over(launch)

    def _fit_preferences(self) -> None:
        self._drafting.fit_vim()
        self._reading.fit_view()
        self._footer.refresh()

    def _handle(self, event: Event) -> None:
        self._views.working.cwd = cwd = str(self._session.config.project.cwd)  # a worktree changes it
        self._views.transcript.shorten_paths_in(cwd)
        self._views.transcript.show(event)
        self._views.working.show(event)
        for controller in (self._approvals, self._drafting, self._footer, self._attention, self._away, self._work):
            controller.handle(event)
        if isinstance(event, events.FilesChanged | events.ConversationChanged):
            self._reviewing.refresh()
        if isinstance(event, events.SettingsChanged):
            self._preferences.apply()
        elif isinstance(event, events.ConversationChanged):
            self._begin_transcript(event.past)
        elif isinstance(event, events.TurnEnded) and event.reason == "completed":
            self._continue_tour("turn")

    def _begin_transcript(self, past: list[Event]) -> None:
        self._undrawn: list[Json] = []
        self._views.transcript.begin(chat_banner(self._stage), str(self._session.config.project.cwd))
        self._views.transcript.show_past([Notice(self._launch.notice, "warning")] * bool(self._launch.notice) + past)

    def _sent(self, view: View | None) -> None:
        self._views.transcript.viewport.to_end()
        if view:
            self._open(view)
        else:
            self._stage.arrange()

    def _run_command(self, text: str) -> bool | None:
        return self._attempt(lambda: self._sent(dispatch(self._session, text, mentions_in(text))))

    def _attempt(self, act: Callable[[], None]) -> bool | None:
        """Never False, which would hand the key on."""
        try:
            act()
        except PitonError as error:
            return self._stage.warn(str(error))
        return True

    def _redo(self) -> None:
        if self._drafting.text.strip() == self._rewinding.returned_prompt.strip():
            self._drafting.clear()
        self._sent(View("redo"))

    def _return_from(self, moment: str) -> None:
        self._approvals.hold_back()
        self._continue_tour(moment)

    def _continue_tour(self, moment: str) -> None:
        if moment in self._tour:
            told, draft = self._tour.pop(moment)
            self._stage.warn(told)
            if not self._drafting.buffer.text:
                self._drafting.put(draft)

    def _cancel(self) -> None:
        if self._session.busy:
            self._session.interrupt()
        elif not self._drafting.buffer.text:
            if self._twice.confirms("chat:cancel", "rewind"):
                self._sent(View("rewind"))
        elif not self._stage.vim_is_on and self._twice.confirms("chat:cancel", "clear the draft"):
            self._drafting.clear()
            self._stage.arrange()

    def _interrupt(self) -> None:
        if self._helping.form:
            self._helping.close()
        elif overlay := self._arranging.overlay:
            overlay.close()
        elif self._session.busy:
            self._session.interrupt()
        else:
            self._drafting.clear()
            self._quit("app:interrupt")
        self._stage.arrange()

    def _quit(self, action: str) -> None:
        stage, at_stake = self._stage, len(self._session.agent.tasks.at_stake)
        quitting = f"quit and stop {counted(at_stake, 'background task')}" if at_stake else "quit"
        if self._twice.confirms(action, "detach" if stage.detach else quitting):
            (stage.detach or stage.app.exit)()


def _load_renderers() -> None:
    importlib.import_module("...widgets.transcript.markdown", __package__)
    highlight("", "python")
