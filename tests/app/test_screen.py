import asyncio
import json
import os

import pytest
from textual import events

from piton.app import screen
from piton.app.controllers import approvals
from piton.engine.history.store import latest_log
from piton.keybindings.keymap import Keymap
from piton.keybindings.keystroke import NAMED_KEYS
from tests.drivers import using
from tests.rig.scripted_api import slow, text, tool

ASKS = [[tool("Bash", command="touch made")], [text("Finished.")]]
ARMED = "enter confirms"


def hanging(*blocks, after):
    return [{"blocks": list(blocks), "cut_after": after, "by": "hang"}]


async def test_keys_in_a_burst_keep_their_order_and_make_several_lines(configure, api):
    api.scripts["a"] = [[text("Got it.")]]
    async with using(configure()) as user:
        await user.press(*"abc", "backspace", *"de", "ctrl+j", *"f\\", "enter", *"case-a", "enter")
        await user.sees("Got it.")
    assert api.requests[0].body["messages"][0]["content"][0]["text"] == "abde\nf\ncase-a"


@pytest.mark.parametrize(("burst_seconds", "is_painted"), [(0, True), (float("inf"), False)])
async def test_a_lone_key_is_painted_without_the_frame_timer(configure, monkeypatch, burst_seconds, is_painted):
    monkeypatch.setattr(screen, "HURRY_SECONDS", 60)
    monkeypatch.setattr(screen, "BURST_SECONDS", burst_seconds)
    async with using(configure()) as user:
        painted = []
        monkeypatch.setattr(user.app.screen._update_timer, "resume", lambda: None)
        user.app.screen._update_timer.pause()
        monkeypatch.setattr(user.app, "_display", lambda *update: painted.append(user.draft))
        user.app.post_message(events.Key("x", "x"))
        await user.waits_for(lambda: user.draft == "x" and (painted or user.app.screen._dirty_widgets))
        assert ("x" in painted) == is_painted


async def test_history_comes_back_the_next_day_and_keeps_the_draft(configure):
    async with using(configure()) as user:
        await user.send("/model opus")
        await user.send("second")
    async with using(configure()) as user:
        await user.press(*"draft", "up")
        assert user.draft == "second"
        await user.press("up", "up")
        assert user.draft == "/model opus"
        await user.press("down", "down")
        assert user.draft == "draft"


async def test_slash_commands_complete_and_run(configure, api, space):
    api.scripts["a"] = [[text("First answer")]]
    async with using(configure()) as user:
        await user.type("/mo")
        await user.sees(r"▸ /model \[name\]")
        await user.press("tab", *"sonnet", "enter")
        await user.sees("Sonnet 5.6 medium · manual")
        await user.send("case-a")
        await user.sees("First answer")
        await user.send("/cle")
        await user.waits_for(lambda: "First answer" not in user.screen())
        await user.send("/hlep")
        await user.sees("Did you mean /help")
        assert user.draft == "/hlep"
        await user.press("ctrl+u", *"/help", "enter")
        await user.sees(r"(?s)shift\+tab +Switch.*more below")
        await user.press("pagedown")
        await user.sees("/rewind +Restore")
    assert api.requests[0].body["model"] == "claude-sonnet-5-6"
    assert json.loads((space.home / ".piton/settings.json").read_text()) == {"model": "sonnet"}


async def test_typing_during_a_turn_queues_and_escape_sends_the_queue(configure, api):
    api.scripts |= {"a": hanging(text("Working"), after=3), "b": [[text("Second answer")]]}
    async with using(configure()) as user:
        await user.send("case-a")
        await user.sees("Working")
        await user.send("case-x")
        await user.sees("queued  case-x")
        await user.press("up", "backspace", "b", "enter", *"kept", "escape")
        await user.sees("(?s)Working.*Interrupted.*› case-b.*Second answer")
        assert user.draft == "kept"


async def test_the_working_line_counts_while_a_long_write_streams(configure, api):
    write = slow(tool("Write", file_path="big.py", content="x = 1\n" * 3000), chunk=1000, pause=0)
    api.scripts["a"] = hanging(write, after=10)
    async with using(configure()) as user:
        await user.send("case-a")
        await user.sees(r"Preparing Write big.py · \d+s · 2.0k tokens")


async def test_a_retry_is_shown_and_the_broken_reply_is_taken_back(configure, api):
    dropped = {"blocks": [text("Half an answer")], "cut_after": 3, "by": "drop"}
    api.scripts["a"] = [dropped, {"status": 529, "retry_after": 90}]
    async with using(configure()) as user:
        await user.send("case-a")
        await user.sees(r"Retrying in 1m \d\ds \(2/10\): The API is overloaded")
        assert "Half an answer" not in user.screen()


