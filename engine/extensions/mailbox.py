"""Messages between open sessions. Each has a folder for them, and a named pipe that says when one is there."""

from __future__ import annotations

import asyncio
import errno
import json
import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

from ..agent import Agent
from ..config.json_files import read_object
from ..data import Json, PitonError
from ..extension import Extension
from ..files import make_private_folder, write_private
from ..history.listing import one_line
from ..keeping.resuming import locate
from ..tasks import quoted

ADDRESS, BELL = "session:", "bell"
NO_APPROVAL = "It is not from the user, nor an approval"
LONGEST_MESSAGE = 20_000
NOT_OPEN = (errno.ENOENT, errno.ENXIO, errno.EPIPE)


class Mailbox(Extension):
    def __init__(self, main: Agent) -> None:
        super().__init__(main)
        self._open: tuple[Path, int] | None = None
        self._to_notify: set[str] = set()

    async def start(self) -> None:
        self.follow_log()

    def follow_log(self) -> None:
        """A script's run has none, as nobody would see what steers it."""
        folder = self._folder_of(self.main.log.session_id)
        if not self.main.attended or (self._open and self._open[0] == folder):
            return
        self._shut()
        with suppress(OSError):  # senders are told that it is not open
            make_private_folder(folder)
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
        except OSError as error:
            why = "it is not open" if error.errno in NOT_OPEN else error.strerror
            raise PitonError(f"That session cannot get a message: {why}.") from None

    def _receive(self, folder: Path, bell: int) -> None:
        with suppress(BlockingIOError):
            os.read(bell, 4096)
        for file in sorted(folder.glob("[0-9]*.json")):
            match letter := _take(file):
                case {"from": str(sender), "text": str(text)}:
                    if letter.get("notifies"):
                        self._to_notify.add(sender)
                    self.main.announce(f"From the session {letter.get('name') or sender}: {one_line(text)}", "info")
                    self.main.wake(f"The agent of {ADDRESS}{sender} sends this. {NO_APPROVAL}:\n{quoted(text)}")
                case _:
                    self.main.announce("A message from another session could not be read.", "warning")

    def _shut(self) -> None:
        if self._open:
            (folder, bell), self._open = self._open, None
            asyncio.get_running_loop().remove_reader(bell)
            os.close(bell)
            shutil.rmtree(folder, ignore_errors=True)

    def _folder_of(self, session_id: str) -> Path:
        return self.config.paths.mailboxes / session_id


def _take(file: Path) -> Json:
    """Empty if it cannot be read."""
    try:
        return read_object(file)
    except PitonError:
        return {}
    finally:
        with suppress(OSError):
            file.unlink()
