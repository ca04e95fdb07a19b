import io
import json

import pytest
from PIL import Image

from piton.engine import file_index
from piton.engine.history.store import latest_log
from tests.drivers import last_sent, using
from tests.rig.scripted_api import text, tool

LOG = "".join(f"line {number} @README.md\n" for number in range(120))
HANGS = [{"blocks": [text("Working")], "cut_after": 3, "by": "hang"}]


@pytest.fixture(autouse=True)
def replies(api):
    api.scripts["a"] = [[text("Got it.")]]


def png(colour="red"):
    Image.new("RGB", (4, 3), colour).save(content := io.BytesIO(), "PNG")
    return content.getvalue()


async def test_the_kill_ring_keeps_older_cuts(configure):
    async with using(configure()) as user:
        await user.press(*"one", "ctrl+w", *"two", "ctrl+w", *"a b", "ctrl+w", "ctrl+w", "ctrl+y")
        assert user.draft == "a b"
        await user.press("alt+y", "alt+y")
        assert user.draft == "one"
        await user.press("!", "alt+y")
        assert user.draft == "one!"


@pytest.mark.parametrize(
    ("settings", "removal"), [("{}", ["backspace"]), ("{}", ["ctrl+w"]), ('{"editorMode": "vim"}', ["escape", "x"])]
)
async def test_a_long_paste_is_one_chip_to_every_edit(configure, settings, removal):
    async with using(configure(settings=settings)) as user:
        await user.type("see ")
        await user.paste(LOG)
        await user.sees(r"› see \[Pasted text #1 \+120 lines\]")
        await user.press(*removal)
        assert user.draft == "see "


async def test_a_chip_is_sent_whole_as_mere_text_and_comes_back_from_the_history(configure, api, space):
    async with using(configure()) as user:
        await user.paste(f"!touch made\n{LOG}")
        await user.send(" case-a")
        await user.sees("(?s)122 lines in all.*Got it")
        assert last_sent(api) == [f"!touch made\n{LOG} case-a"]
    async with using(configure()) as user:
        await user.paste("x" * 801)
        await user.press("up")
        await user.sees(r"› \[Pasted text #2 \+121 lines\] case-a")
        await user.press("enter")
        await user.sees("Got it")
    assert last_sent(api) == [f"!touch made\n{LOG} case-a"]
    assert not (space.project / "made").exists()


async def test_pasting_again_shows_the_text(configure):
    async with using(configure()) as user:
        await user.paste(LOG)
        await user.paste(LOG)
        assert user.draft == LOG


async def test_a_command_with_an_expired_paste_is_not_run_and_a_prompt_goes_without_it(configure, space, api):
    pastes = {"1": {"id": 1, "type": "text", "contentHash": "gone"}, "2": {"id": 2, "contentHash": "kept"}}
    displays = ("case-a [Pasted text #1 +9 lines][Pasted text #2]", "!touch made [Pasted text #1]")
    rows = [{"display": display, "pastedContents": pastes, "project": str(space.project)} for display in displays]
    space.write(space.home / ".claude/history.jsonl", "\n".join(map(json.dumps, rows)))
    space.write(space.home / ".claude/paste-cache/kept.txt", "still here")
    async with using(configure()) as user:
        await user.press("ctrl+r", *"touch", "enter", "enter")
        await user.sees("has expired, so it was not sent")
        await user.press("ctrl+u", "ctrl+r", *"case", "enter", "enter")
        await user.sees("Got it")
    assert (last_sent(api), (space.project / "made").exists()) == (["case-a still here"], False)


async def test_a_dropped_image_is_sent_and_returns_with_its_prompt_after_a_resume(configure, space, api):
    space.write(space.home / "my shot.png", png())
    async with using(configure()) as user:
        await user.paste(f"{space.home}/my\\ shot.png ")
        await user.send("case-a")
        await user.sees(r"(?s)› \[Image #1\] case-a.*Got it")
    async with using(config := configure(), log=latest_log(config)) as user:
        await user.press(*"/rewind", "enter", "enter", "enter")
        await user.sees("To take that back")
        await user.press("enter")
        await user.waits_for(lambda: len(api.requests) == 2)
    first, second = (request.body["messages"][0]["content"] for request in api.requests)
    assert first == second
    assert [block["type"] for block in first] == ["image", "text"]


