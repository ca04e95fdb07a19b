"""A session in a repository of 50,000 files and in one of 500,000, on the installed command in a pseudo-terminal.

    python -m benchmarks.files [FILES ...]

The files are empty and committed, 100 to a folder. The first prompt is sent at launch, so the first steps run beside
the first snapshot and the listing for `@`. The slowest key is that of typing all through a step.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator

from benchmarks.scale import COLUMNS, DONE, ENDLESS, Run
from tests.rig.scripted_api import ScriptedApi, text, tool
from tests.rig.terminal import ENTER, ESC, UP
from tests.rig.workspace import Workspace

RIGHT = "\x1b[C"
ENDS = "①②③④⑤⑥⑦⑧⑨"
STEPS = {
    "First reply": [],
    "First shell step": [[tool("Bash", command="echo one > first.txt")]],
    "Next shell step": [[tool("Bash", command="echo two > second.txt")]],
    "Edit": [[tool("Edit", file_path="README.md", old_string="sample", new_string="large")]],
    "Glob that matches all": [[tool("Glob", pattern="**/*.py")]],
    "Glob that matches one": [[tool("Glob", pattern="**/*.md")]],
    "Grep": [[tool("Grep", pattern="large")]],
}
VIEWS = (
    ("/diff", f"\x15/diff{ENTER}", "second.txt"),
    ("Its uncommitted source", RIGHT, "against HEAD"),
    ("Esc there", ESC, "describe a change"),
    ("/rewind, to a preview", f"/rewind{ENTER}{UP * 5}", "first.txt"),
    ("Restoring that", ENTER * 2, "Restored"),
)

Figures = Iterator[tuple[str, str]]


def fill(space: Workspace, files: int) -> None:
    for number in range(files // 100):
        (folder := space.project / f"package{number // 100}/module{number % 100}").mkdir(parents=True)
        for name in range(100):
            (folder / f"file{name}.py").touch()
    space.git("add", "-A")
    space.git("-c", "gc.auto=0", "commit", "-qm", "Fill")


def session(space: Workspace) -> Figures:
    scripts = {str(number): [*calls, [text(ENDS[number])]] for number, calls in enumerate(STEPS.values())}
    with ScriptedApi(scripts | {"endless": [[text(DONE), ENDLESS]]}) as api, Run(space, api) as run:
        run.wait_ready()
        for number, name in enumerate(STEPS):
            seconds, cpu, slowest = run.take_in(f"\x15case-{number}{ENTER}", until=ENDS[number])
            yield name, f"{seconds * 1000:8.0f} ms, CPU {cpu * 1000:6.0f} ms, slowest key {slowest:4.0f} ms"
        yield from _mentions(run)
        yield from _views(run)
        run.take_in(f"\x15case-endless{ENTER}")
        for name, value in zip(COLUMNS[3:], run.react(), strict=True):
            yield f"Then: {name}", f"{value:8.0f}"


def _mentions(run: Run) -> Figures:
    """The key of the measurement matches no path, so every one is looked at."""
    run.ms_until("file0.py", "\x15@file0")
    delays = [run.key_ms(f"\x15@{typed}") for typed in ("file", "module1", "pk4fl", "README", "e")]
    yield "@, slowest key", f"{max(delays):8.0f} ms"


def _views(run: Run) -> Figures:
    for name, keys, shown in VIEWS:
        yield name, f"{run.ms_until(shown, keys):8.0f} ms"
        run.pump(0.5)


def main() -> None:
    for files in map(int, sys.argv[1:] or (50_000, 500_000)):
        with Workspace() as space:
            fill(space, files)
            for name, figures in session(space):
                print(f"{files:>9,} files  {name:32}{figures}", flush=True)


if __name__ == "__main__":
    main()
