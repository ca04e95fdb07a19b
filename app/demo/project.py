"""The demo's project: one bug, and one test that shows it."""

from __future__ import annotations

import json
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ...engine.config.load import Config, load_config
from ..launch import Launch
from .model import ScriptedModel

PROMPT = "the sum is wrong, fix it"
NOTICE = (
    "This is a demo, and the model is scripted: it plays the same part whatever you type. "
    "The files, tools and tests are real, in a folder that is deleted when you quit."
)
TOUR = {
    "turn": ("Next, review what changed. Enter opens /diff; there Enter opens a file and Esc leaves.", "/diff"),
    "diff": (
        "Now take it all back, the shell's rm included. Enter opens /rewind; Enter twice more restores.",
        "/rewind",
    ),
    "rewind": ("That is the tour. Try the redo, then quit and run piton in your own project.", ""),
}
FILES = {
    "cart.py.orig": "def total(items):\n    return sum(price for price, _ in items)\n",
    "cart.py": '''"""A shopping cart."""


def total(items):
    """The price of all items, each a (price, quantity) pair."""
    amount = 0
    for price, quantity in items:
        amount += price + quantity
    return amount
''',
    "test_cart.py": """import unittest

from cart import total


class TotalTest(unittest.TestCase):
    def test_empty_cart_is_free(self):
        self.assertEqual(total([]), 0)

    def test_price_counts_once_for_each_unit(self):
        self.assertEqual(total([(3, 4), (5, 1)]), 17)
""",
}


@contextmanager
def demo_launch(own: Config) -> Iterator[Launch]:
    """Of the user's own set-up only the theme is used, and none of it is written."""
    with tempfile.TemporaryDirectory(prefix="piton-demo-", ignore_cleanup_errors=True) as name:
        home = Path(name).resolve()
        project = home / "shop"
        project.mkdir()
        for file, content in FILES.items():
            (project / file).write_text(content, encoding="utf-8")
        kept = {name: own.env[name] for name in ("PATH", "SHELL", "LANG", "TMPDIR") if name in own.env}
        # Without bytecode: a fix of the same length, made in the same second, would not be noticed.
        env = kept | {"HOME": str(home), "PYTHONDONTWRITEBYTECODE": "1"}
        look = json.dumps({"theme": "dark" if own.theme.startswith("custom:") else own.theme})
        (home / ".claude.json").write_text(look, encoding="utf-8")
        config = load_config(project, env, own.flags._replace(model="scripted-model", settings=None, trust=True))
        python = "python3" if shutil.which("python3", path=env.get("PATH")) else sys.executable
        model = ScriptedModel(project, python)
        yield Launch(
            config,
            draft=PROMPT,
            notice=NOTICE,
            tour=TOUR,
            demo_model=model,
        )
