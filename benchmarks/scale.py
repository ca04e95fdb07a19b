"""Each kind of large input at its usual size and at ten times that, on the installed command in a pseudo-terminal.

    python -m benchmarks.scale [CASE ...]

Time, CPU and the slowest key are those of taking the input in. Memory and the other delays are measured with all of it
on screen and the turn still running. `benchmarks.files` does the same for the size of the project.
"""

from __future__ import annotations

import argparse
import termios
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from statistics import median
from typing import Any

from benchmarks.changes import PITON
from benchmarks.prompt import pasted
from benchmarks.race import SECTION, answer, mark
from benchmarks.sessions import store_session
from piton.engine.config.load import Flags, load_config
from tests.rig.scripted_api import Reply, ScriptedApi, text, tool
from tests.rig.terminal import ENTER, ESC, PAGE_UP, UP, Terminal
from tests.rig.workspace import Workspace

GREETED, DONE = "☺", "✔"
ENDLESS = text("." * 3000, chunk=1, pause=0.1)
FINISH = [text(DONE), ENDLESS]
WORDS = "naïve 日本語 words, "
UNFOLDED = ("--settings", '{"viewMode": "verbose"}')
COLUMNS = ("time s", "CPU s", "slowest key", "memory MB", "key ms", "scroll ms", "resize ms", "Esc ms")

Row = tuple[float, ...]


class Run(Terminal):
    def __init__(self, space: Workspace, api: ScriptedApi, *flags: str) -> None:
        super().__init__([PITON, "--allowedTools", "Bash,Edit,Write", *flags], space.env(api.url), space.project)
        self._keys = map(mark, count())

    def key_ms(self, before: str = "") -> float:
        """Keys act in order, so the echo of a new one shows that those before it have acted."""
        started = time.perf_counter()
        self.send(before + (key := next(self._keys)))
        delay = self.wait_output(key, 120) - started
        self.pump(0.05)
        return delay * 1000

    def ms_until(self, shown: str, keys: str) -> float:
        sent = self.send(keys)
        return (self.wait_output(shown, 120) - sent) * 1000

    def take_in(self, keys: str, until: str = DONE) -> Row:
        """Types all the while."""
        started, cpu, seen = time.perf_counter(), self.cpu_seconds(), len(self._output)
        self.send(keys)
        delays = [self.key_ms()]
        while self._output.find(until.encode(), seen) < 0:
            if time.perf_counter() > started + 300:
                raise TimeoutError(f"never printed {until!r}")
            delays.append(self.key_ms())
        return time.perf_counter() - started, self.cpu_seconds() - cpu, max(delays)

    def react(self, scroll: str = PAGE_UP) -> Row:
        key, scrolled = (median(self.key_ms(keys) for _ in range(5)) for keys in ("", scroll))
        self.key_ms("\x1b[1;5F")  # back to the end
        return self.memory_mb(), key, scrolled, self.resize_ms(), self.ms_until("Interrupted", ESC)

    def resize_ms(self) -> float:
        started = time.perf_counter()
        termios.tcsetwinsize(self._fd, (40, 140))  # not `resize`, which first emulates all the output so far
        return (self.wait_output("─" * 130, 120) - started) * 1000 + self.key_ms()


@contextmanager
def running(*replies: Reply, prepare: Callable[[Workspace], object] = id, flags: tuple[str, ...] = ()) -> Iterator[Run]:
    with Workspace() as space, ScriptedApi({"hello": [[text(GREETED)]], "go": list(replies)}) as api:
        prepare(space)
        with Run(space, api, *flags) as run:
            run.wait_ready()
            run.ms_until(GREETED, "\x15case-hello" + ENTER)
            run.pump(1.5)
            yield run


def turn(*replies: Reply, **options: Any) -> Row:
    with running(*replies, **options) as run:
        return run.take_in("case-go" + ENTER) + run.react()


def streamed(words: str) -> Row:
    return turn([text(words + DONE, chunk=100, pause=0.001), ENDLESS])


