"""One list to pick from, for whatever needs it: themes, models, keys, the palette, earlier prompts."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from ...engine.data import PitonError
from ...keybindings.router import Layer
from ...widgets.dialogs.dialog import paragraph
from ...widgets.lines import Line, Span
from ...widgets.list_page import ListPage
from ...widgets.prompt.field import Field
from ...widgets.viewport import Block, Viewport
from .layers import PAGE_ENTRIES, field_layers, list_moves
from .stage import Stage

COUNTED_FROM = 5
SEARCHED_CHARACTERS, PREVIEW_CHARACTERS = 2000, 5000


class Option(NamedTuple):
    label: Line
    detail: Line
    value: Any
    keywords: str = ""
    about: Sequence[Span] = ()
    """The preview, while it is selected."""


@dataclass
class Picker:
    name: str
    options: Callable[[], Sequence[Option]]
    actions: Mapping[str, Callable[[Any], object]]
    """Each gets the selected value. The list closes after one that returns no `Stay`, `BACK` or next list."""
    hints: Sequence[tuple[str, str]]
    context: str = ""
    title: Callable[[], str] = str
    searchable: bool = False
    selected: Any = None
    moved: Callable[[Any], None] = lambda value: None
    cancelled: Callable[[], None] = lambda: None
    preview: list[Block] = field(default_factory=list)
    is_preview_short: bool = False
    entry: str | None = None
    """Opens a field with this text, which the actions read rather than search by."""
    searches_itself: bool = False
    """Whether `options` goes by what is typed in that field."""
    typed_past: Callable[[str], None] | None = None
    """For a list that the user did not ask for: typing closes it, and the text goes here."""
    is_secret: bool = False
    """Whether what is typed in its field is masked."""
    is_step: bool = False
    """Whether cancelling goes back to the list that led to it."""
    page: ListPage | None = None
    """In place of the usual one."""

    @property
    def searches(self) -> bool:
        return self.searchable or self.searches_itself


class Stay(NamedTuple):
    message: Span | None = None


STAY = Stay()
BACK = object()
"""From an action: as cancelling does."""


def menu(name: str, choices: Mapping[str, Callable[[], object]], hint: str = "choose", **more: Any) -> Picker:
    """Labels, and what each does."""
    options = [Option([(label, "")], [], act) for label, act in choices.items()]
    return Picker(name, lambda: options, {"select:accept": lambda act: act()}, [("select:accept", hint)], **more)


class Picking:
    def __init__(self, stage: Stage, left: Callable[[], None]) -> None:
        self._stage, self._left = stage, left
        self._picker: Picker | None = None
        self._options: Sequence[Option] = ()
        self._query = self.typed = ""
        self._about: Sequence[Span] = ()
        self.page: ListPage | None = None
        self._trail: list[tuple[Picker, ListPage]] = []
        """The lists that led to this one, as they were left."""

    @property
    def has_keys(self) -> bool:
        return self.page is not None

    def open(self, picker: Picker) -> None:
        self._trail = [*self._trail, (self._picker, self.page)] if picker.is_step and self._picker and self.page else []
        self._picker, self.page = picker, picker.page or _page_for(picker)
        self._query, self._about = (picker.entry or "") * picker.searches_itself, ()
        self.update()
        self.page.selected = next((i for i, option in enumerate(self._options) if option.value == picker.selected), 0)

    def close(self) -> None:
        if picker := self._picker:
            self._picker = self.page = None
            picker.cancelled()
            self._left()

    def back(self) -> None:
        if not self._picker or not self._trail:
            return self.close()
        self._picker.cancelled()
        self._picker, page = self._trail.pop()
        self.page, page.message, self._about = page, None, ()
        self._query = page.field.buffer.text if page.field and self._picker.searches else ""
        return self.update()

    def holds(self, page: ListPage | None) -> bool:
        """Whether it is on screen, or can be gone back to."""
        return self.page is not None and (page is self.page or any(page is earlier for _, earlier in self._trail))

    def say(self, text: str, style: str = "warning") -> None:
        if self.page:
            self.page.message = (text, style)

    def update(self) -> None:
        if not (page := self.page) or not (picker := self._picker):
            return
        self.typed = page.field.buffer.text if page.field else ""
        query, self._options = self.typed if picker.searches else "", picker.options()
        if picker.searchable and (words := query.lower().split()):
            found = [option for option in self._options if _has(option, words, option.keywords)]
            self._options = sorted(found, key=lambda option: bool(option.keywords) and not _has(option, words, ""))
        if query != self._query:
            self._query = query
            self._select(0)
        page.entries, page.title = [option[:2] for option in self._options], picker.title()
        page.selected = max(0, min(page.selected, len(self._options) - 1))
        if picker.searches_itself:  # its options change without a key
            self._select(page.selected)
        if self._options and (about := self._options[page.selected].about) != self._about:
            spans = ((text[:PREVIEW_CHARACTERS], style) for text, style in about)
            self._about, page.preview = about, Viewport([paragraph(*spans, gap=False), *picker.preview])
        count = len(self._options)
        page.summary = [(f"{page.selected + 1}/{count}", "inactive")] * (count >= COUNTED_FROM)
        hints = [*picker.hints, ("select:cancel", "back" if self._trail else "close")]
        page.hints = self._stage.keymap.hints(*hints, contexts=(picker.context, "Select"))

    def key_layers(self) -> list[Layer]:
        if not (page := self.page) or not (picker := self._picker):
            return []
        moves = list_moves(page.selected, self._select, page.preview if len(self._options) <= PAGE_ENTRIES else None)
        handlers = {
            **moves,
            **dict.fromkeys(("historySearch:next", "effortSlider:increaseEffort"), moves["select:next"]),
            "effortSlider:decreaseEffort": moves["select:previous"],
            "select:cancel": self.back,
            **{action: partial(self._act, act) for action, act in picker.actions.items()},
        }
        typing = field_layers(page.field, multiline=False) if page.field else []
        if picker.typed_past:
            typing = [Layer("", {}, partial(self._type_past, picker.typed_past), keeps_text=True)]
        return [Layer(picker.context, handlers), Layer("Select", {}), *typing, Layer("Scroll", {})]

    def click(self, x: int, y: int, extends: bool) -> None:
        if (page := self.page) and (picker := self._picker) and (index := page.entry_at(x, y)) is not None:
            if index == page.selected:
                self._act(next(iter(picker.actions.values())))
            else:
                self._select(index)

    def _type_past(self, type_text: Callable[[str], None], text: str) -> None:
        self.close()
        type_text(text)

    def _select(self, index: int) -> None:
        if self.page and self._picker and self._options:
            self.page.selected = max(0, min(index, len(self._options) - 1))
            self._picker.moved(self._options[self.page.selected].value)

    def _act(self, act: Callable[[Any], object]) -> None:
        picker, page = self._picker, self.page
        if not picker or not page:
            return
        # Closed first, so that what is picked acts on the screen beneath.
        self._picker = self.page = None
        try:
            outcome = act(self._options[page.selected].value if self._options else None)
        except PitonError as error:
            outcome = Stay((str(error), "warning"))
        if outcome is not BACK and not isinstance(outcome, Stay | Picker):
            self._left()
            return
        self._picker, self.page = picker, page
        if isinstance(outcome, Picker):
            self.open(outcome)
        elif isinstance(outcome, Stay):
            page.message = outcome.message
        else:
            self.back()


def _page_for(picker: Picker) -> ListPage:
    page = ListPage(picker.name)
    page.preview, page.is_preview_short = Viewport(picker.preview), picker.is_preview_short
    if picker.searches or picker.entry is not None:
        placeholder = (
            "Search" if picker.searches else "Paste it here" if picker.is_secret else f"Type the {picker.name.lower()}"
        )
        page.field, page.field_label = Field(picker.entry or "", placeholder, secret=picker.is_secret), "›"
    return page


def _has(option: Option, words: list[str], keywords: str) -> bool:
    parts = (part[:SEARCHED_CHARACTERS] for part, _ in (*option.label, *option.detail))
    text = " ".join([*parts, keywords]).lower()
    return all(word in text for word in words)
