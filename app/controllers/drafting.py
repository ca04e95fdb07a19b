"""The prompt: editing, recalling and sending the draft."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from ...engine import events
from ...engine.data import PitonError
from ...engine.environment import is_off, is_on
from ...engine.history.fold import last_answer, pasted_images, pasted_texts
from ...engine.history.prompts import Draft, PastPrompt
from ...engine.hooks.runs import PromptReturned
from ...engine.session import Session
from ...keybindings.router import Layer
from ...widgets.prompt.view import PLACEHOLDER
from ..commands.table import BY_NAME, View, is_unknown, learn_commands
from ..launch import Launch
from .completing import Completing
from .layers import editing_layer, observed
from .pasting import Pasting
from .recall import Recall
from .sending import as_text, is_command, send_draft, without_invisible
from .stage import Stage

SCISSORS = "# ---- The last reply. This line and all below it are dropped. ----"
SUGGESTING = "CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION"


class Drafting:
    def __init__(self, stage: Stage, session: Session, sent: Callable[[View | None], None]) -> None:
        """`sent` is called for each message or command, with the view that it names."""
        self._stage, self._session, self._prompt, self._sent = stage, session, stage.views.prompt, sent
        self._field = self._prompt.field
        self.buffer, self._chips = self._field.buffer, self._field.chips
        self._stashed = ("", 0)
        self._recall = Recall(session, self._chips)
        self.completing = Completing(stage, session, self._recall, self._prompt.redraw)
        self._pasting = Pasting(stage, self._update)
        self._suggest("")
        for image in {image.number: image for image in pasted_images(session.log.all_rows)}.values():
            self._chips.keep(image)  # a rewind may bring its prompt back
        for text in pasted_texts(session.log.all_rows):
            self._chips.add(text)

    @property
    def text(self) -> str:
        return self._chips.expanded(self.buffer.text)

    def fit_vim(self) -> None:
        self._stage.fit_vim(self._field)
        if vim := self._field.vim:
            vim.at_edge = self._recall_step

    def key_layers(self) -> list[Layer]:
        chat = {
            "chat:submit": self._submit,
            "chat:queueSubmit": self.send,
            "chat:sendNow": self._send_now,
            "chat:newline": lambda: self._field.insert("\n"),
            "chat:stash": self._stash,
            "chat:imagePaste": self._pasting.from_clipboard,
            "chat:externalEditor": lambda: self._stage.run(self._edit()),
            "chat:undo": self.buffer.undo,
            "chat:cancel": lambda: self.buffer.text == "!" and self.buffer.set_text(""),
            "history:previous": lambda: self._move(-1),
            "history:next": lambda: self._move(1),
            **{f"command:{name}": partial(self.run_command, f"/{name}") for name in self._bound_commands()},
        }
        editing = editing_layer(self._field)._replace(type_text=self._pasting.insert)
        layers = [*self.completing.key_layers(), Layer("Chat", chat), editing]
        if self._suggestion and not self.buffer.text:
            take = partial(self.buffer.set_text, self._suggestion)
            taking = {"autocomplete:accept": take, "edit:right": take}
            layers.insert(0, Layer("Autocomplete", taking))
        return [observed(layer, self._update) for layer in layers]

    def handle(self, event: events.Event) -> None:
        if isinstance(event, events.QueueChanged):
            self._prompt.queued = event.waiting
        elif isinstance(event, PromptReturned):
            (self.put if event.prompt.command else self.put_text)(event.prompt.text)
        elif isinstance(event, events.TurnStarted | events.ConversationChanged):
            self._suggest("")
        elif isinstance(event, events.TurnEnded) and event.reason == "completed" and event.requests:
            config = self._session.config
            wanted = is_on(config.env, SUGGESTING) or config.settings.get("promptSuggestionEnabled")
            if wanted and not (is_off(config.env, SUGGESTING) or self.buffer.text or self._session.busy):
                self._stage.app.run_worker(self._fetch_suggestion())
        else:
            return
        self._prompt.redraw()

    def click(self, x: int, y: int) -> None:
        if (index := self._prompt.completion_at(y)) is not None:
            self.completing.accept(index)
        else:
            self._prompt.place_cursor(x, y)
        self._update()

    def clear(self) -> None:
        """Empty the draft into the history, from where it can be recalled."""
        self._recall.remember(self.buffer.text)
        self._set("")

    def keep(self) -> None:
        """Piton is ending, and Up will bring the draft back."""
        self._recall.remember(self._stashed[0])
        self._recall.remember(self.buffer.text)

    def take(self) -> Draft:
        """Empty the draft, for the next session."""
        self._recall.remember(self._stashed[0])
        draft = self._as_draft()
        self._set("")
        return draft

    def take_over(self, launch: Launch) -> None:
        """What was typed before this session began, or left in it when it ended."""
        self._prompt.is_from_link = launch.is_from_link
        (self.put_text if launch.is_from_link else self.put)(launch.draft)
        for draft in (launch.carried.draft if launch.carried else Draft(), self._session.keeper.net.left_draft):
            self.put(self._chips.restored(*draft))

    def type_text(self, text: str) -> None:
        self._pasting.insert(text)
        self._update()

    def put(self, text: str) -> None:
        """Place text before whatever the draft holds. A command stays one only where it is alone."""
        text = self._chips.collapsed(text)
        self._set(f"{as_text(text)}\n{self.buffer.text}" if text and self.buffer.text else text or self.buffer.text)

    def put_text(self, text: str) -> None:
        self.put(as_text(self._chips.collapsed(text)))

    def put_command(self, command: str) -> None:
        """Any draft is put aside for it."""
        if self.buffer.text:
            self._recall.remember(self._stashed[0])
            self._stash()
        self._set(command)

    def put_past(self, entry: PastPrompt) -> None:
        self.put(self._recall.draft_of(entry))

    def send(self) -> bool:
        draft = self.buffer.text.rstrip()
        if not (draft := draft if is_command(draft) else as_text(draft.lstrip("\n"))):
            return False
        waits = is_unknown(self._session, draft)
        try:
            cleaned, removal = without_invisible(draft, self._chips)
            if removal:
                self._set(cleaned if is_command(draft) else as_text(cleaned))
                raise PitonError(removal)
            view, warning = (None, "") if waits else send_draft(self._session, draft, self._chips)
        except PitonError as error:
            self._stage.warn(str(error))  # the draft stays, to be corrected
            return False
        if warning:
            self._stage.warn(warning)
        self._set("")
        if waits:
            self._stage.run(self._send_once_known(draft, is_typed=True))
        else:
            self._keep_sent(draft)
            self._sent(view)
        return True

    def run_command(self, command: str) -> None:
        """An extension's, without touching the draft."""
        self._stage.run(self._send_once_known(command, is_typed=False))

    async def _send_once_known(self, draft: str, *, is_typed: bool) -> None:
        try:
            await learn_commands(self._session)
            view, _ = send_draft(self._session, draft, self._chips)
        except PitonError:
            if is_typed:
                self.put(draft)
            raise
        if is_typed:
            self._keep_sent(draft)
        self._sent(view)

    def _keep_sent(self, draft: str) -> None:
        self._recall.remember(draft)
        if vim := self._field.vim:
            vim.start_anew()

    def _bound_commands(self) -> list[str]:
        """Those that have a key and are not Piton's own."""
        actions = (action or "" for bindings in self._stage.keymap.contexts.values() for action in bindings.values())
        names = (action.removeprefix("command:") for action in actions if action.startswith("command:"))
        return [name for name in names if name not in BY_NAME]

    def _set(self, text: str) -> None:
        """With no menu, which would take the next Up or Enter."""
        self.buffer.set_text(text)
        self.completing.dismiss()
        self._changed()

    def _update(self) -> None:
        self.completing.update()
        self._changed()

    def _changed(self) -> None:
        self._prompt.is_from_link &= bool(self.buffer.text)
        self._session.keeper.net.draft_changed(self._as_draft)
        self._prompt.redraw()

    def _as_draft(self) -> Draft:
        return Draft(self._chips.labelled(self.buffer.text), tuple(self._chips.within(self.buffer.text)))

    def _submit(self) -> None:
        buffer = self.buffer
        if buffer.text.endswith("\\", 0, buffer.cursor):
            buffer.replace_before_cursor(buffer.cursor - 1, "\n")
        elif not self.completing.takes_enter():
            self.send()

    def _send_now(self) -> None:
        interrupts = self._session.busy and not is_command(self.buffer.text)
        if (self.send() or (self._prompt.queued and not self.buffer.text)) and interrupts:
            self._session.interrupt()

    def _stash(self) -> None:
        """Swapped, so that a second stash loses nothing."""
        (text, cursor), self._stashed = self._stashed, (self.buffer.text, self.buffer.cursor)
        self._set(text)
        self.buffer.move(cursor)
        if self._stashed[0]:
            self._stage.views.working.flash(f"Put aside. {self._stage.keymap.hint('chat:stash', 'brings it back.')}")

    async def _edit(self) -> None:
        text, expanded = self.buffer.text, self._chips.expanded
        line = expanded(text[: self.buffer.cursor]).count("\n") + 1
        reply = self._session.config.settings.get("externalEditorContext") and last_answer(self._session.log.rows)
        shown = expanded(text) + (f"\n{SCISSORS}\n\n{reply}\n" if reply else "")
        edited = await self._stage.edit_bytes(shown.encode(errors="replace"), "prompt.md", line)
        kept = edited.decode("utf-8-sig", "replace").replace("\r\n", "\n").partition(SCISSORS)[0]
        draft = self._chips.collapsed(kept).removesuffix("\n")
        self._set(as_text(draft) if self._chips.within(text[:1]) else draft)

    def _move(self, step: int) -> None:
        if not self._field.move_row(step):
            self._recall_step(step)

    def _recall_step(self, step: int) -> None:
        if step < 0 and (queued := self._session.take_queue(commands_too=not self.buffer.text)):
            self.put("\n".join(queued))
        elif (text := self._recall.step(-step, self.buffer.text)) is not None:
            self._set(text)

    def _suggest(self, text: str) -> None:
        self._suggestion, self._field.placeholder = text, text or PLACEHOLDER

    async def _fetch_suggestion(self) -> None:
        log = self._session.log
        known = len(log.all_rows)
        suggestion = await self._session.suggest_prompt()
        if self._session.log is log and all(row.get("subtype") == "aside" for row in log.all_rows[known:]):
            self._suggest(suggestion)
            self._prompt.redraw()
