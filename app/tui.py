"""The Textual App. It composes the widgets, starts the controllers and hands keys to the router, nothing more."""

from __future__ import annotations

import asyncio
import signal
from collections.abc import Sequence
from typing import Any

from textual import events
from textual.app import App, ComposeResult
from textual.containers import Horizontal
from textual.worker import WorkerFailed

from ..engine.session import Session
from ..keybindings.keymap import Keymap
from ..keybindings.router import Layer, Router
from ..themes.palettes import built_in
from ..themes.theme import Theme
from .controllers.chat import Chat
from .controllers.onboarding import Onboarding
from .controllers.preferences import Preferences
from .controllers.stage import Stage
from .controllers.views import Views
from .driver import BACKGROUND_QUERY, BackgroundKnown, TerminalDriver, translate_key
from .launch import Launch

WHEEL = {events.MouseScrollUp: "wheelup", events.MouseScrollDown: "wheeldown"}


class PitonApp(App[None], inherit_bindings=False):
    TITLE = "Piton"
    CSS = "Screen { overflow: hidden; }"
    AUTO_FOCUS = None
    ALLOW_SELECT = False
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, launch: Launch, keymap: Keymap | None = None) -> None:
        super().__init__(driver_class=TerminalDriver, ansi_color=True)
        self._disable_tooltips = self._disable_notifications = True
        self._config = launch.config
        self.keymap = keymap or Keymap.default()
        self.router = Router(self.keymap, self._key_layers)
        self.views = Views.create(Theme(built_in("dark")), self.keymap)
        self._stage = Stage(self, self.views, self.router)
        self._preferences = Preferences(self._stage, self._config)
        self.session: Session | None = None
        self.crash: BaseException | None = None
        self._onboarding = Onboarding(launch, self.views, self._begin, self.exit)
        self._controller: Onboarding | Chat = self._onboarding

    @property
    def wants_demo(self) -> bool:
        return self._onboarding.wants_demo

    def compose(self) -> ComposeResult:
        with Horizontal():
            yield self.views.transcript
            yield self.views.pane
        yield from self.views[2:]

    def on_mount(self) -> None:
        asyncio.get_running_loop().set_exception_handler(self._on_loop_error)
        if isinstance(driver := self._driver, TerminalDriver):
            driver.splits_escape = self._splits_escape
            self._stage.ask_for_background = lambda: driver.write(BACKGROUND_QUERY)
        self.app_resume_signal.subscribe(self, lambda _: self.screen.refresh(layout=True))  # it comes back blank
        self._preferences.load()
        self._onboarding.advance()

    def on_background_known(self, message: BackgroundKnown) -> None:
        self._preferences.theme.set_terminal_background(message.is_light)

    def leave_on_signal(self, number: int) -> None:
        if not (number == signal.SIGINT and self._stage.editing):  # that one was meant for the editor
            self.exit(return_code=128 + number)

    def keep_draft(self) -> None:
        if isinstance(self._controller, Chat):
            self._controller.keep_draft()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key):
            self.router.press(*translate_key(event))
        elif isinstance(event, events.Paste):
            self.router.paste(event.text)
        elif isinstance(event, events.MouseEvent) and type(event) in WHEEL:
            self._stage.wheel_at = event.screen_offset
            self.router.press(WHEEL[type(event)])
            self._stage.wheel_at = None
        # Nothing is styled by focus or hover, and Textual would restyle the whole screen for them.
        elif not isinstance(event, events.AppFocus | events.AppBlur | events.MouseMove):
            await super().on_event(event)

    def on_click(self, click: events.Click) -> None:
        if not self.views.pane.region.contains_point(click.screen_offset):
            self._stage.clicked_beside_pane()

    def on_resize(self) -> None:
        self.call_later(self._stage.arrange)

    def on_transcript_followed(self) -> None:
        self.views.working.scrolled_away = not self.views.transcript.viewport.following
        self.views.working.redraw()

    def _begin(self, launch: Launch) -> None:
        self.session = Session(launch.config, launch.log, launch.demo_model)
        if launch.config.settings is not self._config.settings:  # the folder's own have just been trusted
            self._preferences = Preferences(self._stage, launch.config)
            self._preferences.load()
        self._controller = chat = Chat(self._stage, self.session, launch, self._preferences)
        self.run_worker(chat.read_events(), "session")
        self.call_after_refresh(lambda: self.run_worker(chat.warm_up(), "warm-up"))

    def _splits_escape(self, character: str) -> bool:
        with_alt = f"alt+{'shift+' * character.isupper()}{character.lower()}"
        return self._stage.vim_is_on and not any(chord[0] == with_alt for _, chord in self.keymap.own)

    def _key_layers(self) -> Sequence[Layer]:
        return self._controller.key_layers()

    def _on_loop_error(self, loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        # A callback that fails, such as a widget's layout, would otherwise leave a frozen screen.
        if "handle" in context and isinstance(error := context.get("exception"), Exception) and self.is_running:
            self._handle_exception(error)
        else:
            loop.default_exception_handler(context)

    def _fatal_error(self) -> None:
        # Textual would print a traceback with every local variable, the API key among them.
        self._close_messages_no_wait()

    def _handle_exception(self, error: Exception) -> None:
        self.crash = self.crash or (error.error if isinstance(error, WorkerFailed) else error)
        super()._handle_exception(error)
