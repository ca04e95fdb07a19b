"""`piton doctor`"""

from __future__ import annotations

import asyncio
import os
import sys

from ...engine.config.load import Config, load_config
from ...engine.sandbox.sandbox import Sandbox
from ..arguments import add_policy_flags, flags_of
from ..checkup import MARKS, Report, check_connection, check_files, check_sandbox, summary
from ..launch import current_folder, say
from ..parser import Parser


def parser_for(name: str) -> Parser:
    about = "Check the key, the server, the programs and every configuration file. The status is 1 if any is at fault."
    parser = Parser(f"piton {name}", description=about)
    parser.add_argument("--model", metavar="NAME", help="the model to check")
    add_policy_flags(parser)
    return parser


def run_doctor(argv: list[str]) -> int:
    flags = flags_of(parser_for(argv[0]).parse_args(argv[1:]))
    config = load_config(current_folder(), os.environ, flags, offline=True)
    _print(report := check_files(config))
    _print(rest := asyncio.run(_try_out(config)))
    report |= rest
    say(summary(report), sys.stdout)
    return int(any(finding.verdict == "fault" for findings in report.values() for finding in findings))


async def _try_out(config: Config) -> Report:
    async def refuse(*_: object) -> bool:
        return False

    sandbox = Sandbox(config, refuse)
    try:
        return await check_sandbox(sandbox) | {"Model": await check_connection(config)}
    finally:
        await sandbox.close()


def _print(report: Report) -> None:
    for heading, findings in report.items():
        say("\n".join([heading, *(f"  {MARKS[verdict]} {text}" for verdict, text in findings), ""]), sys.stdout)