async def test_the_transcript_follows_until_it_is_scrolled_away(configure, api):
    api.scripts["a"] = [
        [text("".join(f"line {n}\n\n" for n in range(60))), tool("Bash", command="read x < gate")],
        [text("The end")],
    ]
    config = configure(allowed_tools=("Bash",))
    gate = config.project.cwd / "gate"
    os.mkfifo(gate)
    async with using(config) as user:
        await user.send("case-a")
        await user.sees("(?s)line 59.*Running Bash")
        await user.press("pageup", "pageup")
        await user.sees("ctrl.end for the latest")
        top = user.screen().splitlines()[:10]
        await asyncio.to_thread(gate.write_text, "go\n")
        await user.waits_for_the_turn()
        assert user.screen().splitlines()[:10] == top
        await user.press("ctrl+end")
        await user.sees("The end")


async def test_calls_are_folded_until_asked_for(configure, api):
    api.scripts["a"] = [[tool("Bash", command="seq 101 112")]]
    async with using(configure(allowed_tools=("Bash",))) as user:
        await user.send("case-a")
        await user.sees("(?s)6 earlier lines · ctrl.o shows all.*112.*ok")
        await user.click("earlier lines")
        await user.sees("│ 102")
        await user.click("102")
        await user.sees("6 earlier lines")


async def test_enter_accepts_and_a_comment_declines(configure, api, space, quick_dialogs):
    api.scripts["a"] = ASKS
    async with using(configure()) as user:
        await user.send("case-a")
        await user.sees(ARMED)
        await user.press("tab", *"not now", "enter")
        await user.sees("Finished.")
        assert "not now" in api.requests[-1].tool_results()[0]["content"]
        assert not (space.project / "made").exists()
        await user.send("case-a")
        await user.sees(ARMED)
        await user.press("enter")
        await user.waits_for((space.project / "made").exists)


async def test_keys_meant_for_the_draft_never_answer_the_dialog(configure, api, space, quick_dialogs):
    api.scripts["a"] = ASKS
    async with using(configure()) as user:
        await user.press(*"case-a", "enter", *"and also")
        await user.sees("tab to answer")
        await user.pilot.pause(0.1)
        await user.press(*" thiss", "backspace", "enter", "enter", "enter")
        await user.sees(f"(?s){ARMED}.*queued  and also this\n")
        await user.type("noo")
        await user.pilot.pause(0.1)
        await user.press("tab", "backspace", "enter")
        await user.sees("queued  no\n")
        assert not (space.project / "made").exists()
        await user.type("kept")
        await user.pilot.pause(0.1)
        await user.press("tab", "enter")
        await user.waits_for((space.project / "made").exists)
        assert user.draft == "kept"


async def test_an_arrow_in_a_comment_never_lands_on_yes(configure, api, space, quick_dialogs):
    api.scripts["a"] = ASKS
    async with using(configure()) as user:
        await user.send("case-a")
        await user.sees(ARMED)
        await user.press("tab", *"one", "ctrl+j", *"two", "up", "up", "!", "enter")
        await user.sees("Finished.")
    assert api.requests[-1].tool_results()[0]["content"].endswith("one!\ntwo")


async def test_words_typed_ahead_do_not_trust_a_folder_and_are_kept(configure, space):
    (space.home / ".claude.json").unlink()
    async with using(configure()) as user:
        await user.send("fix it")
        assert not configure().trusted
        await user.press("enter")
        assert (configure().trusted, user.draft) == (True, "fix it")


async def test_one_enter_too_many_does_not_answer_the_next_question(configure, api, space, monkeypatch, quick_dialogs):
    api.scripts["a"] = [[tool("Bash", command="touch one"), tool("Bash", command="touch two")]]
    async with using(configure()) as user:
        await user.send("case-a")
        await user.sees(ARMED)
        monkeypatch.setattr(approvals, "STILL_SECONDS", 600)
        await user.press("enter")
        await user.sees("│ touch two")
        await user.press("enter", "enter")
        await user.pilot.pause(0.2)
        assert [(space.project / name).exists() for name in ("one", "two")] == [True, False]


async def test_the_whole_of_a_long_command_can_be_seen(configure, api, quick_dialogs):
    api.scripts["a"] = [[tool("Bash", command="echo harmless" + "\n" * 40 + "touch hidden")]]
    async with using(configure()) as user:
        await user.send("case-a")
        await user.sees(f"(?s)more below.*{ARMED}")
        await user.press(*["pagedown"] * 10)
        await user.sees("│ touch hidden")


