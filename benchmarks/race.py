"""Time terminal coding agents side by side on the same scripted model.

    python -m benchmarks.race piton claude [pi] [--races 3] [--turns 100] [--launches-only] [--json FILE]

Each name is a command on PATH. The race runs in a private network namespace, so
no program reaches anything but the scripted API. Compare columns, never runs.
The programs take turns, and each figure is the median of their races. Ratios are
against claude, whose key to paint swings between 1 and 6 ms and so counts as at least 4.
"""

from __future__ import annotations

import argparse
import json
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from benchmarks.isolation import leave_the_network
from tests.rig.scripted_api import Reply, ScriptedApi, text, tool
from tests.rig.terminal import BACKSPACE, ENTER, Terminal
from tests.rig.workspace import Workspace

SECTION = """## Step {n}

The **parser** for case {n} reads `tokens` one at a time and returns a tree, which the
checker walks before anything is written. Two things follow from that:

- errors name the line they came from
- a failed check leaves the file as it was

```python
def parse_{n}(tokens: list[str]) -> dict[str, int]:
    counts = {{}}
    for token in tokens:
        counts[token] = counts.get(token, 0) + {n}
    return counts
```

"""
TOOL_STEPS = 20
LAUNCHES = 5
BASELINE = "claude"
KEY_TO_PAINT_FLOOR_MS = 4


def mark(number: int) -> str:
    """A character that nothing else prints, so that no redraw can split it."""
    return chr(0x4E00 + number)


