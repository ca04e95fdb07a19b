"""The installed command in a real pseudo-terminal."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import termios
from contextlib import suppress

import psutil
import pytest

from piton.engine.history.store import latest_log
from tests.drivers import PITON, using
from tests.rig.scripted_api import text, tool
from tests.rig.terminal import ANSWERS, BACKSPACE, ENTER, ESC

LEAVES_SCREEN = b"\x1b[?1049l"
ARMED = "enter confirms"


def farewell(terminal):
    return terminal.output.rpartition(LEAVES_SCREEN)[2].decode()


def left_set(output):
    """The modes that are not as a shell has them, and what is still pushed of the key flags and the title."""
    modes = dict(re.findall(rb"\x1b\[\?(\d+)([hl])", output))
    changed = [mode for mode, state in modes.items() if (state == b"h") != (mode in (b"7", b"25"))]
    stacks = {b"\x1b[>1u": b"\x1b[<u", b"\x1b[22;2t": b"\x1b[23;2t"}
    return changed + [push for push, pop in stacks.items() if output.count(push) != output.count(pop)]


def test_job_control_and_a_hang_up_leave_the_terminal_as_found_even_without_home_folder_or_locale(launch, api, space):
    api.scripts["a"] = [[text("Ça va.")]]
    for folder in (space.home / ".claude", space.home):
        folder.chmod(0o555)
    as_a_user = "setpriv --bounding-set -dac_override" * (os.geteuid() == 0)
    with launch(command=("sh", "-i"), PS1="shell> ", LANG="C") as terminal:

        def is_handed_back(then):
            terminal.send(f"{then}; echo {len(terminal.output)}-$?{ENTER}")
            terminal.wait_screen(rf"{len(terminal.output)}-0")
            return (termios.tcgetattr(terminal._fd), left_set(terminal.output)) == (found, [])

        terminal.wait_screen("shell>")
        found = termios.tcgetattr(terminal._fd)
        terminal.send(f"{as_a_user} sh -c '{PITON}; true' &{ENTER}fg{ENTER}")  # under a parent, as with make
        terminal.wait_screen("Ask a question")
        terminal.send(f"case-a é漢{ENTER}")
        terminal.wait_screen("(?s)not being saved.*Ça va")
        terminal.send("draft\x1a")
        terminal.wait_screen("Stopped")
        assert is_handed_back("bg")
        terminal.send(f"fg{ENTER}")
        terminal.wait_output("Ça va")
        piton = psutil.Process(terminal.process.pid).children()[0].children()[0]
        piton.send_signal(signal.SIGCONT)
        terminal.wait_output("Ça va")
        shutil.rmtree(space.project)
        terminal.send(f"\x01!echo {ENTER}")
        terminal.wait_screen(r"(?s)! echo draft.*no\s+(│ )?longer")
        piton.send_signal(signal.SIGHUP)
        terminal.wait_screen("could not be saved")
        assert is_handed_back(f"! {PITON}")
        assert "The current folder no longer exists" in terminal.screen()
    assert "é漢" in str(api.requests[0].body["messages"])


@pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")
def test_in_tmux_a_turn_and_a_suspension_leave_the_pane_as_found(launch, api, space):
    api.scripts["a"] = [[text("Ça va.")]]
    tmux = ["tmux", "-S", str(space.home / "tmux"), "-f", "/dev/null"]

    def pane():
        modes = "#{alternate_on} #{mouse_any_flag} #{cursor_flag} #{wrap_flag} #{pane_title}"
        return subprocess.check_output([*tmux, "display", "-p", modes])

    with launch(command=(*tmux, "new", "env PS1='shell> ' sh -i")) as terminal:
        try:
            terminal.wait_screen("shell>")
            found = pane()
            terminal.send(f"{PITON}{ENTER}")
            terminal.wait_screen("Ask a question")
            terminal.send(f"case-a{ENTER}")
            terminal.wait_screen("(?s)Ça va(?!.*interrupts)")
            assert pane() != found
            terminal.send("draft\x1a")
            terminal.wait_screen("Stopped")
            assert pane() == found
            terminal.send(f"fg{ENTER}")
            terminal.wait_screen("› draft")
            terminal.send(f"\x15/exit{ENTER}")
            terminal.wait_screen("--resume")
            assert pane() == found
        finally:
            subprocess.run([*tmux, "kill-server"], capture_output=True)


def test_a_bug_is_fixed_and_the_session_goes_on_the_next_day(launch, api, space):
    space.write(space.project / "calc.py", "print('sum', 2 - 3)\n")
    api.scripts["fix"] = [
        [tool("Read", file_path="calc.py")],
        [tool("Edit", file_path="calc.py", old_string="-", new_string="+")],
        [tool("Bash", command="python3 calc.py")],
        [text("The sum is right now.")],
    ]
    api.scripts["more"] = [[text("Still right.")]]
    with launch() as terminal:
        terminal.wait_screen("Ask a question")
        terminal.send(f"case-fiz{BACKSPACE}x{ENTER}")
        terminal.wait_screen(rf"(?s)- print.*\+ print.*{ARMED}")
        assert {"17301f", "3a1d22"} <= terminal.colours()
        terminal.send(ENTER)
        terminal.wait_screen(f"(?s)Run this command.*{ARMED}")
        terminal.send(ENTER)
        terminal.wait_screen("(?s)│ sum 5.*The sum is right now")
        terminal.submit("/exit")
        assert terminal.wait_exit() == 0
    assert "The sum is right now." in farewell(terminal)
    with launch("--resume", re.search(r"piton --resume (\S+)", farewell(terminal))[1], "case-more") as terminal:
        terminal.wait_screen("(?s)The sum is right now.*Still right")
    assert len(api.requests[-1].tool_results()) == 3


def test_the_demo_needs_no_key_and_leaves_nothing_behind(launch, api, space):
    with launch(without=("ANTHROPIC_API_KEY",)) as terminal:
        terminal.wait_screen("piton --demo")
        terminal.send(f"\x1b[A{ENTER}")
        terminal.wait_screen("(?s)the model is scripted.*the sum is wrong")
        for shown in (
            f"(?s)Edit cart.py.*{ARMED}",
            f"(?s)Run this command.*{ARMED}",
            f"(?s)│ OK.*│ rm cart.*{ARMED}",
            "(?s)both tests pass.*› /diff",
            "(?s)This session.*M cart.py.*D cart.py.orig",
        ):
            terminal.send(ENTER)
            terminal.wait_screen(shown)
        terminal.send(ESC)
        terminal.wait_screen("› /rewind")
        terminal.send(ENTER * 3)
        terminal.wait_screen("(?s)Restored 2 files and the conversation.*› the sum is wrong")
        terminal.submit("\x15/exit")
        assert terminal.wait_exit() == 0
    assert api.requests == []
    assert not (space.home / ".piton").exists()


def test_no_text_reaches_the_terminal_as_an_escape(launch, api, space):
    hostile = "[bold red]x[/] \x1b]0;title\x07 \x1b[5;7;35m \x9b2J"
    space.write(space.project / "f.txt", hostile)
    calls = [tool("Bash", command="cat f.txt"), tool("Write", file_path=hostile.replace("/", ""), content=hostile)]
    api.scripts["a"] = [[text(f"{hostile} &#27;]0;title&#7;"), *calls], [text(f"End {hostile}")]]
    with launch("--allowedTools", "Bash") as terminal:
        terminal.wait_screen("Ask a question")
        terminal.send(f"\x1b[200~case-a [/] \x9b2J\x07\x1b[201~{ENTER}")
        terminal.wait_screen(ARMED)
        terminal.send(ENTER)
        terminal.wait_screen(r"End \[bold red\]x\[/\] ␛\]0;title␇")
        terminal.submit("/exit")
        terminal.wait_exit()
    assert not re.search(rb"\x1b\]0;title|\x1b\[5;7;35m|\xc2\x9b|(title|2J)\x07", terminal.output)


def test_a_draft_takes_modified_enters_and_an_editors_text(launch, api, space):
    space.write(space.home / ".claude/settings.json", """{"env": {"EDITOR": "f() { echo ' and more' >> $2; }; f"}}""")
    api.scripts["a"] = [[text("Got it.")]]
    with launch() as terminal:
        terminal.wait_screen("Ask a question")
        terminal.send(f"a\x1b\rB\x1b[13;2u漢\x1b[27;2;13~case-a oops\x1b\x7f{ENTER}")
        terminal.wait_screen("Got it.")
        assert api.requests[0].body["messages"][0]["content"][0]["text"] == "a\nB\n漢\ncase-a"
        terminal.send("begun\x07")
        terminal.wait_screen("› begun and more\n ─")
    assert b"\x1b[?1000h" in terminal.output  # it takes the mouse


def test_the_terminal_gives_its_background_keeps_its_mouse_and_pastes_only_text(launch, space, monkeypatch):
    monkeypatch.setitem(ANSWERS, b"\x1b]11;?", b"\x1b]11;rgb:ffff/ffff/f0f0\x1b\\")
    with launch("--settings", '{"theme": "auto"}', CLAUDE_CODE_DISABLE_MOUSE="1") as terminal:
        terminal.wait_screen("Ask a question")
        terminal.send("\x1b[200~log\r\x1b[31mFAILED\x1b[0m in a module with a long name\rlast\x1b[20")
        terminal.pump(0.3)
        terminal.send("1~!")
        terminal.wait_screen(r"› log\n +␛\[31mFAILED␛\[0m in a module with a long name\n +last!")
        assert "fbfaf7" in terminal.colours()
        terminal.process.terminate()
        terminal.wait_exit()
    assert b"\x1b[?1000h" not in terminal.output
    assert "last!" in (space.home / ".piton/history.jsonl").read_text()
    assert not any(log.read_bytes() for log in space.home.glob(".piton/projects/*/*.jsonl"))


def test_the_editor_opens_at_the_line_and_can_change_a_proposal(launch, api, space):
    space.write(space.project / "a.txt", "".join(f"{n}\n" for n in range(1, 30)))
    space.write(space.home / "editor", 'echo "$1" >> ~/lines; sed -i.bak s/twenty/score/ "$2"; rm "$2.bak"')
    space.write(space.home / ".claude/settings.json", '{"env": {"VISUAL": "sh ~/editor"}}')
    api.scripts["a"] = [[tool("Edit", file_path="a.txt", old_string="20", new_string="twenty")], [text("Noted.")]]
    with launch("case-a") as terminal:
        terminal.wait_screen(ARMED)
        terminal.send("\x07")
        terminal.wait_screen(r"(?s)\+ score.*Yes, as I edited it.*enter confirms")
        terminal.send(ENTER)
        terminal.wait_screen("Noted.")
        terminal.send(f"/diff{ENTER}{ENTER}jje")
        while terminal.output.count(b"\x1b[?1049h") < 3 and terminal.process.poll() is None:
            terminal.pump(0.05)
        terminal.send("s")
        terminal.wait_screen(r"- 20 +│ 20 \+ score")
    assert (space.home / "lines").read_text() == "+20\n+21\n"
    assert "-twenty\n+score" in api.requests[-1].tool_results()[0]["content"]


def test_a_question_that_came_while_the_editor_was_open_does_not_take_the_drafts_enter(launch, api, space):
    editor = "f() { touch editing; sleep 2; echo wait > $2; }; f"
    space.write(space.home / ".claude/settings.json", json.dumps({"env": {"EDITOR": editor}}))
    space.write(space.project / "gate", "echo waiting; until [ -e editing ]; do sleep 0.05; done")
    api.scripts["a"] = [[tool("Bash", command="sh gate"), tool("Bash", command="touch made")]]
    with launch("case-a", "--allowedTools", "Bash(sh gate)") as terminal:
        terminal.wait_screen("│ waiting")
        terminal.send("\x07")
        terminal.wait_screen("(?s)tab to answer.*› wait")
        terminal.pump(0.5)
        terminal.send(ENTER)
        terminal.wait_screen("queued  wait")
    assert not (space.project / "made").exists()


@pytest.mark.parametrize("endings", [["escape", "ctrl+c", "SIGTERM"], ["SIGKILL"], ["closed terminal"]], ids=", ".join)
def test_a_running_command_never_outlives_its_turn(launch, api, endings):
    with launch("--allowedTools", "Bash") as terminal:
        terminal.wait_screen("Ask a question")
        for turn, ending in enumerate(endings):
            api.scripts[f"t{turn}"] = [[tool("Bash", command=f"sleep 60 & echo pid{turn} $!; wait")]]
            terminal.send(f"case-t{turn}{ENTER}")
            terminal.wait_screen(pid := rf"pid{turn} (\d+)")
            child = psutil.Process(int(re.search(pid, terminal.screen())[1]))
            if ending == "closed terminal":
                with open(os.devnull) as nothing:
                    os.dup2(nothing.fileno(), terminal._fd)
                assert terminal.process.wait(20) == 128 + signal.SIGHUP
            elif ending == "SIGKILL":
                terminal.process.kill()
                with suppress(psutil.TimeoutExpired):
                    child.wait(3)
            elif ending == "SIGTERM":
                terminal.process.terminate()
                assert terminal.wait_exit() == 128 + signal.SIGTERM
                assert "--resume" in farewell(terminal)
            else:
                terminal.send(ESC if ending == "escape" else "\x03")
                terminal.wait_screen(f"(?s)pid{turn}.*Interrupted")
            assert not child.is_running() or child.status() == "zombie"


@pytest.mark.parametrize(
    "breaks", ["widgets.transcript.tool_call.ToolCall.lay_out", "engine.tools.pipeline.Pipeline.run"]
)
async def test_a_crash_restores_the_terminal_keeps_the_session_and_names_the_log(launch, configure, api, space, breaks):
    api.scripts |= {"a": [[text("Before."), tool("Read", file_path="README.md")]], "b": [[text("After.")]]}
    sabotage = f"from unittest.mock import patch; patch('piton.{breaks}', side_effect=KeyError('boom')).start()"
    with launch("case-a", command=(sys.executable, "-c", f"{sabotage}; import piton.app.__main__")) as terminal:
        assert terminal.wait_exit() == 1
        assert termios.tcgetattr(terminal._fd)[3] & termios.ECHO
    log = space.home / ".piton/logs/errors.log"
    assert str(log) in farewell(terminal)
    assert "KeyError: 'boom'" in log.read_text()
    assert b"sk-ant" not in terminal.output + log.read_bytes()
    async with using(config := configure(), (100, 30), log=latest_log(config), prompt="case-b") as user:
        await user.sees("(?s)Before.*After")