async def test_with_every_action_unbound_no_named_key_acts(configure, api, space, quick_dialogs):
    modifiers = ("", "ctrl+", "alt+", "shift+", "ctrl+shift+", "super+")
    keys = [held + key for held in modifiers for key in NAMED_KEYS if key != "space"]
    keys += [held + key for held in ("ctrl+", "alt+") for key in "abcdefghijklmnopqrstuvwxyz_"]
    api.scripts["a"] = [[text("line\n\n" * 40), tool("Bash", command="touch made")]]
    keymap = Keymap.default()

    async def nothing_acts():
        bound, keymap.contexts = keymap.contexts, {}
        for view in user.app.views:
            view.redraw()
        await user.pilot.pause(0.1)
        buffer = user.app.views.prompt.field.buffer
        before = (user.screen(), buffer.text, buffer.cursor)
        for key in keys:
            await user.app.on_event(events.Key(key, None))
            await asyncio.sleep(0.001)
            assert (user.screen(), buffer.text, buffer.cursor) == before, key
        await user.pilot.pause(0.1)
        assert user.app.is_running
        assert user.screen() == before[0]
        keymap.contexts = bound

    async with using(configure(), keymap=keymap) as user:
        await user.press(*"/mo", "left")
        await nothing_acts()
        await user.press("ctrl+e", "ctrl+u", "?")
        await nothing_acts()
        await user.press("escape", *"case-a", "enter")
        await user.sees(ARMED)
        await nothing_acts()
    assert not (space.project / "made").exists()


async def test_a_rebound_key_acts_and_hints_name_it(configure, api):
    keymap = Keymap.default()
    keymap.overlay(
        [
            {
                "context": "Chat",
                "bindings": {"enter": "chat:newline", "f2": "chat:submit", "escape": None, "f3": "chat:cancel"},
            }
        ]
    )
    api.scripts["a"] = hanging(text("Working"), after=3)
    async with using(configure(), keymap=keymap) as user:
        await user.press(*"case-a", "enter")
        assert (user.draft, user.app.session.busy) == ("case-a\n", False)
        await user.press("f2")
        await user.sees("f3 interrupts")


async def test_a_resumed_session_looks_as_it_did(configure, api):
    api.scripts["a"] = [
        [text("**Looking**"), tool("Edit", file_path="README.md", old_string="A", new_string="The")],
        [text("Done.")],
    ]
    async with using(configure(mode="acceptEdits")) as user:
        await user.send("case-a")
        await user.sees("Done.")
        await user.waits_for_the_turn()
        before = user.screen()
    config = configure(mode="acceptEdits")
    async with using(config, log=latest_log(config)) as user:
        assert user.screen() == before


async def test_the_first_run_stores_a_key_and_asks_for_trust_before_the_prompt(configure, api, space):
    (space.home / ".claude.json").unlink()
    space.write(space.project / ".claude/settings.json", '{"permissions": {"defaultMode": "acceptEdits"}}')
    api.scripts["a"] = [[text("Hello")]]
    async with using(configure(env={"ANTHROPIC_API_KEY": None})) as user:
        await user.sees("claude.ai subscription")
        await user.press("enter", "enter")
        await user.sees("The key is empty")
        await user.paste("sk-ant-pasted\n")
        assert "pasted" not in user.screen()
        await user.press("enter")
        await user.sees("(?s)Do you trust this folder.*mode: acceptEdits")
        await user.press("enter", *"case-a", "enter")
        await user.sees("(?s)Hello.*accept edits")
    assert api.requests[0].headers["authorization"] == "Bearer sk-ant-pasted"
    assert configure().trusted


async def test_the_first_run_takes_a_local_server(configure, api):
    api.scripts["a"] = [[text("Hello")]]
    async with using(configure(env={"ANTHROPIC_API_KEY": None, "ANTHROPIC_BASE_URL": None})) as user:
        await user.press("down", "enter", *api.url, "enter", *"qwen", "enter", *"case-a", "enter")
        await user.sees("(?s)Hello.*qwen.*cost unknown")


@pytest.mark.parametrize("size", [(20, 5), (4, 2), (300, 80)])
async def test_every_screen_survives_any_size(configure, api, size, quick_dialogs):
    api.scripts["a"] = [
        [text("| a | b |\n|-|-|\n| 1 | 2 |\n\n- > x\n```\ny\n```"), tool("Write", file_path="a.py", content="漢\n")]
    ]
    async with using(configure(), size) as user:
        await user.press("?", "escape", "/", "backspace", *"case-a", "enter")
        await user.waits_for(lambda: (form := user.app.views.dialog.form) and form.active)
        await user.press("tab", "x", "escape", "enter")
        await user.waits_for_the_turn()
    assert len(api.requests) == 2


async def test_a_dialog_takes_the_keys_once_the_draft_is_cleared_and_fits_five_rows(configure, api, quick_dialogs):
    api.scripts["a"] = ASKS
    api.scripts["b"] = [[tool("Agent", description="Dig", prompt="case-a", run_in_background=True)], [text("Sent.")]]
    async with using(configure()) as user:
        await user.press(*"case-b", "enter", *"a draft")
        await user.sees("(?s)Sent.*tab to answer")
        await user.waits_for(lambda: not user.app.session.busy)
        await user.pilot.pause(0.05)
        await user.press("ctrl+c")
        await user.sees(ARMED)
        await user.pilot.resize_terminal(20, 5)
        await user.sees("(?s)touch made.*▸ Yes")
