"""Remake the parts of the manual that come from the product: its tables and its pictures. Run by `make docs`."""

from __future__ import annotations

import asyncio
import json
import os
import re
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from unittest.mock import patch

from piton.app.arguments import build_parser
from piton.app.commands.table import COMMANDS
from piton.app.demo.project import demo_launch
from piton.app.subcommands import LISTED
from piton.app.tui import PitonApp
from piton.engine.config.differences import GAPS, SATISFIED, Gap
from piton.engine.config.load import Flags, load_config
from piton.engine.config.settings_table import SETTINGS
from piton.keybindings.actions import ACTIONS
from piton.keybindings.keymap import Keymap, default_places
from piton.themes.palettes import BUILT_IN, built_in
from piton.themes.tokens import TOKENS
from tests.drivers import User

DOCS = Path(__file__).parent
GENERATED = re.compile(r"(<!-- table: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
# For each picture: its size, and the keys that lead to it, each with what they bring on screen.
SCENES = {
    "screenshot": (
        (96, 34),
        [(["enter"], "(?s)Edit cart.py.*enter confirms"), (["enter"], "(?s)Run this command.*enter confirms")],
    ),
    "diff": (
        (96, 16),
        [
            (["enter"], "(?s)│ rm cart.*enter confirms"),
            (["enter"], "I also removed `?cart.py.orig`?\\."),
            ([*"/diff", "enter"], "D cart.py.orig"),
            (["enter", "j", "c", *"Round this to cents, and add a test for it.", "enter"], "┃ Round"),
        ],
    ),
    "rewind": (
        (124, 20),
        [(["escape", "escape", *"/rewind", "enter", "right"], r"(?s)2 files.*Bash rm.*A cart.py.orig")],
    ),
}


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |\n" for line in lines)


def code(texts: Iterable[str]) -> str:
    return ", ".join(f"`{text}`" for text in texts)


def lacking(gap: Gap) -> str:
    arguments = (name if name.startswith("-") else f"piton {name}" for name in gap.names("arguments"))
    commands = (f"/{name}" for name in gap.names("commands"))
    return code([*commands, *arguments, *gap.names("settings"), *gap.names("variables")])


def tables() -> dict[str, str]:
    keymap, places = Keymap.default(), default_places()
    keys = (
        (context, code(keymap.keys(action, context)), what, code([action]))
        for context in keymap.contexts
        for action, what in ACTIONS.items()
        if (context, action) in places
    )
    commands = ((code([c.usage, *(f"/{alias}" for alias in c.aliases)]), c.description) for c in COMMANDS)
    subcommands = ((code([name, *c.aliases]), c.about) for name, c in sorted(LISTED.items()))
    settings = (
        (
            code([key]),
            "" if s.default in (None, "", [], {}) else code([json.dumps(s.default)]),
            "yes" * s.live,
            s.description,
        )
        for key, s in SETTINGS.items()
    )
    flags = (
        (code([f"{', '.join(flag.option_strings)} {flag.metavar or '|'.join(flag.choices or ())}".strip()]), flag.help)
        for flag in build_parser()._actions
        if flag.option_strings
    )
    return {
        "tokens": table(("Token", "Colours"), ((code([name]), token.purpose) for name, token in TOKENS.items())),
        "themes": table(("Theme", "Is"), ((code([slug]), built_in(slug).name) for slug in BUILT_IN)),
        "keys": table(("Context", "Keys", "Does", "Action"), keys),
        "commands": table(("Command", "Does"), commands),
        "settings": table(("Key", "Default", "Live", "Meaning"), settings),
        "subcommands": table(("Command", "Does"), subcommands),
        "lacking": table(("Piton lacks", "Because"), ((lacking(gap), gap.why) for gap in (SATISFIED, *GAPS))),
        "flags": table(("Flag", "Meaning"), flags),
    }


def with_current_tables(page: str) -> str:
    current = tables()
    return GENERATED.sub(lambda found: found[1] + current[found[2]] + found[3], page)


async def take_pictures() -> dict[str, str]:
    """The demo, played as a user would. Only the terminal and the clock are fixed."""
    terminal = patch.dict(os.environ, {"TERM": "xterm-256color", "COLORTERM": "truecolor"}, clear=True)
    clock = patch("piton.widgets.rewind.clock_time", return_value="09:41")
    with tempfile.TemporaryDirectory() as home, terminal, clock:
        config = load_config(Path(home), {"HOME": home, "PATH": os.defpath}, Flags())
        with demo_launch(config) as launch:
            app, pictures = PitonApp(launch._replace(notice="", tour={})), {}
            async with app.run_test() as pilot:
                for name, (size, steps) in SCENES.items():
                    await pilot.resize_terminal(*size)
                    for keys, shown in steps:
                        await User(pilot).press(*keys)
                        await User(pilot).sees(shown)
                    await pilot.pause(0.3)
                    picture = app.export_screenshot(title="piton --demo", simplify=True)
                    pictures[name] = picture.replace("<svg ", '<svg xml:space="preserve" ', 1)
            await app.session.close()
    return pictures


if __name__ == "__main__":
    for path in DOCS.glob("*.md"):
        path.write_text(with_current_tables(path.read_text()))
    for name, picture in asyncio.run(take_pictures()).items():
        (DOCS / f"{name}.svg").write_text(picture)
