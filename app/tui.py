"""The Textual App. It composes the widgets, starts the controllers and hands keys to the router, nothing more."""

from __future__ import annotations

import asyncio
import signal
import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from textual import events
from textual.app import App, ComposeResult
from textual.containers import Horizontal
from textual.driver import Driver
from textual.worker import WorkerFailed

from ..engine.environment import is_on
from ..keybindings.keymap import Keymap
from ..keybindings.router import Layer, Router
from ..themes.palettes import built_in
from ..themes.theme import Theme
from .controllers.onboarding import Onboarding
from .controllers.preferences import Preferences
from .controllers.stage import Stage
from .controllers.starting import Starting
from .controllers.views import Views
from .controllers.wheel import Wheel
from .driver import BackgroundKnown, TerminalDriver, translate_key
from .launch import Launch
from .screen import KeysFirstScreen

if TYPE_CHECKING:
    from ..engine.session import Session
    from .controllers.chat import Chat

WHEEL = {events.MouseScrollUp: "wheelup", events.MouseScrollDown: "wheeldown"}
CURSOR_SHAPES = {"insert": 6, "replace": 4}
BLOCK_CURSOR, OWN_CURSOR = 2, "\x1b[0 q"


class PitonApp(App[str], inherit_bindings=False):
    TITLE = "Piton"
    CSS = "Screen { overflow: hidden; }"
    AUTO_FOCUS = None
    ALLOW_SELECT = False
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, launch: Launch, keymap: Keymap | None = None, *, paints_first: bool = False) -> None:
        super().__init__(driver_class=TerminalDriver, ansi_color=True)
        self._disable_tooltips = self._disable_notifications = True
        self.config = launch.config
        self._wheel = Wheel()
        self._only_screen = KeysFirstScreen(id="_default")
        self._shows_cursor = False
        self.keymap = keymap or Keymap.default()
        self.router = Router(self.keymap, self._key_layers)
        self.views = Views.create(Theme(built_in("dark")), self.keymap)
        self._stage = Stage(self, self.views, self.router, self.config)
        self._stage.begin_again = self._begin_again
        self._preferences = Preferences(self._stage)
        self.session: Session | None = None
        self.crash: BaseException | None = None
        self._onboarding = Onboarding(launch, self._stage, self._paint_first if paints_first else self._begin)
        self._controller: Onboarding | Starting | Chat = self._onboarding

    @property
    def wants_demo(self) -> bool:
        return self._onboarding.wants_demo

    @property
    def _chat(self) -> Chat | None:
        return None if isinstance(self._controller, Onboarding | Starting) else self._controller

    def get_default_screen(self) -> KeysFirstScreen:
        return self._only_screen

    def compose(self) -> ComposeResult:
        with Horizontal():
            yield self.views.transcript
            yield self.views.pane
        yield from self.views[2:]

    def on_mount(self) -> None:
        asyncio.get_running_loop().set_exception_handler(self._on_loop_error)
        if isinstance(self._driver, TerminalDriver):
            self._stage.driver = self._driver
        self.app_resume_signal.subscribe(self, lambda _: self.screen.refresh(layout=True))  # it comes back blank
        self._preferences.apply()
        self._open()

    def on_background_known(self, message: BackgroundKnown) -> None:
        self._preferences.theme.set_terminal_background(message.is_light)

    def leave_on_signal(self, number: int) -> None:
        if not (number in (signal.SIGINT, signal.SIGQUIT) and self._stage.editing):  # meant for the other program
            self.exit(return_code=128 + number)

    def exit(self, result: str | None = None, return_code: int = 0, message: Any = None) -> None:
        if not (result or return_code):
            self.router.hold()  # the user has quit, so any later keys were typed for the shell
        super().exit(result, return_code, message)

    def action_suspend_process(self) -> None:
        # Before the chat only a signal gets here, and the keys that wait were typed for the prompt.
        self._stage.run(self._stage.suspend(keeps_keys=not self._chat))

    def keep_draft(self) -> None:
        if not isinstance(self._controller, Onboarding):
            self._controller.keep_draft()

    async def on_event(self, event: events.Event) -> None:
        stage, chat, controller = self._stage, self._chat, self._controller
        if isinstance(event, events.Key | events.Paste):
            self._only_screen.key_came(now := time.monotonic(), stage.last_key)
            stage.last_key, keystroke = now, None
            if isinstance(event, events.Key):
                keystroke, text = translate_key(event)
                self.router.press(keystroke, text)
            else:
                self.router.paste(text := event.text)
            if chat:
                chat.after_key(keystroke)
            elif isinstance(controller, Starting):
                controller.show(text, is_paste=isinstance(event, events.Paste))
        elif isinstance(event, events.MouseEvent) and (notch := WHEEL.get(type(event))):
            stage.wheel_at, stage.wheel_rows = event.screen_offset, self._wheel.rows(notch, self.config)
            self.router.press(notch)
            stage.wheel_at, stage.wheel_rows = None, 1
        # Textual would restyle the whole screen for a change of focus or hover.
        elif isinstance(event, events.AppFocus | events.AppBlur):
            stage.has_focus = isinstance(event, events.AppFocus)
        elif not isinstance(event, events.MouseEvent):
            await super().on_event(event)
        elif not is_on(self.config.env, "CLAUDE_CODE_DISABLE_MOUSE_CLICKS"):
            if chat and not event.is_forwarded:
                chat.pointer.handle(event)
            if not isinstance(event, events.MouseMove):
                await super().on_event(event)

    def on_click(self, click: events.Click) -> None:
        if not self.views.pane.region.contains_point(click.screen_offset):
            self._stage.clicked_beside_pane()

    def on_resize(self) -> None:
        self.call_later(self._stage.arrange)

    def on_transcript_followed(self) -> None:
        self.views.working.unseen = self.views.transcript.unseen
        self.views.working.redraw()

    def _open(self) -> None:
        self._onboarding.advance()

    def _paint_first(self, launch: Launch) -> None:
        self._controller = starting = Starting(self._stage, launch)

        async def begin() -> None:
            await starting.load()
            self._begin(launch)
            starting.release_keys()

        self.call_after_refresh(lambda: self.run_worker(begin(), "start"))

    def _begin(self, launch: Launch) -> None:
        from ..engine.session import Session
        from .controllers.chat import Chat

        self.session = Session(launch.config, launch.log, launch.demo_model)
        if launch.config.settings is not self.config.settings:  # they have just been trusted or mended
            self._stage.config = launch.config
            self._preferences = Preferences(self._stage)
            self._preferences.apply()
        self.config = self._stage.config = launch.config
        self._controller = chat = Chat(self._stage, self.session, launch, self._preferences)
        self.run_worker(chat.read_events(), "session")
        self.call_after_refresh(lambda: self._controller is chat and self.run_worker(chat.warm_up(), "warm-up"))

    def _begin_again(self, prepare: Callable[[], Launch]) -> None:
        """Close the session, then begin with what `prepare` returns. Keys wait for the new one."""
        release, chat, session = self.router.hold(), self._chat, self.session
        assert chat and session

        async def switch() -> None:
            self.workers.cancel_group(self, "default")
            chat.leave()
            await session.close()
            launch = await asyncio.to_thread(prepare)
            self._stage.clear()
            if launch.config.settings is session.config.settings:
                self._begin(launch)
            else:  # another folder may lack a key, or have a broken file
                self._controller = self._onboarding = Onboarding(launch, self._stage, self._begin)
                self._onboarding.advance()
            release()

        self.run_worker(switch(), "switch", group="switch")

    def _build_driver(self, *args: Any, **options: Any) -> Driver:
        """It reads what was typed ahead before anything is mounted, so it must know of vim already."""
        if isinstance(driver := super()._build_driver(*args, **options), TerminalDriver):
            self._stage.vim_is_on, driver.splits_escape = self.config.editor_mode == "vim", self._splits_escape
        return driver

    def _begin_update(self) -> None:
        super()._begin_update()
        prompt = self.views.prompt
        self._stage.write("\x1b[?25l" * self._shows_cursor)
        if prompt.has_keys:  # input methods open their window at the terminal's own cursor
            self.cursor_position = prompt.region.offset + prompt.cursor

    def _end_update(self) -> None:
        """The cursor is painted. Only vim's bar and underline cannot be, so there the terminal's own shows too."""
        prompt = self.views.prompt
        vim = prompt.field.vim if prompt.has_keys else None
        self._shows_cursor = bool(vim and vim.state.mode in CURSOR_SHAPES)
        if vim:
            self._stage.hold_sequence("cursor", f"\x1b[{CURSOR_SHAPES.get(vim.state.mode, BLOCK_CURSOR)} q", OWN_CURSOR)
        self._stage.write("\x1b[?25h" * self._shows_cursor)
        super()._end_update()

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
