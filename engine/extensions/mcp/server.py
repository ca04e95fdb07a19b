"""One server's state, and the task that connects it, holds it and closes it."""

from __future__ import annotations

import asyncio
import importlib
from collections.abc import Awaitable, Callable
from contextlib import suppress
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

from ...background import load_in_background
from ...config.credentials import check_url
from ...config.load import Config
from ...data import Json
from ...environment import number
from .admission import Bar
from .entries import Entry
from .faults import Fault
from .schemas import Offer, offers_of

if TYPE_CHECKING:
    from .connection import Connection
    from .oauth import SignIn

KEPT_OUTPUT_CHARACTERS = 4000
FIRST_RETRIES, LATER_RETRIES, FIRST_DELAY_SECONDS = 3, 5, 1.0
LONGEST_TURN_SECONDS = 2
CLOSING_SECONDS = 2

Carrier = Callable[[str, Json], Awaitable[Json]]
"""Takes a message to the named server of an SDK host, and brings its answer. May raise PitonError."""


class Host(NamedTuple):
    """What a server needs of whoever runs it."""

    changed: Callable[[Server], None] = lambda server: None
    session_id: Callable[[], str] = str
    elicit: Callable[[str, Json], Awaitable[Json]] | None = None
    heard: Callable[[Server, str, Json], None] = lambda server, capability, params: None
    """From a channel."""
    carry: Carrier | None = None
    elicited: Callable[[str], None] = lambda name: None
    """The server says that what it sent the user to a page for is done."""