async def test_a_damaged_image_is_named_and_its_path_is_kept(configure, space):
    space.write(space.home / "bad.png", b"\x89PNG\r\n")
    async with using(configure()) as user:
        await user.paste(str(space.home / "bad.png"))
        await user.sees("bad.png is a damaged image")
        assert user.draft == str(space.home / "bad.png")


async def test_invisible_characters_are_removed_and_the_prompt_waits(configure, api):
    kept = "👨‍👩‍👧 🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f case-a "
    async with using(configure()) as user:
        await user.paste(kept + "\u202e\U000e0041")
        await user.paste("\u200b" + "x" * 900)
        await user.press("enter")
        await user.sees("Removed 3 invisible characters")
        assert not api.requests
        await user.press("enter")
        await user.sees("Got it")
    assert last_sent(api) == [kept + "x" * 900]


async def test_at_completes_fuzzily_and_attaches_the_file(configure, space, api):
    files = {"src/deep/my parser.py": "PARSED\n", "src/CLAUDE.md": "RULES", ".gitignore": "*.log", "mypar.log": ""}
    for name, content in files.items():
        space.write(space.project / name, content)
    async with using(configure()) as user:
        await user.type("case-a @mypar")
        await user.sees("▸ src/deep/my parser.py\n ─")
        await user.press("enter")
        assert (user.draft, user.app.session.busy) == ('case-a @"src/deep/my parser.py" ', False)
        await user.send("and @README.md")
        await user.sees(r"(?s)Attached README.md \(1 line\).*Got it")
    assert [part for part in last_sent(api) if "\t" in part] == ["1\tPARSED", "1\tA sample project."]
    assert api.requests[-1].raw.count(b"RULES") == 1


async def test_at_says_when_the_list_is_cut_and_still_completes_any_path(configure, space, monkeypatch):
    monkeypatch.setattr(file_index, "MOST_FILES", 0)
    for name in ("src/first.py", "src/second.py"):
        space.write(space.project / name, "")
    async with using(configure()) as user:
        await user.type("@src/fi")
        await user.sees(r"(?s)Type the path to reach the others.*▸ src/first.py")


async def test_file_suggestion_runs_the_users_command(configure):
    command = """python3 -c 'import json, sys; print("from/" + json.load(sys.stdin)["query"])'"""
    async with using(configure(settings=json.dumps({"fileSuggestion": {"command": command}}))) as user:
        await user.type("@ab")
        await user.sees("▸ from/ab")
        await user.press("tab")
        assert user.draft == "@from/ab "


async def test_commands_complete_by_inner_word_and_only_complete_within_a_prompt(configure, api):
    async with using(configure()) as user:
        await user.press(*"/setup", "tab")
        assert user.draft == "/terminal-setup "
        await user.press("ctrl+u", *"/heapdump", "enter")
        await user.sees("no command /heapdump: it has not been built")
        await user.press("ctrl+u", *"try /mod", "tab", *"case-a or /ex", "enter")
        await user.sees("Got it")
    assert last_sent(api) == ["try /model case-a or /ex"]


@pytest.mark.parametrize(("enabled", "draft"), [(True, "🎉 a:tada: 🚀"), (False, ":tada: a:tada: :rocke")])
async def test_emoji(configure, enabled, draft):
    async with using(configure(settings=json.dumps({"emojiCompletionEnabled": enabled}))) as user:
        await user.press(*":tada: a:tada: :rocke", "tab")
        assert user.draft == draft


async def test_shell_mode_runs_unasked_completes_and_tells_the_model(configure, space, api):
    space.write(space.project / "some dir/f.txt", "found it")
    async with using(configure()) as user:
        await user.press("!", "escape")
        assert user.draft == ""
        await user.press(*"!cat ./so", "tab")
        await user.sees("─ shell")
        await user.send("f.txt # case-a")
        await user.sees("(?s)! cat './some dir/'f.txt.*│ found it.*Got it")
        await user.press(*"!ca", "tab")
        assert user.draft == "!cat './some dir/'f.txt # case-a"
    assert last_sent(api)[1].endswith("found it")


