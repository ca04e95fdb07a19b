"""How prompts enter a turn: past the hooks, into the log, with their commands expanded and their mentions attached."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from .agent import Agent
from .agent_hooks import log_unsaid, prompts_wait, vet_expansion, vet_prompt
from .context.system_prompt import note
from .data import Json, PitonError, Submission
from .events import Notice, PromptAdded
from .hooks.runs import PromptReturned
from .mentions import attach

if TYPE_CHECKING:
    from .tools.base import ToolContext

# Led by its first letter, a search of a long paste takes a fifth of the time.
THINK_WORD = re.compile(r"[uU](?<!\w.)(?i:ltrathink)\b")
THINK_NOTE = note("The user asks you to reason as deeply as you can on this turn.")


class Intake:
    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self._mentions: list[str] = []
        self._invocations: list[tuple[str, str]] = []
        self.waiting: list[Submission] = []
        """Those that the hooks have yet to let through."""
        self.has_logged = False

    def begin(self, prompts: list[Submission]) -> None:
        """Without hooks to wait for, they are logged and shown at once."""
        if prompts and prompts_wait(self._agent):
            self.waiting += prompts
            return
        for prompt in prompts:
            self._add(prompt, self._agent.recorder.mark())

    async def admit(self, prompts: list[Submission]) -> list[str]:
        """Log those that the hooks let through, and return why they held back the others."""
        agent, refusals = self._agent, []
        self.waiting = [*map(Submission, agent.hooks.first_messages), *self.waiting, *prompts]
        agent.hooks.first_messages.clear()
        log_unsaid(agent)
        while self.waiting:
            mark = agent.recorder.mark()  # first, so that a rewind also takes back what the hooks change
            if refusal := await vet_prompt(agent, self.waiting[0]):
                refusals.append(refusal)
            else:
                self._add(self.waiting[0], mark)
            del self.waiting[0]
        return refusals

    def give_back(self) -> None:
        """Those that still wait when the turn has ended."""
        if self.waiting:
            self._agent.emit(Notice("The turn ended while hooks ran, so your message was not sent."))
        for prompt in reversed(self.waiting):
            self._agent.emit(PromptReturned(prompt))

    async def expand_commands(self) -> bool:
        """Returns whether the model is to reply."""
        replies = []
        while self._invocations:
            name, arguments = self._invocations.pop(0)
            if not (command := self._agent.commands().get(name.lower())):
                raise PitonError(f"Piton has no command /{name}. To send it as text, put a space before it.")
            await vet_expansion(self._agent, command.name, arguments, command.source)
            try:
                replies.append(await command.run(self._agent, arguments))
            except PitonError:
                self._agent.tell(f"The command /{name} failed before it reached you, so do not carry it out.")
                raise
        return any(replies) or not replies

    async def attach_mentions(self, context: ToolContext) -> None:
        agent = self._agent
        while self._mentions:
            mention = self._mentions.pop(0)
            if not any([await extension.attach(agent, mention) for extension in agent.extensions]):
                await attach(agent, context, mention)

    def _add(self, prompt: Submission, mark: Json) -> None:
        agent = self._agent
        agent.log.add_text(
            prompt.text, images=prompt.images, pasteSpans=prompt.pasted or None, uuid=prompt.uuid, **mark
        )
        if prompt.attachments:
            agent.log.append("user", message={"role": "user", "content": prompt.attachments}, isMeta=True)
        self.has_logged = True
        if THINK_WORD.search(prompt.text):
            agent.log.add_text(THINK_NOTE, meta=True)
        agent.emit(PromptAdded(prompt.text))
        self._mentions += prompt.mentions
        self._invocations += [prompt.command] if prompt.command else []