class Server:
    def __init__(self, entry: Entry, config: Config, host: Host, bar: Bar | None = None) -> None:
        self.entry, self.name, self.config, self.host, self.bar = entry, entry.name, config, host, bar
        self.status, self.problem = bar or ("pending", "")
        """Besides those of a bar: pending, connected, needs-auth and failed."""
        self.output = self.instructions = self.dropped = ""
        self.identity: Json = {}
        self.experimental: set[str] = set()
        """Its capabilities of that kind."""
        self.offers: list[Offer] = []
        """Its tools. They outlast a failure, so that the prompt cache does too."""
        self.left_out: list[str] = []
        self.prompts: list[Json] = []
        self.resources: list[Json] | None = None
        self.connection: Connection | None = None
        self.challenge: Any = None
        self.dialogs: set[asyncio.Future[Json]] = set()
        self.start_seconds = (number(config.env, "MCP_TIMEOUT") or 30_000) / 1000
        self._settled, self._ended = asyncio.Event(), asyncio.Event()
        self._task: asyncio.Task[None] | None = None
        self._is_stopping = False

    def start(self, turns: asyncio.Semaphore | None = None) -> None:
        """`turns` staggers the servers that start together."""
        self._is_stopping = False
        self._set("pending")
        self._task = asyncio.create_task(self._run(turns))

    async def stop(self) -> None:
        if task := self._task:
            self._is_stopping = True
            self.drop("It was stopped.")
            await asyncio.wait([task], timeout=CLOSING_SECONDS if self.connection else 0)
            task.cancel()
            await asyncio.wait([task])
            self._settled.set()

    async def restart(self) -> None:
        stopped = self._task
        await self.stop()
        if self._task is stopped:
            self.start()

    async def settled(self) -> None:
        """Wait until it has connected or failed."""
        if self._task:
            await self._settled.wait()

    async def request(
        self, send: Callable[[Connection], Awaitable[Json]], seconds: float | None = None, *, may_repeat: bool = True
    ) -> Json:
        await self.settled()
        if not (connection := self.connection):
            raise Fault(f"The MCP server {self.name} is not connected. {self.problem} The user can mend it in /mcp.")
        try:
            return await asyncio.wait_for(send(connection), seconds)
        except TimeoutError:
            raise Fault(f"The MCP server {self.name} did not answer in {seconds} seconds.") from None
        except Fault as fault:
            if fault.kind == "sign-in":
                self.challenge = fault.challenge
                self._set("needs-auth", str(fault))
            elif fault.kind in ("lost", "forgotten") and connection is self.connection:
                self.drop(str(fault))
                self._settled.clear()
            if fault.kind == "forgotten" and may_repeat:  # so it has not run
                return await self.request(send, seconds, may_repeat=False)
            raise Fault(f"The MCP server {self.name} failed: {fault}") from fault

    async def sign_in(self) -> SignIn:
        if not self.entry.spec.has_sign_in:
            raise Fault(f"{self.name} has no sign-in, since its type is {self.entry.spec.type}.")
        check_url(self.entry.spec.url, f"The url of {self.name}")
        return (await _load("oauth")).SignIn(self.entry, self.config)

    async def elicit(self, asked: Json) -> Json:
        if not self.host.elicit:
            return {"action": "cancel"}
        self.dialogs.add(dialog := asyncio.ensure_future(self.host.elicit(self.name, asked)))
        try:
            await asyncio.wait([dialog])
        finally:
            self.dialogs.discard(dialog)
            dialog.cancel()
        return {"action": "cancel"} if dialog.cancelled() else dialog.result()

    async def adopt(self, lists: dict[str, list[Json]]) -> None:
        self.offers, self.left_out = await asyncio.to_thread(offers_of, self.name, lists.get("tools", []), self.config)
        self.prompts, self.resources = lists.get("prompts", self.prompts), lists.get("resources", self.resources)
        self.host.changed(self)

    def keep_output(self, text: str) -> None:
        self.output = (self.output + text[-KEPT_OUTPUT_CHARACTERS:])[-KEPT_OUTPUT_CHARACTERS:]

    def drop(self, why: str) -> None:
        self.dropped = self.dropped or why
        self._ended.set()

    async def _run(self, turns: asyncio.Semaphore | None) -> None:
        module, failures, retries = await _load("connection"), 0, FIRST_RETRIES
        if turns:
            await self._take_turn(turns)
        while not self._is_stopping:
            try:
                await self._hold(module.Connection(self))
            except Fault as fault:
                if self._is_stopping:
                    return None
                if self.status == "connected":
                    failures, retries = 0, LATER_RETRIES
                is_passing = self.entry.spec.is_remote and fault.kind in ("busy", "lost", "forgotten")
                if not is_passing or failures == retries:
                    self.challenge = fault.challenge
                    return self._set("needs-auth" if fault.kind == "sign-in" else "failed", str(fault))
                self._set("pending", str(fault))
                # -p and `piton mcp list` wait for the first connection, so it is retried sooner.
                await asyncio.sleep(FIRST_DELAY_SECONDS * 2**failures / (4 if retries == FIRST_RETRIES else 1))
                failures += 1
        return None

    async def _hold(self, connection: Connection) -> None:
        """Ends only by a Fault, or by being cancelled."""
        self.dropped = self.output = ""
        try:
            async with asyncio.timeout(self.start_seconds) as limit, connection.opened():
                limit.reschedule(None)
                self._ended.clear()
                self.connection = connection
                self._set("connected")
                if not self.dropped:
                    await self._ended.wait()
                self.connection = None
        except TimeoutError:
            raise Fault(f"It did not answer in {self.start_seconds:g} seconds. MCP_TIMEOUT sets that limit.") from None
        finally:
            self.connection = None
        raise Fault(self.dropped, "lost")

    async def _take_turn(self, turns: asyncio.Semaphore) -> None:
        async def give_back() -> None:
            with suppress(TimeoutError):  # one that hangs must not keep the others waiting
                await asyncio.wait_for(self._settled.wait(), LONGEST_TURN_SECONDS)
            turns.release()

        await turns.acquire()
        self._turn = asyncio.create_task(give_back())

    def _set(self, status: str, problem: str = "") -> None:
        self.status, self.problem = status, problem
        if status == "pending":
            self._settled.clear()
        else:
            self._settled.set()
        self.host.changed(self)


async def _load(name: str) -> ModuleType:
    return await load_in_background(lambda: importlib.import_module(f".{name}", __package__))
