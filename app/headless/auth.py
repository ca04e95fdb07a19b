"""`piton auth login`, `logout` and `status`."""

from __future__ import annotations

import argparse
import asyncio
import getpass
import json
import os
import sys

from ...engine.config.credentials import save_key, save_server, server_address
from ...engine.config.load import Config, Flags, load_config
from ...engine.data import PitonError
from ...engine.model.link import endpoint_now, models_at
from ..commands.account import remove_stored, where_stored
from ..launch import current_folder, say
from ..parser import Parser

LONGEST_KEY = 100_000


def parser_for(name: str) -> Parser:
    parser = Parser(f"piton {name}")
    add = parser.add_subparsers(dest="action", required=True).add_parser
    login = add("login", help="store an API key, typed or piped in, or a local server")
    login.add_argument("--server", metavar="ADDRESS", help="a server that speaks the Messages API")
    login.add_argument("--model", help="its model, if not the first that it lists")
    login.add_argument("--console", action="store_true", help=argparse.SUPPRESS)
    login.add_argument("--sso", "--email", "--claudeai", nargs="?", const=True, help=argparse.SUPPRESS)
    add("logout", help="remove what is stored")
    status = add("status", help="say which key is in use, as JSON. The exit status is 1 if there is none")
    status.add_argument("--text", action="store_true", help="say it in words")
    status.add_argument("--json", action="store_false", dest="text", help=argparse.SUPPRESS)
    return parser


def run_auth(argv: list[str]) -> int:
    arguments = (parser := parser_for(argv[0])).parse_args(argv[1:])
    if arguments.action == "login" and arguments.model and not arguments.server:
        parser.error("--model needs --server")
    config = load_config(current_folder(), os.environ, Flags())
    if arguments.action == "status":
        return _status(config, arguments.text)
    say(_log_in(config, arguments) if arguments.action == "login" else remove_stored(config), sys.stdout)
    return 0


def _log_in(config: Config, arguments: argparse.Namespace) -> str:
    if arguments.sso:
        raise PitonError("Piton has no claude.ai sign-in. Run `piton auth login` and paste an API key.")
    if not arguments.server:
        save_key(config.paths, _read_key().strip())
        return where_stored(config)
    address = server_address(arguments.server)
    if not (model := arguments.model or next(iter(asyncio.run(models_at(config, address))), "")):
        raise PitonError(f"{address} lists no models. Start the server, or name one with --model.")
    save_server(config.paths, address, model)
    return f"Using {model} at {address}. {where_stored(config)}"


def _read_key() -> str:
    if not sys.stdin.isatty():
        return sys.stdin.buffer.read(LONGEST_KEY).decode("utf-8-sig", errors="replace")
    try:
        return getpass.getpass("Paste an API key from platform.claude.com (it is not shown): ")
    except EOFError:
        return ""


def _status(config: Config, in_words: bool) -> int:
    endpoint = endpoint_now(config)
    if in_words:
        said = endpoint and f"Server: {endpoint.label}\nKey: from {endpoint.key_source}"
        say(said or "There is no API key. Store one with `piton auth login`.", sys.stdout)
    else:
        status: dict[str, object] = {"loggedIn": bool(endpoint)}
        if endpoint:
            provider = endpoint.cloud.id if endpoint.cloud else "firstParty"
            status |= {"apiProvider": provider, "apiKeySource": endpoint.key_source, "server": endpoint.label}
        print(json.dumps(status, indent=2))
    return int(not endpoint)
