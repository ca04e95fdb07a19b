import os

import pytest

from tests.rig.terminal import ENTER, Terminal


def shell(script, folder):
    return Terminal(["sh", "-c", script], dict(os.environ), folder, columns=80, rows=24)


def test_a_resize_reaches_the_program_and_the_screen(tmp_path):
    with shell("stty size; read _; stty size", tmp_path) as terminal:
        terminal.wait_screen("24 80")
        terminal.resize(100, 30)
        terminal.send(ENTER)
        terminal.wait_screen("30 100")
        assert terminal.screen().count("\n") == 29


def test_wait_exit_reads_all_of_a_long_output(tmp_path):
    with shell("seq 50000; exit 3", tmp_path) as terminal:
        assert terminal.wait_exit() == 3
        assert terminal.output.split() == [b"%d" % n for n in range(1, 50001)]


def test_a_timeout_shows_the_screen(tmp_path):
    with shell("echo waiting; read _", tmp_path) as terminal:
        terminal.wait_screen("waiting")
        with pytest.raises(TimeoutError, match="waiting"):
            terminal.wait_screen("never", timeout=0.1)
        with pytest.raises(TimeoutError, match="waiting"):
            terminal.wait_exit(timeout=0.1)
