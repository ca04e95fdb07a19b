"""What shows while the user looks elsewhere: the window's title, its progress bar, and a notification."""

from __future__ import annotations

import asyncio
import re
import time
from collections.abc import Mapping

from ...engine import events
from ...engine.environment import is_on
from ...engine.history.targets import last_prompt
from ...engine.session import Session
from ...widgets.safe_text import visible
from ..detached.job import own_job
from .hook_signs import HookSigns
from .stage import Stage

# How long the keys must be still, by whether the terminal has the focus. Not every one reports that.
QUIET_SECONDS = {False: 0, None: 6, True: 30}
LONGEST_TOPIC = 40


class Attention:
    def __init__(self, stage: Stage, session: Session) -> None:
        self._stage, self._session, self._env = stage, session, session.config.env
        self._topic = last_prompt(session.log.rows)
        self._tmux_depth = ("TMUX" in self._env) + bool(own_job(self._env))
        self._working = False
        self._questions: set[str] = set()
        self._timer: asyncio.TimerHandle | None = None
        self._hook_signs = HookSigns(stage, session)
        self.show()

    def handle(self, event: events.Event) -> None:
        self._hook_signs.handle(event)
        match event:
            case events.TurnStarted():
                self._working = True
                self._call("")
            case events.TurnEnded(reason=reason):
                self._working = False
                said = "Piton has finished" if reason == "completed" else "Piton has stopped with an error"
                self._call("" if reason.startswith("aborted") or self._session.busy else said)
            case events.Question():
                self._questions.add(event.question_id)
                is_choice = isinstance(event, events.UserAsked)
                self._call("Piton has a question" if is_choice else f"Piton needs your approval for {event.tool}")
            case events.QuestionClosed():
                self._questions.discard(event.question_id)
                if not self._questions:
                    self._call("")
            case events.PromptAdded(text=text):
                self._topic = text
            case events.ConversationChanged():
                self._topic = last_prompt(self._session.log.rows)
            case events.StatusChanged():
                pass  # the session may have been given a title
            case _:
                return
        self.show()

    def leave(self) -> None:
        self._hook_signs.leave()
        self._call("")

    def show(self) -> None:
        config = self._session.config
        if not is_on(self._env, "CLAUDE_CODE_DISABLE_TERMINAL_TITLE"):
            topic = " ".join((self._session.keeper.title or self._topic)[: 4 * LONGEST_TOPIC].split())
            topic = topic if len(topic) <= LONGEST_TOPIC else topic[: LONGEST_TOPIC - 1] + "…"
            mark = "! " if self._questions else "● " if self._working else ""
            title = " · ".join(filter(None, [f"{mark}Piton", config.project.cwd.name, topic]))
            self._stage.hold_sequence("title", f"\x1b]2;{visible(title)}\x1b\\", "\x1b]2;\x1b\\")
        if _has_progress_bar(self._env):
            is_shown = self._working and config.settings.get("terminalProgressBarEnabled")
            state = "0;" if not is_shown else "4;100" if self._questions else "3;"
            self._stage.hold_sequence(
                "progress", self._past_tmux(f"\x1b]9;4;{state}\a"), self._past_tmux("\x1b]9;4;0;\a")
            )

    def _call(self, message: str) -> None:
        """A key pressed meanwhile shows that the user has seen it, but an open question still needs them."""
        if self._timer:
            self._timer.cancel()
        since = time.monotonic()

        def check() -> None:
            if self._stage.last_key > since and not self._questions:
                return
            if time.monotonic() - max(since, self._stage.last_key) >= QUIET_SECONDS[self._stage.has_focus]:
                self._notify(message)
            else:  # the focus may yet leave
                self._timer = asyncio.get_running_loop().call_later(1, check)

        if message:
            check()

    def _notify(self, message: str) -> None:
        text = visible(f"{message} in {self._session.config.project.cwd.name}").replace("\n", " ").replace(";", ",")
        channel = self._session.config.settings.get("preferredNotifChannel")
        sequences = {
            "iterm2": f"\x1b]9;{text}\a",
            "kitty": f"\x1b]99;;{text}\x1b\\",
            "ghostty": f"\x1b]777;notify;Piton;{text}\a",
        }
        terminal = _terminal(self._env) if channel == "auto" else channel.removesuffix("_with_bell")
        if sequence := sequences.get(terminal):
            self._stage.write(self._past_tmux(sequence))
        # tmux drops notifications unless it is told otherwise, but shows a bell.
        if channel.endswith("bell") or (channel == "auto" and (not sequence or self._tmux_depth)):
            self._stage.write("\a")

    def _past_tmux(self, sequence: str) -> str:
        for _ in range(self._tmux_depth):
            sequence = "\x1bPtmux;" + sequence.replace("\x1b", "\x1b\x1b") + "\x1b\\"
        return sequence


def _terminal(env: Mapping[str, str]) -> str:
    named = " ".join(env.get(name, "") for name in ("TERM_PROGRAM", "LC_TERMINAL", "TERM")).lower()
    return "iterm2" if "iterm" in named else next((name for name in ("kitty", "ghostty") if name in named), "")


def _has_progress_bar(env: Mapping[str, str]) -> bool:
    """Older terminals would show the sequence as a notification."""
    version = tuple(map(int, re.findall(r"\d{1,9}", env.get("TERM_PROGRAM_VERSION", ""))[:3]))
    since = {"ghostty": (1, 2), "iTerm.app": (3, 6, 6)}.get(env.get("TERM_PROGRAM", ""))
    return "ConEmuPID" in env or (since is not None and version >= since)