def answer(size: int, first: int = 0) -> str:
    return "".join(SECTION.format(n=first + n) for n in range(size // len(SECTION) + 1))


@dataclass(frozen=True)
class Agent:
    arguments: list[str]
    one_shot: list[str]
    shell_tool: str = "Bash"
    config: Callable[[str], dict[str, str]] = lambda url: {}


def pi_config(url: str) -> dict[str, str]:
    return {".pi/agent/models.json": json.dumps({"providers": {"anthropic": {"baseUrl": url}}})}


CLAUDE_LIKE = Agent(["--permission-mode", "default", "--allowedTools", "Bash(touch *)"], ["-p"])
AGENTS = {
    "piton": CLAUDE_LIKE,
    "claude": CLAUDE_LIKE,
    "pi": Agent(["--offline"], ["--offline", "-p"], "bash", pi_config),
}


def scripts(agent: Agent, turns: int) -> dict[str, list[Reply]]:
    steps = [[tool(agent.shell_tool, command=f"touch made-{n}", description="Make a file")] for n in range(TOOL_STEPS)]
    return {
        "hello": [[text(f"Hello {mark(0)}")]],
        "stream": [[text(answer(30_000) + mark(1), chunk=20, pause=0.004)]],
        "tools": [*steps, [text(f"Made {mark(2)}")]],
        **{f"turn{n}": [[text(answer(3_000, n * 10) + mark(10 + n), chunk=1000)]] for n in range(turns)},
    }


def ask(terminal: Terminal, case: str, marker: int) -> float:
    terminal.submit(f"case-{case}")
    try:
        shown = terminal.wait_output(mark(marker), timeout=5)
    except TimeoutError:
        terminal.send(ENTER)  # a program that is still starting may drop the first
        shown = terminal.wait_output(mark(marker), timeout=120)
    terminal.pump(0.3)
    return shown


def key_to_paint_ms(terminal: Terminal) -> float:
    delays = []
    for letter in "αβγδεζηθικλμνξοπρστυφχψω":
        sent = terminal.send(letter)
        delays.append(terminal.wait_output(letter) - sent)
        terminal.pump(0.08)
    terminal.type(BACKSPACE * len(delays), gap=0.01)
    return median(delays) * 1000


@contextmanager
def reporting_refusals(name: str, api: ScriptedApi) -> Iterator[None]:
    """A program may recover from a refused request unseen, at a cost to its figures."""
    try:
        yield
    finally:
        for why in dict.fromkeys(api.refused):
            print(f"the API refused {name}: {why}", file=sys.stderr)


def measure(name: str, turns: int, launches_only: bool) -> Iterator[tuple[str, float]]:
    agent = AGENTS[name]
    with Workspace() as space, ScriptedApi(scripts(agent, turns)) as api, reporting_refusals(name, api):
        for path, content in agent.config(api.url).items():
            space.write(space.home / path, content)
        env = space.env(api.url)

        def launch(*extra: str) -> Terminal:
            return Terminal([name, *agent.arguments, *extra], env, space.project)

        ready, replied, one_shot = [], [], []
        for _ in range(LAUNCHES + 1):  # the first launch warms caches and is dropped
            with launch() as terminal:
                ready.append(terminal.wait_ready() - terminal.started)
                replied.append(ask(terminal, "hello", 0) - terminal.started)
        yield "launch to first key echoed, ms", median(ready[1:]) * 1000
        yield "launch to first reply shown, ms", median(replied[1:]) * 1000
        yield "first request, KB", api.requests[0].size / 1000

        for _ in range(LAUNCHES):
            started = time.perf_counter()
            subprocess.run(
                [name, *agent.one_shot, "case-hello"],
                env=env,
                cwd=space.project,
                check=True,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=120,
            )
            one_shot.append(time.perf_counter() - started)
        yield "one-shot run, ms", median(one_shot) * 1000
        if launches_only:
            return

        with launch() as terminal:
            terminal.wait_ready()
            ask(terminal, "hello", 0)
            terminal.pump(3)
            yield "memory after one turn, MB", terminal.memory_mb()
            before = terminal.cpu_seconds()
            terminal.pump(5)
            yield "idle CPU, %", (terminal.cpu_seconds() - before) / 5 * 100
            yield "key to paint, ms", key_to_paint_ms(terminal)

            before = terminal.cpu_seconds()
            shown = ask(terminal, "stream", 1)
            yield "CPU to stream 30 KB, s", terminal.cpu_seconds() - before
            yield "last token to paint, ms", max(0.0, shown - (api.requests[-1].answered_at or shown)) * 1000

            ask(terminal, "tools", 2)
            if len(list(space.project.glob("made-*"))) != TOOL_STEPS:
                raise RuntimeError("the shell commands did not all run")
            steps = [request.at for request in api.requests if request.case == "tools"]
            yield "one shell step, ms", median(b - a for a, b in pairwise(steps)) * 1000

            for n in range(turns):
                ask(terminal, f"turn{n}", 10 + n)
            terminal.pump(2)
            yield f"key to paint after {turns} turns, ms", key_to_paint_ms(terminal)
            yield f"memory after {turns} turns, MB", terminal.memory_mb()

        with launch("--continue") as terminal:
            yield f"resume {turns} turns, ms", (terminal.wait_output(mark(9 + turns), 60) - terminal.started) * 1000


def ratio(figure: str, values: dict[str, float], name: str) -> str:
    floor = KEY_TO_PAINT_FLOOR_MS if figure.startswith("key to paint") else 0
    if name not in values or BASELINE not in values or not (baseline := max(values[BASELINE], floor)):
        return "-"
    return f"{values[name] / baseline:.2f}x"


def print_table(table: dict[str, dict[str, float]], names: list[str]) -> None:
    rivals = [name for name in names if name != BASELINE and BASELINE in names]
    rows = [["", *names, *(f"{name}/{BASELINE}" for name in rivals)]]
    for figure, values in table.items():
        cells = [f"{values[name]:.1f}" if name in values else "-" for name in names]
        rows.append([figure, *cells, *(ratio(figure, values, name) for name in rivals)])
    for label, *cells in rows:
        print(f"{label:36}" + "".join(f"{cell:>14}" for cell in cells))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="+", choices=AGENTS)
    parser.add_argument("--races", type=int, default=3)
    parser.add_argument("--turns", type=int, default=100)
    parser.add_argument("--launches-only", action="store_true", help="stop after the one-shot run")
    parser.add_argument("--json", help="also write the figures to this file")
    options = parser.parse_args()
    if missing := [name for name in options.names if not shutil.which(name)]:
        parser.error(f"not on PATH: {', '.join(missing)}")
    leave_the_network()
    samples: dict[str, dict[str, list[float]]] = {}
    failures = []
    for name in options.names * options.races:
        try:
            for figure, value in measure(name, options.turns, options.launches_only):
                samples.setdefault(figure, {}).setdefault(name, []).append(value)
        except (TimeoutError, RuntimeError, subprocess.SubprocessError) as error:
            failures.append(f"{name} stopped early: {error}")
    table = {figure: {name: round(median(runs), 2) for name, runs in row.items()} for figure, row in samples.items()}
    print_table(table, options.names)
    if options.json:
        with open(options.json, "w", encoding="utf-8") as file:
            json.dump(table, file, indent=1)
    sys.exit("\n".join(failures) or None)


if __name__ == "__main__":
    main()
