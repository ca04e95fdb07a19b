"""What a line becomes when it is sent, and what each view that a command names does here."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from functools import partial

from ...engine.data import PitonError
from ...engine.events import Notice
from ...engine.session import Session
from ..commands.table import INVOCATION, View, is_unknown, learn_commands
from ..controllers.sending import as_text, send_draft, without_invisible
from ..headless.text_views import view_text
from .dialogue import Dialogue
from .menus import MENUS
from .narrator import Narrator
from .review import review
from .rewind import Rewinding
from .sentences import Sentences
from .switching import Switching

OWN_COMMANDS = ("more", "mode", "send")
HELP = """Enter sends. A backslash at the end of a line goes on to the next. Ctrl+C interrupts, and Ctrl+D leaves.
@ before a path attaches that file, and ! at the start runs a shell command.
/more [N] Read on, or read text N
/mode [name] Choose the permission mode
/send Send the draft that was offered"""
ADVICE = {
    "terminal": "!! needs the full screen. One ! runs a command that needs no terminal.",
    "export": "Name the file: /export FILE.",
}


class Commands:
    def __init__(self, dialogue: Dialogue, session: Session, narrator: Narrator, switching: Switching) -> None:
        self._dialogue, self._session, self._narrator = dialogue, session, narrator
        self._offered = ""
        rewinding = Rewinding(dialogue, session, self._offer_again)
        self.views: dict[str, Callable[[str], Awaitable[None] | None]] = {
            **{name: partial(menu, dialogue, session) for name, menu in MENUS.items()},
            "more": dialogue.more,
            "send": lambda _: self._send_offered(),
            "plan": lambda _: Sentences(dialogue.say, "Plan").finish(session.planning.read() or "There is none yet."),
            "diff": lambda _: review(dialogue, session),
            "rewind": lambda _: rewinding.rewind(),
            "redo": lambda _: rewinding.redo(),
            "resume": switching.resume,
            "pick": partial(switching.resume, first=True),
            "from-pr": lambda number: switching.resume("", first=True, pull_request=number),
            "branch": switching.branch,
            "cd": switching.change_folder,
            "rename": lambda _: session.keeper.invent_name(),
        }

    async def send(self, draft: str) -> None:
        session, chips = self._session, self._dialogue.terminal.chips
        draft, cleaned = without_invisible(draft.rstrip(), chips)
        if cleaned:
            self._dialogue.say("Warning", cleaned)
            return self.offer(chips.expanded(draft))
        if (own := INVOCATION.fullmatch(draft)) and own[1].lower() in OWN_COMMANDS:
            return await self.open(View(own[1].lower(), own[2] or ""))
        if is_unknown(session, draft):
            await learn_commands(session)
        was_busy = session.busy
        self._narrator.user_sent(chips.expanded(draft))
        if view := send_draft(session, draft, chips)[0]:
            await self.open(view)
        elif was_busy and draft and not own:
            self._dialogue.tell("Queued.")
        return None

    async def open(self, view: View) -> None:
        if act := self.views.get(view.name):
            if work := act(view.argument):
                await work
        elif (text := await view_text(self._session, view)) is None:
            raise PitonError(ADVICE.get(view.name, f"/{view.name} needs the full screen, so it cannot be used here."))
        elif view.name in ("btw", "recap"):
            Sentences(self._dialogue.say, "Agent").finish(text)
        else:
            self._dialogue.read_out([("Piton", HELP * (view.name == "help")), ("Piton", text)])

    def offer(self, text: str) -> None:
        """A draft cannot be edited here, and is sent only on request. It is never a command."""
        self._offered = as_text(text)
        self._dialogue.say("Draft", text)
        self._dialogue.tell("/send sends that.")

    def _offer_again(self, prompt: str, is_shell: bool) -> None:
        self._offered = prompt if is_shell else as_text(prompt)
        self._session.notify(Notice("/send sends that prompt again."))

    async def _send_offered(self) -> None:
        if not self._offered:
            raise PitonError("There is no draft to send.")
        offered, self._offered = self._offered, ""
        await self.send(offered)
