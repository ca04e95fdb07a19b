"""`piton permissions check`."""

from __future__ import annotations

import asyncio
import os
import sys

from ...engine.config.load import Config, load_config
from ...engine.gate import Gate
from ...engine.permissions.policy import Policy
from ...engine.questions import Questions
from ...engine.rule_checks import policy_problems
from ..arguments import add_policy_flags, flags_of
from ..commands.permissions import explained, parse_call
from ..launch import current_folder, say
from ..parser import Parser
from .process import warn

EXIT_STATUSES = {"allow": 0, "ask": 3, "classify": 3, "deny": 4}


def parser_for(name: str) -> Parser:
    parser = Parser(f"piton {name}")
    add = parser.add_subparsers(dest="action", required=True).add_parser
    check = add("check", help="explain a decision without running anything")
    check.add_argument("call", help="such as 'Bash(git push)' or 'Edit(src/a.py)'")
    add_policy_flags(check)
    return parser


def run_permissions(argv: list[str]) -> int:
    arguments = parser_for(argv[0]).parse_args(argv[1:])
    return asyncio.run(_check(load_config(current_folder(), os.environ, flags_of(arguments)), arguments.call))


async def _check(config: Config, written: str) -> int:
    tool, access = parse_call(written, config)
    policy = Policy(config)
    warn(*config.settings.broken, *config.settings.problems, *policy_problems(policy))
    if not config.trusted:
        warn("This folder is not trusted, so only its restrictions count. See --trust.")
    gate = Gate(config, policy, Questions(lambda event: None, attended=False), None, lambda event: None)
    ruling = await gate.rule_on(tool, access, {}, config.project.cwd)
    await gate.sandbox.close()
    say(explained(ruling), sys.stdout)
    return EXIT_STATUSES[ruling.decision.verdict]
