"""The words of `piton plugin`, which /plugin takes too."""

from __future__ import annotations

import argparse
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from ...engine.config.load import Config
from ...engine.data import Json, PitonError, counted
from ...engine.plugins import authoring, installing, subscribing
from ...engine.plugins.describing import check_file, details
from ...engine.plugins.downloads import download
from ...engine.plugins.inventory import Inventory, Present
from ...engine.plugins.options import parsed_option, save_option
from ...engine.plugins.plugin import Plugin
from ...engine.plugins.stored import SCOPES
from ..parser import Parser


class HelpWanted(Exception):
    pass


class Words(Parser):
    """It raises, where argparse would print and exit."""

    def refuse(self, fault: str) -> NoReturn:
        raise PitonError(fault[:1].upper() + fault[1:])

    def print_help(self, file: object = None) -> NoReturn:
        raise HelpWanted(self.format_help().rstrip())


def parser_for(name: str) -> Words:
    parser = Words(name)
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
        if action in ("install", "update", "details"):
            words.add_argument("-y", "--yes", action="store_true", help="accept the command that fetches it, if any")
        if action == "uninstall":
            words.add_argument("--keep-data", action="store_true", help="keep its data and options")
    add("list", help="list the plugins on this machine").add_argument("--json", action="store_true")
    add("validate", help="check a plugin's or a marketplace's folder").add_argument("path", nargs="?", default=".")
    pruning = add("prune", help="list the plugins that came as dependencies, and that none needs any more")
    pruning.add_argument("-y", "--yes", action="store_true", help="remove them")
    pruning.add_argument("--dry-run", action="store_true", help="only list them, even with --yes")
    pruning.add_argument("-s", "--scope", choices=SCOPES)
    _add_for_authors(add)
    add = add("marketplace", help="add, list, update or remove").add_subparsers(dest="step", required=True).add_parser
    adding = add("add")
    adding.add_argument(
        "source", help="a folder, a JSON or git address, or owner/repository, with #REF for a branch or tag"
    )
    adding.add_argument("-s", "--scope", choices=SCOPES)
    add("list").add_argument("--json", action="store_true")
    add("update").add_argument("name", nargs="?", help="all by default")
    add("remove", aliases=["rm"]).add_argument("name")
    return parser


def _add_for_authors(add: Callable[..., Words]) -> None:
    starting = add("init", help="start a plugin among your skills")
    starting.add_argument("name")
    starting.add_argument("--description")
    starting.add_argument("--author")
    starting.add_argument("--with", dest="parts", nargs="+", choices=authoring.STARTERS, default=["skills"])
    tagging = add("tag", help="tag a plugin's release in git, as NAME--vVERSION")
    tagging.add_argument("path", nargs="?", default=".")
    tagging.add_argument("-m", "--message", default="", help="%%s stands for the version")
    tagging.add_argument("-f", "--force", action="store_true", help="despite uncommitted changes or an earlier tag")
    tagging.add_argument("--push", action="store_true")
    tagging.add_argument("--remote", default="origin")
    tagging.add_argument("--dry-run", action="store_true")


async def carry_out(config: Config, words: list[str], name: str) -> str:
    """Returns what to tell the user. `name` is how they called it."""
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
            fetched = await download(config, asked.plugin, lambda command: asked.yes)
            plugin = _configured(config, fetched.plugin, asked.config)
            return await installing.install(config, fetched._replace(plugin=plugin), scope)
        case "uninstall" | "remove":
            return installing.uninstall(config, asked.plugin, asked.scope, keeps_data=asked.keep_data)
        case "enable" | "disable":
            return installing.switch(config, asked.plugin, asked.action == "enable", scope)
        case "update":
            return await installing.update(config, asked.plugin, asked.scope, accepts_any=asked.yes)
        case "details":
            found = Inventory(config).find(asked.plugin)
            return details((found or await download(config, asked.plugin, lambda command: asked.yes)).plugin)
        case "list":
            return _listing(Inventory(config), asked.json)
        case "validate":
            return _validation(config, _path(config, asked.path))
        case "prune":
            return installing.prune(config, asked.scope, removes=asked.yes and not asked.dry_run)
        case "init":
            facts = {"description": asked.description, "author": asked.author and {"name": asked.author}}
            return authoring.start_plugin(config, asked.name, {key: it for key, it in facts.items() if it}, asked.parts)
        case "tag":
            root, remote = _path(config, asked.path), asked.remote if asked.push else None
            return await authoring.tag_release(
                config, root, message=asked.message, remote=remote, force=asked.force, is_dry_run=asked.dry_run
            )
    match asked.step:
        case "add":
            return await subscribing.add_marketplace(config, asked.source, scope)
        case "update":
            return await _update_marketplaces(config, asked.name)
        case "list":
            return _marketplace_listing(Inventory(config), asked.json)
    return subscribing.remove_marketplace(config, asked.name)


def _path(config: Config, typed: str) -> Path:
    return (config.project.cwd / os.path.expanduser(typed)).resolve()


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
        sources = ({"name": each.name} | each.source for each in known)
        return json.dumps([{key: it for key, it in each.items() if key != "headers"} for each in sources], indent=2)
    lines = [f"{each.name}  {each.address}  {counted(len(each.offers), 'plugin')}  ({each.owner})" for each in known]
    return (
        "\n".join([*lines, *(problem for each in known for problem in each.problems)]) or "There are no marketplaces."
    )


def _validation(config: Config, path: Path) -> str:
    applied, ignored, refused = check_file(path, config)
    if refused:
        raise PitonError("\n".join([f"{path} has {counted(len(refused), 'problem')}:", *refused]))
    return "\n".join([*applied, *(f"{key} is not used by Piton" for key in ignored), f"{path} is valid."])