async def test_a_first_prompt_on_the_command_line_is_never_a_shell_command(configure, space):
    async with using(configure(), prompt="!touch made case-a") as user:
        await user.sees("Got it")
    assert not (space.project / "made").exists()


async def test_send_now_interrupts_and_a_queued_command_does_not_join_a_draft(configure, api):
    api.scripts["hang"] = HANGS
    async with using(configure()) as user:
        await user.send("case-hang")
        await user.sees("Working")
        await user.press(*"!echo ran", "enter", *"draft", "up")
        await user.sees("queued  !echo ran")
        await user.press("down", "ctrl+u", "up", "ctrl+u", *"case-a", "ctrl+x", "ctrl+s")
        await user.sees("(?s)Interrupted.*Got it")
        assert "│ ran" not in user.screen()


async def test_a_suggestion_is_off_by_default_and_is_paid_for_when_on(configure, api):
    api.scripts["s"] = [[text("Fixed.")], [text("run the tests")]]
    async with using(configure()) as user:
        await user.send("case-s")
        await user.sees("Fixed")
        await user.waits_for_the_turn()
        assert len(api.requests) == 1
    async with using(config := configure(settings='{"promptSuggestionEnabled": true}')) as user:
        await user.send("case-s")
        await user.sees("› run the tests")
        await user.press("enter", "right")
        assert (user.draft, len(api.requests)) == ("run the tests", 3)
        spent = user.app.session.ledger.by_model
    assert api.requests[2].usage["cache_read_input_tokens"] > 0
    assert sum(spend.usage.output_tokens for spend in spent.values()) == sum(
        r.usage["output_tokens"] for r in api.requests[1:]
    )
    async with using(config, log=latest_log(config)) as user:
        assert user.app.session.ledger.by_model == spent


async def test_clicks_place_the_cursor_take_a_completion_and_only_twice_approve(configure, api, space, quick_dialogs):
    api.scripts["t"] = [[tool("Bash", command="touch made")]]
    async with using(configure()) as user:
        await user.type("漢字 tail")
        await user.click("tail")
        await user.type("x")
        assert user.draft == "漢字 xtail"
        await user.press("ctrl+e", "ctrl+u", "/")
        await user.click("/rewind")
        assert user.draft == "/rewind "
        await user.press("ctrl+u", *"case-t", "enter")
        await user.sees("enter confirms")
        await user.click("Yes")
        await user.pilot.pause(0.5)
        assert not (space.project / "made").exists()
        await user.click("Yes", times=2)
        await user.waits_for((space.project / "made").exists)


async def test_text_that_comes_back_never_turns_into_a_command(configure, space, api):
    async with using(configure(), prompt="!touch made case-a") as user:
        await user.sees("Got it")
        await user.press("up")
        assert user.draft == " !touch made case-a"
        await user.press("ctrl+u")
        await user.paste("\n!touch made")
        await user.press("enter")
        await user.waits_for(lambda: len(api.requests) == 2)
        await user.waits_for_the_turn()
        await user.paste(f"!touch made\n{LOG}")
        await user.press("enter")
        await user.sees("121 lines in all")
        await user.waits_for_the_turn()
    async with using(config := configure(), log=latest_log(config)) as user:
        await user.press(*"/rewind", "enter", "enter", "enter")
        await user.sees(r"› +\[Pasted text #1 \+121 lines\]")
        await user.press(*"touch made", "f1", *"/config", "enter", *"statusline.command", "enter")
        assert user.draft == "/config statusLine.command="
        await user.press("ctrl+s")
        assert user.draft.endswith("touch made")
    assert not (space.project / "made").exists()


@pytest.mark.parametrize(("typed", "pause"), [("read @READ", 0), ("!cat READ", 0.5)])
async def test_a_tab_meant_to_complete_does_not_lead_enter_to_yes(configure, api, space, typed, pause):
    api.scripts["t"] = [[tool("Bash", command="touch made")]]
    async with using(configure(), prompt="case-t") as user:
        await user.sees("Run this command")
        await user.type(typed)
        await user.pilot.pause(pause)
        await user.press(*["tab"] * (1 if pause else 2), "enter")
        await user.sees("queued|declined")
    assert not (space.project / "made").exists()
