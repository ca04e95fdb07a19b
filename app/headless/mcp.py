"""`piton mcp`."""

from __future__ import annotations

import asyncio
import os
import sys
from argparse import Namespace
from collections.abc import Callable
from getpass import getpass

from ...engine.background import load_in_background
from ...engine.config.json_files import parse_object
from ...engine.config.load import Config, Flags, load_config
from ...engine.data import Json, PitonError
from ...engine.extensions.mcp import editing
from ...engine.extensions.mcp.browser import open_page
from ...engine.extensions.mcp.describing import STATUSES, facts_of
from ...engine.extensions.mcp.server import Host, Server
from ...engine.extensions.mcp.servers import Servers, all_settled
from ..launch import current_folder, say
from ..parser import Parser
from .process import stop_on_signals, warn

SCOPES = ("local", "project", "user")


def run_mcp(argv: list[str]) -> int:
    split = argv.index("--") if "--" in argv else len(argv)
    arguments = parser_for(argv[0]).parse_args(argv[1:split])
    # A serving Piton starts no servers, since it may be among them.
    flags = Flags(mode="default", persists=False, strict_mcp=True) if arguments.action == "serve" else Flags()
    config = load_config(current_folder(), os.environ, flags, offline=True)

    # Whatever waits for the keyboard comes first, since Ctrl+C could not end it inside the loop.
    if arguments.action == "add-from-claude-desktop":
        return _copy_from_desktop(config, arguments)
    if getattr(arguments, "client_secret", False):
        arguments.client_secret = config.env.get("MCP_CLIENT_SECRET") or _ask_for_secret()
    return asyncio.run(_run(arguments, argv[split + 1 :], config))


def parser_for(name: str) -> Parser:
    parser = Parser(f"piton {name}")
    command = parser.add_subparsers(dest="action", required=True).add_parser
    add = command("add", help="add a server: NAME -- COMMAND ARGUMENTS, or -t http NAME URL")
    add.add_argument("words", nargs="*", metavar="NAME [COMMAND_OR_URL]")
    add.add_argument("-t", "--transport", choices=("stdio", "http", "sse"), default="stdio")
    add.add_argument("-e", "--env", action="extend", nargs="+", default=[], metavar="NAME=VALUE")
    add.add_argument("-H", "--header", action="append", default=[], metavar="'NAME: VALUE'")
    add.add_argument("--client-id")
    add.add_argument("--callback-port", type=int)
    add_json = command("add-json", help="add a server from its entry in JSON")
    desktop = command("add-from-claude-desktop", help="copy Claude Desktop's servers")
    desktop.add_argument("names", nargs="*", help="only these")
    command("list", help="connect to each server, and say how that went")
    get, remove = command("get", help="connect to one, and describe it"), command("remove", help="remove one")
    login, logout = command("login", help="sign in to one"), command("logout", help="forget its sign-in")
    command("reset-project-choices", help="forget which servers of .mcp.json you approved")
    command("serve", help="offer Piton's file and shell tools to an MCP client, over stdio")
    for each in (add_json, get, remove, login, logout):
        each.add_argument("name")
    for each in (add, add_json, desktop, remove):
        each.add_argument("-s", "--scope", choices=SCOPES, default=None if each is remove else "local")
    for each in (add, add_json):
        each.add_argument("--client-secret", action="store_true", help="ask for it, or read MCP_CLIENT_SECRET")
    add_json.add_argument("json")
    login.add_argument("--no-browser", action="store_true", help="only print the address")
    return parser


async def _run(arguments: Namespace, rest: list[str], config: Config) -> int:
    task = asyncio.current_task()
    assert task
    signal_status = stop_on_signals(task.cancel)
    servers = Servers(config, Host(), asks=True)
    try:
        await servers.refresh(starts=arguments.action == "list")
        await _act(arguments, rest, config, servers)
    except asyncio.CancelledError:
        return signal_status()
    finally:
        await servers.close()
    return 0


async def _act(arguments: Namespace, rest: list[str], config: Config, servers: Servers) -> None:
    match arguments.action:
        case "add":
            await _add(config, arguments, *_typed_entry(arguments, rest))
        case "add-json":
            await _add(config, arguments, arguments.name, parse_object(arguments.json, "The entry"))
        case "remove":
            _print(f"Removed {arguments.name} from {await editing.remove(config, arguments.name, arguments.scope)}.")
        case "reset-project-choices":
            editing.reset_approvals(config)
            _print("Piton will ask again about the servers of .mcp.json.")
        case "list":
            await _list(servers)
        case "get":
            await _connect(server := servers.named(arguments.name))
            _print("\n".join([server.name, *(f"  {name}: {what}" for name, what in facts_of(server))]))
        case "serve":
            from .mcp_serve import serve

            await serve(config)
        case "login":
            await _login(servers.named(arguments.name), arguments.no_browser)
        case _:
            await (await servers.named(arguments.name).sign_in()).forget()
            _print(f"Signed out of {arguments.name}.")


