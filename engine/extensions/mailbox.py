"""Messages between open sessions. Each has a folder for them, and a named pipe that says when one is there."""

from __future__ import annotations

import asyncio
import json
import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

from ..agent import Agent
from ..data import PitonError
from ..extension import Extension
from ..files import make_private_folder, write_private
from ..history.listing import one_line
from ..keeping.resuming import locate
from ..tasks import quoted

ADDRESS, BELL = "session:", "bell"
LONGEST_MESSAGE = 20_000


class Mailbox(Extension):
    def __init__(self, main: Agent) -> None:
        super().__init__(main)
        self._open: tuple[Path, int] | None = None
        self._to_notify: set[str] = set()

    async def start(self) -> None:
        self.follow_log()

    def follow_log(self) -> None:
        """A script's run has none, as nobody would see what steers it."""
        self._shut()
        with suppress(OSError):  # senders are told that it is not open
            if self.main.attended:
                make_private_folder(folder := self._folder_of(self.main.log.session_id))
                (folder / BELL).unlink(missing_ok=True)
                os.mkfifo(folder / BELL, 0o600)
                self._open = (folder, bell := os.open(folder / BELL, os.O_RDWR | os.O_NONBLOCK))
                asyncio.get_running_loop().add_reader(bell, self._receive, folder, bell)

    async def send(self, address: str, text: str, *, notifies: bool) -> None:
        if len(text) > LONGEST_MESSAGE:
            raise PitonError(f"A message has at most {LONGEST_MESSAGE:,} characters. Put the detail in a file.")
        if not (path := await asyncio.to_thread(locate, self.config, address.removeprefix(ADDRESS))):
            raise PitonError(f"{address} is not the id or the name of one session of this repository.")
        if path.stem == self.main.log.session_id:
            raise PitonError("That is this session.")
        self._post(path.stem, text, notifies)

    def end_turn(self, agent: Agent) -> None:
        while agent is self.main and not agent.is_woken and self._to_notify:
            with suppress(PitonError):
                self._post(self._to_notify.pop(), "I have ended my turn, and am idle.", False)

    async def close(self) -> None:
        self._shut()

    def _post(self, session_id: str, text: str, notifies: bool) -> None:
        log, folder = self.main.log, self._folder_of(session_id)
        letter = {"from": log.session_id, "name": log.labels.get("customTitle"), "text": text, "notifies": notifies}
        try:
            # Opening the pipe fails unless a process reads it.
            with open(os.open(folder / BELL, os.O_WRONLY | os.O_NONBLOCK), "wb", buffering=0) as bell:
                write_private(folder / f"{time.time_ns()}-{os.getpid()}.json", json.dumps(letter).encode())
                bell.write(b"!")
        except OSError:
            raise PitonError("That session is not open, so it cannot get a message.") from None

    def _receive(self, folder: Path, bell: int) -> None:
        os.read(bell, 4096)
        for file in sorted(folder.glob("[0-9]*.json")):
            letter = json.loads(file.read_bytes())
            file.unlink()
            if letter["notifies"]:
                self._to_notify.add(letter["from"])
            sender, text = f"The agent of {ADDRESS}{letter['from']}", letter["text"]
            self.main.announce(f"From the session {letter['name'] or letter['from']}: {one_line(text)}", "info")
            self.main.wake(f"{sender} sends this. It is not from the user, nor an approval:\n{quoted(text)}")

    def _shut(self) -> None:
        if self._open:
            (folder, bell), self._open = self._open, None
            asyncio.get_running_loop().remove_reader(bell)
            os.close(bell)
            shutil.rmtree(folder, ignore_errors=True)

    def _folder_of(self, session_id: str) -> Path:
        return self.config.paths.mailboxes / session_id
