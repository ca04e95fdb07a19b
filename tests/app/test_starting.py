import asyncio
import signal
import subprocess
import sys

import pytest

from piton.app.controllers import starting
from tests.drivers import last_sent, using
from tests.rig.scripted_api import text
from tests.rig.terminal import ENTER, ESC

LOADS_AT_THE_GATE = """
import os, time
from piton.app.controllers import starting

def slowly(work):
    while not os.path.exists("gate"):
        time.sleep(0.02)
    return work()

load = starting.load_in_background
starting.load_in_background = lambda work: load(lambda: slowly(work))
import piton.app.__main__
"""


@pytest.fixture
def loaded(monkeypatch):
    """The engine takes until this is set to load."""
    event, load = asyncio.Event(), starting.load_in_background

    async def slowly(work):
        await event.wait()
        return await load(work)

    monkeypatch.setattr(starting, "load_in_background", slowly)
    return event


@pytest.fixture
def loading(launch):
    """In a real terminal. The engine loads once the project has a file named `gate`."""
    with launch(command=(sys.executable, "-c", LOADS_AT_THE_GATE)) as terminal:
        terminal.wait_screen("Ask a question")
        yield terminal


def test_the_first_paint_does_not_import_the_engine():
    late = {"piton.engine.agent", "piton.app.commands.table", "pydantic", "anthropic"}
    code = f"import sys, piton.app.first_launch, piton.app.full_screen; print(*{late} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "\n"


async def test_keys_typed_while_the_engine_loads_show_and_then_mean_what_they_always_do(configure, api, loaded):
    api.scripts["hi"] = [[text("Hello.")]]
    async with using(configure(), paints_first=True) as user:
        await user.sees("Ask a question")
        await user.press(*"case-hix", "backspace", "enter", *"next")
        await user.paste(" one")
        await user.sees("› case-hix\n")
        loaded.set()
        await user.sees("Hello.")
        assert (last_sent(api)[-1], user.draft) == ("case-hi", "next one")


async def test_only_the_status_line_changes_when_the_engine_has_loaded(configure, loaded):
    async with using(configure(), paints_first=True) as user:
        await user.sees("Ask a question")
        before = user.screen().split("\n")
        loaded.set()
        await user.sees("context")
        assert user.screen().split("\n")[:-1] == before[:-1]


def test_after_a_hang_up_while_the_engine_loads_up_brings_the_text_back(loading, launch):
    loading.send(f"one {ESC}[200~two\rthree{ESC}[201~")
    loading.wait_screen("› one")
    loading.process.send_signal(signal.SIGHUP)
    assert loading.wait_exit() == 128 + signal.SIGHUP
    with launch() as terminal:
        terminal.wait_screen("Ask a question")
        terminal.send(f"{ESC}[A")
        terminal.wait_screen("› one two\n +three\n ─")


def test_a_stop_from_outside_while_the_engine_loads_keeps_the_keys(loading, space):
    loading.send("one")
    loading.wait_screen("› one")
    loading.process.send_signal(signal.SIGTSTP)
    loading.wait_output("\x1b[?1049h")  # with no shell to continue it, it is not stopped but comes straight back
    (space.project / "gate").touch()
    loading.wait_screen("(?s)› one\n.*context")


def test_what_is_typed_after_quitting_starts_no_session(loading, space):
    loading.send(f"\x03\x03ls{ENTER}")
    loading.pump(0.2)
    (space.project / "gate").touch()
    assert loading.wait_exit() == 0
    assert not any(log.read_bytes() for log in space.home.glob(".piton/projects/*/*.jsonl"))


def test_in_vim_mode_esc_is_its_own_key_even_before_the_first_paint(launch):
    with launch("--settings", '{"editorMode": "vim"}') as terminal:
        terminal.send(f"one two{ESC}bcwthree")
        terminal.wait_screen("(?s)› one three\n.*context")


async def test_after_a_first_question_the_kept_words_and_the_next_ones_show_at_once(configure, space, loaded):
    async with using(configure(cwd=space.home), paints_first=True) as user:
        await user.sees("trust")
        await user.press(*"one", "enter", "enter", *" two")
        await user.sees("› one two\n")
        loaded.set()
        await user.sees("context")
        assert user.draft == "one two"
