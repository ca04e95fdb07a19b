"""/mcp: each server, how it is doing and why, and what can be done about it."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Coroutine
from functools import partial
from typing import Any

from ...engine.data import PitonError
from ...engine.events import Notice
from ...engine.extensions.mcp.browser import open_page
from ...engine.extensions.mcp.describing import STATUSES, facts_of, offered_by
from ...engine.extensions.mcp.extension import Mcp
from ...engine.extensions.mcp.server import Server
from ...engine.session import Session
from ...widgets.dialogs.dialog import fact
from ...widgets.lines import joined
from ...widgets.list_page import ListPage
from ...widgets.viewport import Viewport
from ..commands.listings.mcp import NO_SERVERS, reconnect, work_asked
from ..controllers.picking import BACK, STAY, Option, Picker, Picking, Stay
from ..controllers.stage import Stage

STYLES = {"connected": "success", "failed": "error", "needs-auth": "warning", "unapproved": "warning"}
REFRESH_SECONDS = 0.25


async def open_panel(stage: Stage, session: Session, picking: Picking, argument: str) -> None:
    mcp = session.agent.extension(Mcp)
    await mcp.refresh()
    if not mcp.servers.all:
        raise PitonError(NO_SERVERS)
    panel = McpPanel(stage, session, picking, mcp)
    for work in work_asked(mcp.servers, argument) if argument else ():
        mcp.in_background(work)
    picking.open(panel.listing())
    mcp.in_background(panel.follow())


class McpPanel:
    def __init__(self, stage: Stage, session: Session, picking: Picking, mcp: Mcp) -> None:
        self._stage, self._session, self._picking, self._mcp = stage, session, picking, mcp
        self._name = next(iter(mcp.servers.all))
        self._page: ListPage | None = None
        self._facts: list[tuple[str, str]] = []
        self._link = ""

    async def follow(self) -> None:
        """For as long as one of its lists is on screen."""
        while self._picking.page is self._page:
            self._stage.arrange()
            await asyncio.sleep(REFRESH_SECONDS)

    def listing(self) -> Picker:
        def options() -> list[Option]:
            return [_option(name, server) for name, server in self._mcp.servers.all.items()]

        moved = partial(setattr, self, "_name")
        return self._picker("MCP servers", options, self._menu, "manage", selected=self._name, moved=moved)

    def _menu(self, name: str) -> Picker:
        def options() -> list[Option]:
            return [Option([(label, "")], [], act) for label, act in self._choices(name).items()]

        return self._picker(name, options, lambda act: act(), "choose", is_step=True)

    def _choices(self, name: str) -> dict[str, Callable[[], object]]:
        servers = self._mcp.servers
        choices: dict[str, Callable[[], object]] = {}
        if server := servers.all.get(name):
            if server.status in ("unapproved", "rejected"):
                choices["Approve or reject"] = lambda: self._mcp.in_background(self._mcp.ask_to_use(server))
            elif server.status == "disabled":
                choices["Switch on"] = lambda: self._do(servers.switch(server, True))
            elif not server.bar:
                sign_in = {"Sign in": lambda: self._do(self._sign_in(server))}
                choices |= sign_in if server.status == "needs-auth" else {}
                choices |= {"See its tools": lambda: self._tools(server)} if server.offers else {}
                choices["Reconnect"] = lambda: self._do(reconnect(server))
                if server.entry.spec.has_sign_in:
                    choices |= sign_in | {"Sign out": lambda: self._do(self._sign_out(server))}
                choices["Switch off"] = lambda: self._do(servers.switch(server, False))
        return choices | {"Back": lambda: BACK}

    def _tools(self, server: Server) -> Picker:
        def options() -> list[Option]:
            return [
                Option(
                    [(f"{offer.own_name:23} ", ""), (" ".join(offer.description.split()), "inactive")], [], offer.name
                )
                for offer in server.offers
            ]

        return self._picker(f"Tools of {server.name}", options, lambda _: STAY, "", searchable=True, is_step=True)

    def _picker(
        self, name: str, options: Callable[[], list[Option]], accept: Callable[[Any], object], hint: str, **more: Any
    ) -> Picker:
        def fresh_options() -> list[Option]:
            server, page = self._mcp.servers.all.get(self._name), self._picking.page
            facts = [("Sign in at", self._link)] if self._link else facts_of(server) if server else []
            if page and (self._page is not page or self._facts != facts):
                self._page, self._facts = page, facts
                page.preview = Viewport([fact(*each) for each in facts])
            return options()

        return Picker(name, fresh_options, {"select:accept": accept}, [("select:accept", hint)] * bool(hint), **more)

    def _do(self, work: Coroutine[Any, Any, None]) -> Stay:
        self._mcp.in_background(work)
        return STAY

    async def _sign_in(self, server: Server) -> None:
        def show(address: str) -> None:
            self._link = address
            open_page(address, self._session.config.env)
            self._stage.copy(address, "the sign-in address")
            self._picking.open(self._picker("Address that the browser ends at", list, paste, "send", entry=""))

        def paste(_: None) -> Stay:
            return self._do(sign_in.paste(self._picking.typed))

        sign_in = await server.sign_in()
        try:
            await sign_in.run(server.challenge, show)
        finally:
            self._link = ""
            if self._picking.page is self._page:
                self._picking.open(self.listing())
        self._session.notify(Notice(f"Signed in to {server.name}."))
        await self._session.agent.hooks.fire("Notification", notification_type="auth_success", message=server.name)
        await server.restart()

    async def _sign_out(self, server: Server) -> None:
        await (await server.sign_in()).forget()
        await server.restart()


def _option(name: str, server: Server) -> Option:
    status = (STATUSES[server.status], STYLES.get(server.status, "inactive"))
    return Option([(name, "")], joined([(offered_by(server), "inactive"), status]), name)
