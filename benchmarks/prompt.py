"""What a long draft, a large paste and `@` in a large project cost, measured like `benchmarks.changes`.

python -m benchmarks.prompt
"""

from __future__ import annotations

from statistics import median

from benchmarks.changes import LETTERS, Figures, launch, percentile
from benchmarks.race import key_to_paint_ms
from tests.rig.scripted_api import ScriptedApi
from tests.rig.workspace import Workspace

LINE = "a line of the draft, of an ordinary length\n"
FILES = 50_000


def pasted(text: str) -> str:
    return f"\x1b[200~{text}\x1b[201~"


def long_draft() -> Figures:
    for mode in ("normal", "vim"):
        with Workspace() as space, ScriptedApi({}) as api, launch(space, api, editorMode=mode) as terminal:
            terminal.wait_ready()
            terminal.send(pasted(LINE * 500) * 2)  # the second paste opens the chip
            terminal.wait_screen(f"{LINE} +{LINE}")
            terminal.pump(5)
            yield f"key to paint in a 500-line draft, {mode} mode, ms", key_to_paint_ms(terminal)


def large_paste() -> Figures:
    with Workspace() as space, ScriptedApi({}) as api, launch(space, api) as terminal:
        terminal.wait_ready()
        terminal.pump(5)
        sent = terminal.send(pasted(LINE * (2**20 // len(LINE))))
        yield "1 MB paste: its last byte to its chip, ms", (terminal.wait_output("Pasted text") - sent) * 1000
        yield "1 MB paste: key to paint beside it, ms", key_to_paint_ms(terminal)


def file_completion() -> Figures:
    """Each query is new, and only one file has its letters in order, so every path is looked at."""
    files = {f"package{n // 500}/module{n // 25}/some_file_{n}.py": "" for n in range(FILES)}
    files |= {f"package99/module1999/the_wanted_{letter}_file_{letter.upper()}.py": "" for letter in LETTERS}
    with (
        Workspace(files) as space,
        ScriptedApi({}) as api,
        launch(space, api, fileCheckpointingEnabled=False) as terminal,
    ):
        terminal.wait_ready()
        terminal.pump(8)
        delays = []
        for letter in LETTERS:
            terminal.send("\x15@p9wntd")
            terminal.pump(0.3)
            sent = terminal.send(letter)
            delays.append((terminal.wait_output(f"wanted_{letter}") - sent) * 1000)
    yield f"@ in {FILES:,} files: key to its list, median ms", median(delays)
    yield f"@ in {FILES:,} files: key to its list, 95th percentile ms", percentile(delays)


if __name__ == "__main__":
    for figures in (long_draft(), large_paste(), file_completion()):
        for name, value in figures:
            print(f"{name:64}{value:8.1f}", flush=True)
