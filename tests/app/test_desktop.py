"""What reaches past the screen: the clipboard, the title, notifications and the cursor."""

import base64
import json
import os
import re
import shutil
import subprocess

import pytest
from textual import events

from piton.app.clipboard import Clipboard
from tests.app.test_prompt import png
from tests.drivers import last_sent, using
from tests.rig.scripted_api import text, tool
from tests.rig.terminal import ENTER, ESC

SHAPE = rb"\x1b\[(\d) q"
BLUR = "\x1b[O"
CALL = "Piton needs your approval for Bash in project"


@pytest.fixture
def display():
    if not (shutil.which("Xvfb") and shutil.which("xclip")):
        pytest.skip("needs Xvfb and xclip")
    with subprocess.Popen(
        ["Xvfb", "-displayfd", "1", "-noreset"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as server:
        yield {"DISPLAY": f":{int(server.stdout.readline())}"}
        server.terminate()


def xclip(display, *arguments, **options):
    return subprocess.run(["xclip", "-selection", "clipboard", *arguments], env=os.environ | display, **options).stdout


async def test_vim_and_ctrl_v_use_the_systems_clipboard(configure, display):
    async with using(configure(env=display, settings='{"editorMode": "vim"}')) as user:
        await user.press(*"漢字 two", "escape", *'0"+yw')
        await user.sees("Copied it through xclip")
        assert xclip(display, "-o", capture_output=True).decode() == "漢字 "
        xclip(display, input=b"outside")
        await user.press(*'$"+pa ', "ctrl+r", "+", "!")
        await user.waits_for(lambda: user.draft == "漢字 twooutside outside!")
        xclip(display, "-t", "image/png", input=png())
        await user.paste("")
        await user.sees(r"outside!\[Image #1\]")


@pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")
async def test_in_tmux_a_copy_fills_its_buffer(space):
    tmux, env = ["tmux", "-S", str(space.home / "tmux"), "-f", "/dev/null"], space.env("")
    subprocess.run([*tmux, "new", "-d", "sleep 60"], env=env, check=True)
    try:
        clipboard = Clipboard(env | {"TMUX": f"{space.home}/tmux,1,0"}, lambda sequence: None)
        assert (await clipboard.copy("a\tb\n"), await clipboard.text()) == ("tmux", "a\tb\n")
    finally:
        subprocess.run([*tmux, "kill-server"], env=env)


def test_over_ssh_the_clipboard_the_title_and_the_bell_go_through_the_terminal(launch, api):
    line = "wrapped " * 20 + "end"
    api.scripts |= {"a": [[text(line)]], "b": [[tool("Bash", command="touch made")]]}
    with launch("case-a", SSH_CONNECTION="1 2 3 4") as terminal:
        terminal.wait_screen(r"(?s)\A(?!.*interrupts).*wrapped end")
        terminal.send("\x1b[<0;1;8M\x1b[<32;90;9M\x1b[<0;90;9m")
        terminal.wait_screen("Copied 163 characters through the terminal")
        terminal.send(f"case-b{ENTER}{BLUR}")
        terminal.wait_screen("enter confirms")
        terminal.process.terminate()
        terminal.wait_exit()
    output = terminal.output.decode()
    assert base64.b64decode(re.search(r"\x1b\]52;c;(.*?)\a", output)[1]).decode() == line
    assert re.findall(r"\x1b\]2;(.*?)\x1b", output)[-2:] == ["! Piton · project · case-b", ""]
    assert output.count("\x1b[22;2t") == output.count("\x1b[23;2t") == 1
    assert re.sub(r"\x1b\][25]2;.*?\a", "", output).count("\a") == 1  # but for the pointer's shape and the copy


@pytest.mark.parametrize(
    ("channel", "variables", "sequence"),
    [
        ("auto", {"TERM_PROGRAM": "ghostty"}, f"\x1b]777;notify;Piton;{CALL}\a"),
        (
            "kitty",
            {"TMUX": "none"},
            f"\x1bPtmux;\x1b\x1b]99;;{CALL}\x1b\x1b\\\x1b\\",
        ),
        ("notifications_disabled", {}, ""),
    ],
)
async def test_an_absent_user_is_called_through_their_channel(
    configure, api, channel, variables, sequence, quick_dialogs
):
    api.scripts["a"] = [[tool("Bash", command="touch made")]]
    async with using(configure(env=variables, settings=json.dumps({"preferredNotifChannel": channel}))) as user:
        written = []
        user.app._stage.write = written.append
        user.app.post_message(events.AppBlur())
        await user.send("case-a")
        await user.sees("enter confirms")
    assert "".join(written) == sequence


def test_in_vim_the_cursor_is_a_bar_while_inserting_and_esc_is_a_key_of_its_own(launch):
    with launch("--settings", '{"editorMode": "vim", "statusLine": {"command": "echo 1; echo 2"}}') as terminal:
        terminal.wait_screen("(?s)INSERT.*2\n")
        terminal.send("漢x")
        terminal.wait_screen("› 漢 ?x")
        terminal.pump(0.2)
        terminal.screen()
        cursor = terminal._screen.cursor
        assert (cursor.x, cursor.y, cursor.hidden) == (6, 25, False)
        terminal.send(ESC)
        terminal.wait_screen("NORMAL")
        assert re.findall(SHAPE, terminal.output) == [b"6", b"2"]
        terminal.send("ccone two\x1bbcwthree\x1bOxero\x1b[27;5;91~0rz\x1bj$x")  # Esc and a key in one read are two keys
        terminal.wait_screen(r"(?s)› zero\n +one thre\n.*NORMAL")
        terminal.process.terminate()
        terminal.wait_exit()
    assert re.findall(SHAPE, terminal.output)[-1] == b"0"


def test_two_marks_lend_the_terminal_to_a_command(launch, api):
    api.scripts["a"] = [[text("Got it.")]]
    with launch() as terminal:
        terminal.wait_screen("Ask a question")
        terminal.send(f"!!read -p NAME$((1+1)) name; test -t 1 && exit ${{#name}}{ENTER}")
        terminal.wait_screen("NAME2")
        terminal.send(f"abc{ENTER}")
        terminal.wait_screen("Press a key")
        terminal.pump(0.2)
        terminal.send("\x1c")  # Ctrl+\\ is for the other program
        terminal.pump(0.2)
        terminal.send(" ")
        terminal.wait_screen("ended with status 3")
        terminal.submit("case-a")
        terminal.wait_screen("Got it.")
        terminal.send("\x0f[")
        terminal.wait_screen("(?s)> case-a.*Press a key")
    assert "status 3" in last_sent(api)[0]