def _typed_entry(arguments: Namespace, rest: list[str]) -> tuple[str, Json]:
    variables = [word for word in arguments.env if "=" in word]
    # -e takes every word that follows it, the name too.
    words = [*arguments.words, *(word for word in arguments.env if "=" not in word), *rest]
    if len(words) < 2 or (rest and len(words) > len(rest) + 1):
        raise PitonError("Write `piton mcp add [-e NAME=VALUE] NAME -- COMMAND`, or `piton mcp add -t http NAME URL`.")
    name, target, *args = words
    if arguments.transport == "stdio":
        if target.startswith(("http://", "https://")) or arguments.header:
            raise PitonError("For a server that has an address, add `-t http` or `-t sse`.")
        return name, {"type": "stdio", "command": target, "args": args, "env": _pairs(variables, "=")}
    if args or variables:
        raise PitonError("A server that has an address takes no arguments and no -e. Use -H for headers.")
    oauth = {"clientId": arguments.client_id, "callbackPort": arguments.callback_port}
    optional = {
        "headers": _pairs(arguments.header, ":"),
        "oauth": {key: value for key, value in oauth.items() if value},
    }
    return name, {"type": arguments.transport, "url": target} | {key: value for key, value in optional.items() if value}


def _pairs(words: list[str], separator: str) -> dict[str, str]:
    if not all(word.find(separator) > 0 for word in words):
        raise PitonError(f"Write each as NAME{separator}VALUE.")
    return {name.strip(): value.strip() for name, _, value in (word.partition(separator) for word in words)}


def _ask_for_secret() -> str:
    try:
        return getpass("Client secret: ")
    except EOFError:
        raise PitonError(
            "No client secret was given, so nothing was added. Type it, or set MCP_CLIENT_SECRET."
        ) from None


async def _add(config: Config, arguments: Namespace, name: str, fields: Json) -> None:
    entry = editing.add(config, name, fields, arguments.scope)
    if arguments.client_secret:
        (await Server(entry, config, Host()).sign_in()).save_secret(arguments.client_secret)
    _print(f"Added {name} to {entry.origin} ({entry.scope} scope).")


def _copy_from_desktop(config: Config, arguments: Namespace) -> int:
    found, status = editing.desktop_servers(config), 0
    for name in arguments.names or (_picked(list(found)) if os.isatty(0) and os.isatty(1) else found):
        try:
            if name not in found:
                raise PitonError(f"Claude Desktop has no server {name}. It has: {', '.join(found)}.")
            _print(f"Added {name} to {editing.add(config, name, found[name], arguments.scope).origin}.")
        except PitonError as error:
            warn(error)
            status = 1
    return status


def _picked(names: list[str]) -> list[str]:
    numbered = {str(number): name for number, name in enumerate(names, 1)}
    _print("\n".join(f"{number:>3}  {name}" for number, name in numbered.items()))
    try:
        words = input("Copy which? Give numbers or names, or press Enter for all: ").replace(",", " ").split()
    except EOFError:
        return []
    return list(dict.fromkeys(numbered.get(word, word) for word in words)) or names


async def _list(servers: Servers) -> None:
    warn(*servers.problems)
    await all_settled(servers.all.values())
    for name, server in servers.all.items():
        _print(f"{name}: {server.entry.written.address} - {STATUSES[server.status]}. {server.problem}".strip())
    if not servers.all:
        _print("There are no MCP servers. Add one with `piton mcp add`.")


async def _connect(server: Server) -> None:
    if not server.bar:
        server.start()
        await server.settled()


async def _login(server: Server, no_browser: bool) -> None:
    def show(address: str) -> None:
        _print(f"Sign in at:\n{address}\nIf the browser is on another machine, paste the address that it ends at.")
        if not no_browser:
            open_page(address, server.config.env)

    async def paste(line: str) -> None:
        try:
            await sign_in.paste(line)
        except PitonError as error:
            warn(error)

    if server.bar:
        raise PitonError(f"{server.name} is not in use. {server.problem}")
    sign_in, loop = await server.sign_in(), asyncio.get_running_loop()
    await _connect(server)
    _on_each_line(lambda line: asyncio.run_coroutine_threadsafe(paste(line), loop))
    await sign_in.run(server.challenge, show)
    _print(f"Signed in to {server.name}.")


def _on_each_line(take: Callable[[str], object]) -> None:
    def read() -> None:
        with open(0, "rb", buffering=0, closefd=False) as typed:  # a buffered one's lock would hold up the exit
            for line in typed:
                take(line.decode(errors="replace"))

    load_in_background(read)


def _print(text: str) -> None:
    say(text, sys.stdout)
