"""Each of Claude Code's names is one that Piton reads, or is in the table of differences, and never both."""

import re
import tomllib
from functools import cache
from pathlib import Path

import httpx2

from piton.app.arguments import build_parser
from piton.app.commands.table import all_commands
from piton.app.subcommands import SUBCOMMANDS
from piton.engine.config.clouds import CLOUDS
from piton.engine.config.credentials import find_endpoint
from piton.engine.config.differences import GAPS, SATISFIED
from piton.engine.config.settings_table import SETTINGS
from piton.engine.config.telemetry_settings import exporters_for
from piton.engine.model.catalogue import CUSTOM_OPTION, PINS, find_model
from piton.engine.model.network import proxy_for
from piton.engine.model.request import _cache_marker

ROOT = Path(__file__).parent.parent
THEIRS = tomllib.loads((ROOT / "tests/claude_code_names.toml").read_text())
DECLARATIONS = re.compile(r"differences|settings_table|(?!telemetry)\w+_settings")
KEYS_BUILT_FROM_PARTS = {"sandbox.network.httpProxyPort", "sandbox.network.socksProxyPort"}
NAMED_ONLY_TO_REFUSE_OR_HIDE = {"CLAUDE_CODE_USE_ANTHROPIC_AWS", "CLAUDE_CODE_USE_MANTLE", "CLAUDE_CODE_OAUTH_TOKEN"}


@cache
def strings_in_the_product():
    """A string that a variable completes is given with `*` in its place."""
    files = (file for package in ("app", "engine", "widgets") for file in (ROOT / package).rglob("*.py"))
    source = "".join(f.read_text() for f in files if f.parent.name != "config" or not DECLARATIONS.fullmatch(f.stem))
    return {text + "*" * (end == "{") for text, end in re.findall(r'"([\w.]+)(["{])', source)}


def variables_built_from_parts(paths):
    asked = set()

    class Watched(dict):
        def get(self, name, default=None):
            asked.add(name)
            return super().get(name, default)

    for cloud in CLOUDS:
        find_endpoint(Watched({cloud.switch: "1"}), paths)
    for family in PINS:
        _cache_marker(find_model(family, Watched()), Watched())
    find_model("mine", Watched(dict.fromkeys((*PINS.values(), CUSTOM_OPTION), "mine")))
    for scheme in ("http", "https"):
        proxy_for(httpx2.URL(f"{scheme}://example.com"), Watched(ALL_PROXY="proxy:1"))
    for signal in ("METRICS", "LOGS"):
        exporters_for(signal, Watched())
    return asked


def check(kind, working):
    theirs, lacking = set(THEIRS[kind].split()), [name for gap in (SATISFIED, *GAPS) for name in gap.names(kind)]
    assert sorted(lacking) == sorted(theirs - working)


async def test_commands(start):
    session = start().session
    await session.warm_up()
    check("commands", {name for command in all_commands(session) for name in (command.name, *command.aliases)})


def test_flags_and_subcommands():
    check("arguments", {*SUBCOMMANDS, *(flag for action in build_parser()._actions for flag in action.option_strings)})


def test_settings():
    strings = strings_in_the_product()

    def is_read(key):
        group, _, rest = key.partition(".")
        return key in strings or (f"{group}.*" in strings and rest in strings)

    assert {key for key in SETTINGS if not is_read(key)} == KEYS_BUILT_FROM_PARTS
    check("settings", set(SETTINGS))


def test_variables(configure):
    named = strings_in_the_product() - NAMED_ONLY_TO_REFUSE_OR_HIDE
    check("variables", named | variables_built_from_parts(configure().paths))


def test_what_a_reason_points_to_exists():
    known = {*strings_in_the_product(), *SETTINGS, *SUBCOMMANDS, *build_parser()._option_string_actions, "TMPDIR"}
    assert {re.match(r"(?:piton )?([\w.-]+)", code)[1] for gap in GAPS for code in gap.why.split("`")[1::2]} <= known
