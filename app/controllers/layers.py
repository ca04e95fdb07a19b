"""Key layers that several controllers need: editing a field, scrolling, and moving in a list or a form."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from functools import partial

from ...keybindings.router import Handler, Layer
from ...widgets.dialogs.dialog import Form
from ...widgets.prompt.field import Field
from ...widgets.viewport import Viewport

WHEEL_ROWS = 3
PAGE_ENTRIES = 10
LIST_STEPS = {
    **dict.fromkeys(("select:previous", "scroll:lineUp", "diff:previousFile"), -1),
    **dict.fromkeys(("select:next", "scroll:lineDown", "diff:nextFile"), 1),
    **dict.fromkeys(("select:pageUp", "scroll:pageUp"), -PAGE_ENTRIES),
    **dict.fromkeys(("select:pageDown", "scroll:pageDown"), PAGE_ENTRIES),
    **dict.fromkeys(("select:first", "scroll:top"), -sys.maxsize),
    **dict.fromkeys(("select:last", "scroll:bottom"), sys.maxsize),
}


def observed(layer: Layer, after: Callable[[], None]) -> Layer:
    """The same layer, calling `after` whenever it has taken a key or text."""

    def observe(handler: Callable[..., object]) -> Callable[..., object]:
        def handle(*arguments: str) -> object:
            if (outcome := handler(*arguments)) is not False:
                after()
            return outcome

        return handle

    handlers = {action: observe(handler) for action, handler in layer.handlers.items()}
    typing, intercept = (handler and observe(handler) for handler in (layer.type_text, layer.intercept))
    return layer._replace(handlers=handlers, type_text=typing, intercept=intercept)


def editing_layer(field: Field) -> Layer:
    buffer = field.buffer
    handlers = {
        "edit:left": lambda: buffer.move(buffer.left()),
        "edit:right": lambda: buffer.move(buffer.right()),
        "edit:wordLeft": lambda: buffer.move(buffer.word_left()),
        "edit:wordRight": lambda: buffer.move(buffer.word_right()),
        "edit:lineStart": lambda: buffer.move(buffer.line_start()),
        "edit:lineEnd": lambda: buffer.move(buffer.line_end()),
        "edit:deleteLeft": lambda: buffer.delete(buffer.left()),
        "edit:deleteRight": lambda: buffer.delete(buffer.right()),
        "edit:killWordLeft": lambda: buffer.cut(buffer.word_left()),
        "edit:killWordRight": lambda: buffer.cut(buffer.word_right()),
        "edit:killToSpace": lambda: buffer.cut(buffer.space_left()),
        # At the edge of a line these take its line break, so that repeating them goes on.
        "edit:killToLineStart": lambda: buffer.cut(min(buffer.line_start(), buffer.left())),
        "edit:killToLineEnd": lambda: buffer.cut(max(buffer.line_end(), buffer.right())),
        "edit:yank": buffer.yank,
        "edit:yankOlder": buffer.yank_older,
    }
    return Layer("TextField", handlers, field.insert, field.vim.press if field.vim else None)


def field_layers(field: Field, *, multiline: bool) -> list[Layer]:
    """For a field other than the prompt."""
    newline = {"chat:newline": lambda: field.insert("\n")} if multiline else {}
    return [Layer("Chat", {"chat:undo": field.buffer.undo, **newline}, keeps_text=True), editing_layer(field)]


def scrolling_layer(viewport: Viewport, rows: int = WHEEL_ROWS) -> Layer:
    handlers = {
        "scroll:lineUp": lambda: viewport.scroll(-rows),
        "scroll:lineDown": lambda: viewport.scroll(rows),
        "scroll:pageUp": lambda: viewport.scroll_pages(-0.5),
        "scroll:pageDown": lambda: viewport.scroll_pages(0.5),
        "scroll:fullPageUp": lambda: viewport.scroll_pages(-1),
        "scroll:fullPageDown": lambda: viewport.scroll_pages(1),
        "scroll:top": viewport.to_top,
        "scroll:bottom": viewport.to_end,
    }
    return Layer("Scroll", handlers)


def list_moves(
    selected: int, select: Callable[[int], None], long_preview: Viewport | None = None
) -> dict[str, Handler]:
    """`select` may get an index past either end. The page keys go to a preview that does not fit."""
    moves: dict[str, Handler] = {action: partial(select, selected + step) for action, step in LIST_STEPS.items()}
    if long_preview and (long_preview.more_above or long_preview.more_below):
        paging = scrolling_layer(long_preview).handlers
        moves |= {"select:pageUp": paging["scroll:pageUp"], "select:pageDown": paging["scroll:pageDown"]}
    return moves


def form_layers(form: Form, handlers: Mapping[str, Handler]) -> list[Layer]:
    """A form's own keys. Scrolling is left to the transcript when the form's body fits."""

    def select(step: int) -> None:
        if form.field and form.field.buffer.text:  # an arrow within a comment must never land on "yes"
            form.field.move_row(step)
            return
        form.selected = (form.selected + step) % max(len(form.choices), 1)

    moves = {"confirm:previous": lambda: select(-1), "confirm:next": lambda: select(1)}
    layers = [Layer("Confirmation", {**moves, **handlers})]
    if form.field:
        layers += field_layers(form.field, multiline=bool(form.choices))
    if form.body.more_above or form.body.more_below:
        layers.append(scrolling_layer(form.body))
    return layers
