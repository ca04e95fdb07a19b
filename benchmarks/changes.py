"""What checkpoints and the diff viewer cost, measured on the installed command in a pseudo-terminal.

python -m benchmarks.changes
"""

from __future__ import annotations

import json
import sys
import time
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from statistics import median, quantiles

from tests.rig.scripted_api import ScriptedApi, text, tool
from tests.rig.terminal import ENTER, Terminal
from tests.rig.workspace import Workspace

PITON = str(Path(sys.executable).with_name("piton"))
STEPS = 40
DIFF_LINES = 10_000
LETTERS = "αβγδεζηθικλμνξοπρστυφχψω"

Figures = Iterator[tuple[str, float]]


def repository(files: int) -> Workspace:
    """Files of 2 KB, 25 to a folder."""
    return Workspace({f"p{n // 500}/m{n // 25}/f{n}.py": f"value = {n}\n" * 150 for n in range(files)})


def launch(space: Workspace, api: ScriptedApi, **settings: object) -> Terminal:
    arguments = [PITON, "--allowedTools", "Bash", "--settings", json.dumps(settings)]
    return Terminal(arguments, space.env(api.url), space.project)


def typing_until(terminal: Terminal, done: Path, pattern: str) -> list[float]:
    delays: list[float] = []
    while not any(done.glob(pattern)) or len(delays) < 2:
        letter = LETTERS[len(delays) % len(LETTERS)]
        sent = terminal.send(f"\x15{letter}")
        delays.append((terminal.wait_output(letter) - sent) * 1000)
        terminal.pump(0.03)
    terminal.send("\x15")
    return delays


def checkpoints(files: int) -> Figures:
    with repository(files) as space:
        step_ms = {}
        for enabled in (True, False):
            steps = [[tool("Bash", command=f"echo {enabled} >> p0/m0/f{n % 25}.py")] for n in range(STEPS)]
            with (
                ScriptedApi({"steps": [*steps, [text("完")]]}) as api,
                launch(space, api, fileCheckpointingEnabled=enabled) as terminal,
            ):
                terminal.wait_ready()
                if enabled:
                    state = space.home / ".piton/checkpoints"
                    typing_until(terminal, state, "*/lock")
                    started, delays = time.perf_counter(), typing_until(terminal, state, "*/index.json")
                    yield f"{files:,} files: first snapshot, ms", (time.perf_counter() - started) * 1000
                    yield f"{files:,} files: key to paint meanwhile, median ms", median(delays)
                    yield f"{files:,} files: key to paint meanwhile, 95th percentile ms", percentile(delays)
                terminal.submit("case-steps")
                terminal.wait_output("完", 300)
                step_ms[enabled] = median(b.at - a.at for a, b in pairwise(api.requests)) * 1000
        yield f"{files:,} files: a shell step without checkpoints, ms", step_ms[False]
        yield f"{files:,} files: added by its checkpoint, ms", step_ms[True] - step_ms[False]


def large_diff() -> Figures:
    """Every other line of a file changes. Each new line ends in a character of its own, to wait for."""
    old = "".join(f"def f{n}(x):\n    return x + {n}\n" for n in range(DIFF_LINES // 2))
    new = "".join(f"def f{n}(x):\n    return x * {n}  # {chr(0x4E00 + n)}\n" for n in range(DIFF_LINES // 2))
    opening, scrolling = [], []
    for _ in range(3):
        with (
            Workspace({"big.py": old}) as space,
            ScriptedApi({"big": [[tool("Bash", command="cp ~/new big.py")], [text("✔")]]}) as api,
        ):
            space.write(space.home / "new", new)
            with launch(space, api) as terminal:
                terminal.wait_ready()
                terminal.submit("\x15case-big")
                terminal.wait_output("✔")
                terminal.send("/diff")
                terminal.pump(1)
                sent = terminal.send(ENTER * 2)
                opening.append((terminal.wait_output("hunk 1/1") - sent) * 1000)
                for page in range(1, 60):
                    terminal.pump(0.05)
                    sent = terminal.send(" ")
                    scrolling.append((terminal.wait_output(chr(0x4E00 + page * 35 // 3 + 5)) - sent) * 1000)
    yield f"{DIFF_LINES:,}-line diff: /diff to its first hunk, ms", median(opening)
    yield f"{DIFF_LINES:,}-line diff: a page down, median ms", median(scrolling)
    yield f"{DIFF_LINES:,}-line diff: a page down, 95th percentile ms", percentile(scrolling)


def percentile(values: list[float]) -> float:
    return quantiles(values, n=20, method="inclusive")[-1]


if __name__ == "__main__":
    for figures in (checkpoints(1_000), checkpoints(50_000), large_diff()):
        for name, value in figures:
            print(f"{name:64}{value:8.1f}", flush=True)