def line_of(size: int) -> str:
    return WORDS * (size // len(WORDS.encode()))


def code(lines: int, margin: str = "") -> str:
    return f"{margin}```python\n" + "".join(f"{margin}total_{n} = add(total, {n})  # again\n" for n in range(lines))


def turns(size: int) -> Row:
    def store(space: Workspace) -> None:
        store_session(load_config(space.project, space.env(""), Flags()), 4 * size, "all")

    return turn([text(SECTION), *FINISH], prepare=store, flags=("--continue",))


def long_line_in(space: Workspace, size: int) -> None:
    space.write(space.project / "line.txt", f"first {line_of(size)}\n")


def file_line(size: int) -> Row:
    """Read, searched and edited, with everything unfolded."""
    calls = (
        tool("Read", file_path="line.txt"),
        tool("Grep", pattern="first", output_mode="content"),
        tool("Edit", file_path="line.txt", old_string="first", new_string="second"),
    )
    return turn(*([call] for call in calls), FINISH, prepare=lambda space: long_line_in(space, size), flags=UNFOLDED)


def written(size: int) -> Row:
    """Its diff is unfolded."""
    return turn([tool("Write", file_path="new.py", content=code(size))], FINISH, flags=UNFOLDED)


def diff_line(size: int) -> Row:
    """In the viewer, where keys go to the search field and Esc leaves that."""
    change = [tool("Bash", command="sed -i s/first/second/ line.txt")]
    with running(change, [text(DONE)], prepare=lambda space: long_line_in(space, size)) as run:
        run.take_in("case-go" + ENTER)
        run.ms_until("line.txt", "\x15/diff" + ENTER)
        opening = run.take_in(ENTER + "/", until="naïve")
        key, resized = median(run.key_ms() for _ in range(5)), run.resize_ms()
        left = run.ms_until("hunk", ESC)
        return *opening, run.memory_mb(), key, run.key_ms(" /"), resized, left


def draft_line(size: int) -> Row:
    with running(FINISH) as run:
        run.take_in("case-go" + ENTER)
        return run.take_in(pasted(line_of(size)) * 2, until="naïve") + run.react(UP)  # a second paste opens the chip


def prompt_line(size: int) -> Row:
    """Sent, and shown unfolded."""
    with running(FINISH, flags=UNFOLDED) as run:
        return run.take_in(f"case-go {pasted(line_of(size))}{ENTER}") + run.react()


def output(size: int, shape: str = "") -> Row:
    """The delays are measured while a second such command prints without end."""
    flood = f"yes '{WORDS * 3}' {shape}"
    return turn([tool("Bash", command=f"{flood} | head -c {size}")], [text(DONE), tool("Bash", command=flood)])


CASES: dict[str, tuple[Callable[[int], Row], int, str]] = {
    "turns": (turns, 100, "turns"),
    "answer": (lambda size: streamed(answer(size)), 30_000, "bytes"),
    "fence": (lambda size: streamed(code(size)), 500, "lines"),
    "listed-fence": (lambda size: streamed("1. Write this:\n\n" + code(size, "   ")), 500, "lines"),
    "table": (lambda size: streamed("| a | b |\n|-|-|\n" + "| `one` | and another |\n" * size), 200, "rows"),
    "write": (written, 500, "lines"),
    "answer-line": (lambda size: streamed(line_of(size)), 100_000, "bytes"),
    "file-line": (file_line, 100_000, "bytes"),
    "diff-line": (diff_line, 100_000, "bytes"),
    "draft-line": (draft_line, 100_000, "bytes"),
    "prompt-line": (prompt_line, 100_000, "bytes"),
    "output-line": (lambda size: output(size, "| tr -d '\\n'"), 100_000, "bytes"),
    "output": (output, 100_000_000, "bytes"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    names = parser.parse_args().cases or list(CASES)
    if unknown := set(names) - set(CASES):
        parser.error(f"no such case: {', '.join(unknown)}")
    print(" " * 32 + "".join(f"{column:>12}" for column in COLUMNS))
    for name in names:
        measure, usual, unit = CASES[name]
        for size in (usual, 10 * usual):
            print(f"{name:13}{size:>13,} {unit:5}" + "".join(f"{value:12.1f}" for value in measure(size)), flush=True)


if __name__ == "__main__":
    main()
