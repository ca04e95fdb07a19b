"""Transcript mode: everything unfolded, with a pager's keys and search."""

from __future__ import annotations

from collections.abc import Callable

from ...engine.history.export import plain_text
from ...engine.session import Session
from ...keybindings.router import Layer
from ...widgets.pane import Page
from ...widgets.prompt.field import Field
from ...widgets.safe_text import printable
from ...widgets.transcript.search import Search
from ...widgets.viewport import Position
from .layers import field_layers, scrolling_layer
from .stage import Stage

HINTS = (
    ("transcript:search", "search"),
    ("transcript:nextMatch", "next"),
    ("transcript:previousPrompt", "earlier prompt"),
    ("transcript:openInEditor", "editor"),
    ("transcript:help", "keys"),
    ("transcript:exit", "leave"),
)


class Reading:
    """An overlay without a page of its own, as the transcript is that."""

    page = None

    def __init__(self, stage: Stage, session: Session, left: Callable[[], None]) -> None:
        self._stage, self._session, self._left, self._view = stage, session, left, stage.views.transcript
        self.foot = Page()
        self.has_keys = False
        self._mode: str | None = None
        """Chosen with /focus."""
        self._searched_from: Position = (0, 0)
        self._query = ""

    def fit_view(self) -> None:
        settings, detail = self._session.config.settings, self._view.detail
        detail.thinking, detail.durations = settings.get("showThinkingSummaries"), settings.get("showTurnDuration")
        detail.stamps, self._view.viewport.follows = self.has_keys, settings.get("autoScrollEnabled")
        mode = "verbose" if self.has_keys else self._view_mode
        self._view.foot = self.foot if self.has_keys else None
        self._view.set_view(unfolded=mode == "verbose", focused=mode == "focus")

    def toggle_focus(self) -> None:
        self._mode = "default" if self._view_mode == "focus" else "focus"
        self.fit_view()
        said = "Only the last turn is shown. /focus shows all." if self._mode == "focus" else "Everything is shown."
        self._stage.views.working.flash(said, 4)

    def open(self) -> None:
        self.has_keys = True
        self.fit_view()

    def close(self) -> None:
        self.has_keys, self.foot.field, self._view.search = False, None, None
        self.fit_view()
        self._left()

    def click(self, x: int, y: int, extends: bool) -> None:
        pass

    def update(self) -> None:
        if (field := self.foot.field) and field.buffer.text != self._query:
            self._query = field.buffer.text
            self._view.viewport.scroll_to(self._searched_from)
            self._view.search = Search(self._query) if self._query else None
            self._go(forward=True)
        searching = (("confirm:yes", "keeps"), ("confirm:no", "goes back"))
        self.foot.hints = self._stage.keymap.hints(*(searching if field else HINTS), contexts=["Transcript"])

    def key_layers(self) -> list[Layer]:
        view = self._view
        scrolling = scrolling_layer(view.viewport, self._stage.wheel_rows if self._stage.wheel_at else 1)
        if field := self.foot.field:
            ends = {
                "confirm:yes": lambda: self._end_search(keep=True),
                "confirm:no": lambda: self._end_search(keep=False),
                "app:interrupt": lambda: self._end_search(keep=False),
            }
            return [Layer("Confirmation", ends), *field_layers(field, multiline=False), scrolling]
        handlers = {
            "transcript:exit": self.close,
            "transcript:toggleShowAll": lambda: view.set_view(unfolded=not view.detail.unfolded, focused=False),
            "transcript:search": self._begin_search,
            "transcript:nextMatch": lambda: self._go(forward=True),
            "transcript:previousMatch": lambda: self._go(forward=False),
            "transcript:previousPrompt": lambda: view.to_prompt(-1),
            "transcript:nextPrompt": lambda: view.to_prompt(1),
            "transcript:print": lambda: self._stage.run(self._print(), self._say),
            "transcript:openInEditor": lambda: self._stage.run(self._edit(), self._say),
            "transcript:help": lambda: self._stage.show_keys({"Transcript mode": ("Transcript",)}, None),
        }
        return [Layer("Transcript", handlers), scrolling]

    @property
    def _view_mode(self) -> str:
        settings = self._session.config.settings
        return self._mode or settings.get("viewMode") or ("verbose" if settings.get("verbose") else "default")

    def _say(self, text: str) -> None:
        self.foot.message = (text, "warning")

    def _begin_search(self) -> None:
        self.foot.field, self.foot.field_label, self._query = Field(), "/", ""
        self._searched_from = self._view.viewport.top

    def _end_search(self, *, keep: bool) -> None:
        self.foot.field = None
        if not keep:
            self._view.search = None
            self._view.viewport.scroll_to(self._searched_from)

    def _go(self, *, forward: bool) -> None:
        search, viewport = self._view.search, self._view.viewport
        if not search:
            return
        wrapped = search.step(viewport, search.current or (*viewport.top, -1), forward)
        if not search.current:
            self._say("No match.")
            return
        viewport.centre_unless_shown(search.current[:2])
        if wrapped:
            self.foot.message = (f"Went on from the {'top' if forward else 'end'}.", "inactive")

    async def _print(self) -> None:
        await self._stage.lend_terminal("true", before=printable(plain_text(self._session.log.rows)), pauses=True)

    async def _edit(self) -> None:
        await self._stage.edit_bytes(plain_text(self._session.log.rows).encode(errors="replace"), "transcript.md", 1)
