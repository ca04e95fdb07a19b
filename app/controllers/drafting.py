"""The prompt: editing, completing, recalling and sending the draft."""

from __future__ import annotations

from collections.abc import Callable

from ...engine.data import PitonError
from ...engine.events import Notice
from ...engine.session import Session
from ...keybindings.router import Layer
from ...widgets.prompt.view import Prompt
from ..commands.table import Command, View, complete, dispatch
from .layers import editing_layer, observed
from .recall import Recall


class Drafting:
    def __init__(self, session: Session, prompt: Prompt, sent: Callable[[View | None], None]) -> None:
        """`sent` is called for each message or command, with the view that it names."""
        self._session, self._prompt, self._sent = session, prompt, sent
        self._recall = Recall(session)
        self._matches: list[Command] = []
        self._completed_text = ""
        self.buffer = prompt.field.buffer

    def key_layers(self) -> list[Layer]:
        chat = {
            "chat:submit": self._submit,
            "chat:queueSubmit": self.send,
            "chat:newline": lambda: self.buffer.insert("\n"),
            "chat:undo": self.buffer.undo,
            "history:previous": lambda: self._move(-1),
            "history:next": lambda: self._move(1),
        }
        layers = [Layer("Chat", chat), editing_layer(self.buffer)]
        if self._matches:
            completing = {
                "autocomplete:accept": self._accept_completion,
                "autocomplete:dismiss": self._matches.clear,
                "autocomplete:previous": lambda: self._select(-1),
                "autocomplete:next": lambda: self._select(1),
            }
            layers.insert(0, Layer("Autocomplete", completing))
        return [observed(layer, self._update) for layer in layers]

    def clear(self) -> None:
        """Empty the draft into the history, from where it can be recalled."""
        self._recall.remember(self.buffer.text)
        self.buffer.set_text("")
        self._update()

    def keep(self) -> None:
        """Piton is ending, and Up will bring the draft back."""
        self._recall.remember(self.buffer.text)

    def put(self, text: str) -> None:
        """Place text before whatever the draft holds."""
        self.buffer.set_text("\n".join(filter(None, [text, self.buffer.text])))
        self._update()

    def _update(self) -> None:
        if self.buffer.text != self._completed_text:
            self._completed_text, self._prompt.selected = self.buffer.text, 0
            self._matches = complete(self.buffer.text)
        self._prompt.completions = [(command.usage, command.description) for command in self._matches]
        self._prompt.redraw()

    def _select(self, step: int) -> None:
        self._prompt.selected = (self._prompt.selected + step) % len(self._matches)

    def _accept_completion(self) -> None:
        self.buffer.set_text(f"/{self._matches[self._prompt.selected].name} ")

    def _submit(self) -> None:
        buffer = self.buffer
        if buffer.text[: buffer.cursor].endswith("\\"):
            buffer.delete(buffer.cursor - 1)
            buffer.insert("\n")
            return
        if self._matches:
            self._accept_completion()
        self.send()

    def send(self) -> None:
        if not (text := self.buffer.text.rstrip().lstrip("\n")):
            return
        try:
            view = dispatch(self._session, text)
        except PitonError as error:
            self._session.notify(Notice(str(error), "warning"))  # the draft stays, to be corrected
            return
        self._recall.remember(text)
        self.buffer.set_text("")
        self._sent(view)

    def _move(self, step: int) -> None:
        if self._prompt.field.move_row(step):
            return
        if step < 0 and (queued := self._session.take_queue()):
            self.put("\n".join(queued))
        elif (text := self._recall.step(-step, self.buffer.text)) is not None:
            self.buffer.set_text(text)
            self._completed_text, self._matches = text, []  # a menu would take the next Up
