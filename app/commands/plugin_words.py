"""The words of `piton plugin`, which /plugin takes too."""

from __future__ import annotations

import argparse
import json
from pathlib import Path
from typing import NoReturn

from ...engine.config.load import Config
from ...engine.data import Json, PitonError, counted
from ...engine.plugins import installing, subscribing
from ...engine.plugins.describing import check_file, details
from ...engine.plugins.downloads import download
from ...engine.plugins.inventory import Inventory, Present
from ...engine.plugins.options import parsed_option, save_option
from ...engine.plugins.plugin import Plugin
from ...engine.plugins.stored import SCOPES

UNBUILT = {
    "init": "A plugin is any folder with skills/, agents/ or the like: make one, and check it with validate.",
    "prune": "It does not track which plugins came as dependencies: remove them with uninstall.",
    "tag": "Tag the release with git.",
}


class HelpWanted(Exception):
    pass


class Words(argparse.ArgumentParser):
    """It raises, where argparse would print and exit."""

    def error(self, message: str) -> NoReturn:
        raise PitonError(f"{message[:1].upper()}{message[1:]}. See {self.prog} --help.")

    def print_help(self, file: object = None) -> NoReturn:
        raise HelpWanted(self.format_help().rstrip())


def parser_for(name: str) -> Words:
    parser = Words(name, allow_abbrev=False)
    add = parser.add_subparsers(dest="action", required=True, metavar="ACTION").add_parser
    for action, about in {
        "install": "fetch a marketplace's plugin and switch it on",
        "uninstall": "remove a plugin that Piton installed",
        "enable": "switch a plugin on",
        "disable": "switch a plugin off",
        "update": "fetch a plugin's newest version",
        "details": "show what a plugin holds and runs, installed or not",
    }.items():
        words = add(action, help=about, aliases=["remove"] * (action == "uninstall"))
        words.add_argument("plugin", help="NAME or NAME@MARKETPLACE")
        if action != "details":
            words.add_argument("-s", "--scope", choices=SCOPES, help="whose settings say so; yours by default")
        if action == "install":
            words.add_argument("--config", action="append", default=[], metavar="KEY=VALUE", help="set an option")
        if action == "uninstall":
            words.add_argument("--keep-data", action="store_true", help="keep its data and options")
    add("list", help="list the plugins on this machine").add_argument("--json", action="store_true")
    add("validate", help="check a plugin's or a marketplace's folder").add_argument("path", nargs="?", default=".")
    add = add("marketplace", help="add, list, update or remove").add_subparsers(dest="step", required=True).add_parser
    adding = add("add")
    adding.add_argument("source", help="a folder, a git address or owner/repository, with #REF for a branch or tag")
    adding.add_argument("-s", "--scope", choices=SCOPES)
    add("list").add_argument("--json", action="store_true")
    add("update").add_argument("name", nargs="?", help="all by default")
    add("remove", aliases=["rm"]).add_argument("name")
    return parser


async def carry_out(config: Config, words: list[str], name: str) -> str:
    """Returns what to tell the user. `name` is how they called it."""
    if words and words[0] in UNBUILT:
        raise PitonError(f"Piton has no plugin {words[0]}. {UNBUILT[words[0]]}")
    try:
        return await _act(config, parser_for(name).parse_args(words or ["--help"]))
    except HelpWanted as wanted:
        return str(wanted)
    except OSError as error:
        raise PitonError(f"That could not be done: {error}.") from error


async def _act(config: Config, asked: argparse.Namespace) -> str:
    scope = getattr(asked, "scope", None) or "user"
    match asked.action:
        case "install":
            fetched = await download(config, asked.plugin)
            plugin = _configured(config, fetched.plugin, asked.config)
            return await installing.install(config, fetched._replace(plugin=plugin), scope)
        case "uninstall" | "remove":
            return installing.uninstall(config, asked.plugin, asked.scope, keeps_data=asked.keep_data)
        case "enable" | "disable":
            return installing.switch(config, asked.plugin, asked.action == "enable", scope)
        case "update":
            return await installing.update(config, asked.plugin, asked.scope)
        case "details":
            return details((Inventory(config).find(asked.plugin) or await download(config, asked.plugin)).plugin)
        case "list":
            return _listing(Inventory(config), asked.json)
        case "validate":
            return _validation(config, (config.project.cwd / Path(asked.path).expanduser()).resolve())
    match asked.step:
        case "add":
            return await subscribing.add_marketplace(config, asked.source, scope)
        case "update":
            return await _update_marketplaces(config, asked.name)
        case "list":
            return _marketplace_listing(Inventory(config), asked.json)
    return subscribing.remove_marketplace(config, asked.name)


def _configured(config: Config, plugin: Plugin, pairs: list[str]) -> Plugin:
    values = {key: parsed_option(plugin, key, typed) for key, _, typed in (pair.partition("=") for pair in pairs)}
    for key, value in values.items():
        save_option(config, plugin, key, value)
    return plugin._replace(options=plugin.options | values)


async def _update_marketplaces(config: Config, name: str | None) -> str:
    lines, has_failed = [], False
    for each in [name] if name else Inventory(config).marketplaces:
        try:
            lines.append(await subscribing.update_marketplace(config, each))
        except PitonError as error:
            lines, has_failed = [*lines, f"{each}: {error}"], True
    if has_failed:
        raise PitonError("\n".join(lines))
    return "\n".join(lines) or "There are no marketplaces."


def _listing(inventory: Inventory, as_json: bool) -> str:
    if as_json:
        return json.dumps(list(map(_facts, inventory.present.values())), indent=2)
    lines = [
        f"{'on ' if each.is_on else 'off'}  {each.plugin.id} {each.plugin.version}".rstrip() + f"  ({each.origin})"
        for each in inventory.present.values()
    ]
    return "\n".join([*(lines or ["No plugins are installed."]), *inventory.problems])


def _facts(each: Present) -> Json:
    plugin = each.plugin
    facts = {"id": plugin.id, "version": plugin.version, "scope": each.scope, "enabled": each.is_on}
    return facts | {"installPath": str(plugin.root), "errors": plugin.problems}


def _marketplace_listing(inventory: Inventory, as_json: bool) -> str:
    known = inventory.marketplaces.values()
    if as_json:
        return json.dumps([{"name": each.name} | each.source for each in known], indent=2)
    lines = [f"{each.name}  {each.address}  {counted(len(each.offers), 'plugin')}  ({each.owner})" for each in known]
    return (
        "\n".join([*lines, *(problem for each in known for problem in each.problems)]) or "There are no marketplaces."
    )


def _validation(config: Config, path: Path) -> str:
    applied, ignored, refused = check_file(path, config)
    if refused:
        raise PitonError("\n".join([f"{path} has {counted(len(refused), 'problem')}:", *refused]))
    return "\n".join([*applied, *(f"{key} is not used by Piton" for key in ignored), f"{path} is valid."])
