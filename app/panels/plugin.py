"""/plugin: the plugins that are here, those on offer, and the marketplaces."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Any

from ...engine.data import Json, PitonError, counted
from ...engine.events import Notice
from ...engine.extensions.plugin_host import PluginHost
from ...engine.plugins.describing import details, parts_of, programs_of
from ...engine.plugins.downloads import download
from ...engine.plugins.installing import install
from ...engine.plugins.inventory import Inventory, Present
from ...engine.plugins.options import parsed_option, save_option
from ...engine.plugins.plugin import Plugin, as_text
from ...engine.plugins.sources import Unaccepted
from ...engine.plugins.stored import PITON
from ...engine.session import Session
from ...widgets.dialogs.dialog import paragraph
from ..commands.listings import plugin as listing
from ..commands.plugin_words import carry_out
from ..controllers.picking import BACK, Option, Picker, Picking, Stay, menu
from ..controllers.stage import Stage

COLUMN, SHORT_LINES = 8, 4
SCOPES = {"user": "for you, everywhere", "local": "for you, in this project", "project": "for everyone in this project"}


async def open_panel(stage: Stage, session: Session, picking: Picking, argument: str) -> None:
    async def tell() -> None:
        session.notify(Notice(await listing.as_text(session, argument)))

    if argument:  # git may take long, and keys should not wait for it
        stage.run(tell(), holds_keys=False)
    else:
        picking.open(await PluginPanel(stage, session, picking).listing())


class PluginPanel:
    def __init__(self, stage: Stage, session: Session, picking: Picking) -> None:
        self._stage, self._session, self._picking, self._config = stage, session, picking, session.config
        self._host = session.agent.extension(PluginHost)
        self._is_working = False

    async def listing(self) -> Picker:
        options = await asyncio.to_thread(self._options)
        actions, hints = {"select:accept": lambda act: act() if act else Stay()}, [("select:accept", "open")]
        return Picker("Plugins", lambda: options, actions, hints, searchable=True, is_preview_short=True)

    def _options(self) -> list[Option]:
        inventory, options = Inventory(self._config), []
        for name, each in inventory.present.items():
            plugin, state = each.plugin, ("on", "success") if each.is_on else ("off", "inactive")
            parts = [f"{kind}: {what}" for kind, what in (*programs_of(plugin), *parts_of(plugin))]
            about = "\n".join(filter(None, [plugin.description, *plugin.problems, *parts]))
            options.append(_option(state, name, each.origin, partial(self._menu, each, inventory), about))
        options += (_option(("problem", "warning"), it, "", Stay, it) for it in inventory.problems)
        for market, marketplace in inventory.marketplaces.items():
            about = "\n".join([marketplace.address, counted(len(marketplace.offers), "plugin"), *marketplace.problems])
            manage = partial(self._marketplace_menu, market, marketplace.owner, about)
            options.append(_option(("market", "suggestion"), market, marketplace.address, manage, about))
            for name, entry in marketplace.offers.items():
                if (plugin_id := f"{name}@{market}") not in inventory.present:
                    options.append(self._on_offer(plugin_id, entry))
        about = "A folder, a JSON or git address, or owner/repository on GitHub."
        return [*options, _option(("+", "suggestion"), "Add a marketplace", "", self._ask_for_marketplace, about)]

    def _on_offer(self, plugin_id: str, entry: Json) -> Option:
        look, about = partial(self._wait, partial(self._offer, plugin_id)), str(entry.get("description", ""))
        option = _option(("", ""), plugin_id, str(entry.get("category", "")), look, about)
        return option._replace(label=[*option.label, (f"  {about}", "inactive")])

    def _menu(self, each: Present, inventory: Inventory) -> Picker:
        plugin, record = each.plugin, inventory.records.get(each.plugin.id)
        word, label = ("disable", "Switch off") if each.is_on else ("enable", "Switch on")
        choices: dict[str, Callable[[], object]] = {label: self._words(word, plugin.id)}
        if self._config.trusted:
            choices[f"{label} in this project"] = self._words(word, plugin.id, "--scope", "local")
        for key in plugin.option_kinds:
            choices[f"Set {key}"] = partial(self._ask_for_option, plugin, key)
        if plugin.id.partition("@")[2] in inventory.marketplaces:
            choices["Update"] = self._words("update", plugin.id)
        if record and record.owner == PITON:
            choices["Remove, with its data"] = self._words("uninstall", plugin.id)
        return _choice("Plugin", choices, details(plugin))

    def _marketplace_menu(self, name: str, owner: str, about: str) -> Picker:
        choices = {"Update": self._words("marketplace", "update", name)}
        choices |= {"Remove": self._words("marketplace", "remove", name)} if owner == PITON else {}
        return _choice("Marketplace", choices, about, title=lambda: name)

    async def _offer(self, plugin_id: str, accepted: str = "") -> Picker:
        try:
            fetched = await download(self._config, plugin_id, lambda command: command == accepted)
        except Unaccepted as asked:
            run_it = partial(self._wait, partial(self._offer, plugin_id, asked.command))
            choices = {"Back": lambda: BACK, "Run it": run_it}
            return _choice("Fetch", choices, f"{plugin_id} is fetched by running this as you:\n{asked.command}")
        scopes = SCOPES if self._config.trusted else {"user": SCOPES["user"]}
        choices = {
            f"Install {who}": partial(self._change, partial(install, self._config, fetched, scope))
            for scope, who in scopes.items()
        }
        return _choice("Install", choices, details(fetched.plugin))

    def _ask_for_marketplace(self) -> Picker:
        choices = {"Add it": lambda: self._words("marketplace", "add", "--", self._picking.typed.strip())()}
        return _choice("Marketplace's address", choices, "A folder, an address or owner/repository.", entry="")

    def _ask_for_option(self, plugin: Plugin, key: str) -> Picker:
        def save() -> Stay:
            value = parsed_option(plugin, key, self._picking.typed.strip())

            async def write() -> str:
                await asyncio.to_thread(save_option, self._config, plugin, key, value)
                return f"Saved {key}."

            return self._change(write)

        kind, is_secret = plugin.option_kinds[key], key in plugin.secret_options
        about = "\n".join(kind[field] for field in ("title", "description") if field in kind)
        entry = "" if is_secret else as_text(plugin.options[key])
        return _choice("Value", {"Save": save}, about, entry=entry, is_secret=is_secret, title=lambda: key)

    def _words(self, *words: str) -> Callable[[], object]:
        return partial(self._change, partial(carry_out, self._config, list(words), "/plugin"))

    def _change(self, change: Callable[[], Awaitable[str]]) -> Stay:
        async def work() -> Picker:
            self._session.notify(Notice(await change()))
            await self._host.reload()
            return await self.listing()

        return self._wait(work)

    def _wait(self, work: Callable[[], Awaitable[Picker]]) -> Stay:
        """The page stays until the next one is ready. If the user leaves it meanwhile, none opens."""

        async def run() -> None:
            page = self._picking.page
            try:
                picker = await work()
            except (PitonError, OSError) as error:
                (self._picking.say if self._picking.page is page else self._stage.warn)(str(error))
            else:
                if self._picking.page is page:
                    self._picking.open(picker)
            finally:
                self._is_working = False

        if not self._is_working:
            self._is_working = True
            self._stage.run(run(), holds_keys=False)
        return Stay(("Working…", "inactive"))


def _option(state: tuple[str, str], text: str, detail: str, act: Callable[[], object], about: str) -> Option:
    label = [(state[0].ljust(COLUMN), state[1]), (text, "")]
    return Option(label, [(detail, "inactive")], act, about, [(about, "inactive")])


def _choice(name: str, choices: Mapping[str, Callable[[], object]], about: str, **more: Any) -> Picker:
    picker = menu(name, choices, preview=[paragraph((about, ""), gap=False)], is_step=True, **more)
    picker.hints = [*picker.hints, *[("select:pageDown", "read on")] * (about.count("\n") >= SHORT_LINES)]
    return picker
