"""The prompt: editing, completing, recalling and sending the draft."""

from __future__ import annotations

from collections.abc import Callable

from ...engine.data import PitonError
from ...engine.events import Notice
from ...engine.session import Session
from ...keybindings.router import Layer
from ..commands.table import Command, View, complete, dispatch
from .layers import editing_layer, observed
from .recall import Recall
from .stage import Stage


class Drafting:
    def __init__(self, stage: Stage, session: Session, sent: Callable[[View | None], None]) -> None:
        """`sent` is called for each message or command, with the view that it names."""
        self._stage, self._session, self._prompt, self._sent = stage, session, stage.views.prompt, sent
        self._stashed = ("", 0)
        self._recall = Recall(session)
        self._matches: list[Command] = []
        self._completed_text = ""
        self.buffer = self._prompt.field.buffer
        self.fit_vim()

    def fit_vim(self) -> None:
        self._stage.fit_vim(self._prompt.field)
        if vim := self._prompt.field.vim:
            vim.at_edge = self._recall_step

    def key_layers(self) -> list[Layer]:
        chat = {
            "chat:submit": self._submit,
            "chat:queueSubmit": self.send,
            "chat:newline": lambda: self._prompt.field.insert("\n"),
            "chat:stash": self._stash,
            "chat:externalEditor": lambda: self._stage.run(self._edit(), self._warn),
            "chat:undo": self.buffer.undo,
            "history:previous": lambda: self._move(-1),
            "history:next": lambda: self._move(1),
        }
        layers = [Layer("Chat", chat), editing_layer(self._prompt.field)]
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
        self._recall.remember(self._stashed[0])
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
            self._warn(str(error))  # the draft stays, to be corrected
            return
        self._recall.remember(text)
        self.buffer.set_text("")
        if vim := self._prompt.field.vim:
            vim.start_anew()
        self._sent(view)

    def _warn(self, problem: str) -> None:
        self._session.notify(Notice(problem, "warning"))

    def _stash(self) -> None:
        """Swapped, so that a second stash loses nothing."""
        (text, cursor), self._stashed = self._stashed, (self.buffer.text, self.buffer.cursor)
        self.buffer.set_text(text)
        self.buffer.move(cursor)
        if self._stashed[0]:
            self._stage.views.working.flash(f"Put aside. {self._stage.keymap.hint('chat:stash', 'brings it back.')}")

    async def _edit(self) -> None:
        text, line = self.buffer.text, self.buffer.text.count("\n", 0, self.buffer.cursor) + 1
        edited = await self._stage.edit_bytes(
            text.encode(errors="replace"), "prompt.md", line, self._session.config.env
        )
        self.buffer.set_text(edited.decode("utf-8-sig", "replace").replace("\r\n", "\n").removesuffix("\n"))
        self._update()

    def _move(self, step: int) -> None:
        if not self._prompt.field.move_row(step):
            self._recall_step(step)

    def _recall_step(self, step: int) -> None:
        if step < 0 and (queued := self._session.take_queue()):
            self.put("\n".join(queued))
        elif (text := self._recall.step(-step, self.buffer.text)) is not None:
            self.buffer.set_text(text)
            self._completed_text, self._matches = text, []  # a menu would take the next Up
