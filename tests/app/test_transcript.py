import json

import pytest

from piton.app.controllers.stage import Stage
from piton.engine.events import ReplyDiscarded
from tests.drivers import using
from tests.rig.scripted_api import text, thinking, tool

COMMAND = "curl --silent " + " ".join(f"--header 'X-{number}: 漢 value'" for number in range(9)) + " # END"
MAKEFILE = "all:\n\tcc  main.c\n\n\techo done"
PROSE = "First " + "word " * 40 + "last."
ANSWER = f"{PROSE}\n\n1. Run:\n   ```sh\n   {COMMAND}\n   ```\n\n```make\n{MAKEFILE}\n```\n\nSee https://example.com/a_b?c=1."


@pytest.fixture
def copied(monkeypatch):
    texts = []
    monkeypatch.setattr(Stage, "copy", lambda stage, text, what="": texts.append(text))
    return texts


@pytest.fixture
def answering(configure, api):
    api.scripts["a"] = [[text(ANSWER)]]
    return lambda **options: using(configure(**options), size=(80, 40), prompt="case-a")


async def turns(user, api, count):
    for number in range(count):
        api.scripts[f"t{number}"] = [[text("\n\n".join(f"Para {number}.{part} `of` it" for part in range(9)))]]
        await user.send(f"case-t{number}")
        await user.waits_for(lambda number=number: len(api.requests) > number)
        await user.waits_for_the_turn()


async def test_a_selection_is_the_original_text(answering, copied):
    async with answering() as user:
        await user.sees("example.com")
        for first, last in (("First", "last."), ("curl", "# END"), ("all:", "done")):
            await user.drag(first, last)
    assert copied == [PROSE, COMMAND, MAKEFILE]


async def test_clicks_select_a_word_or_a_line_and_keys_extend_copy_and_drop_it(answering, copied):
    async with answering(settings='{"copyOnSelect": false}') as user:
        await user.click("example", times=2)
        assert copied == []
        await user.press("escape", "shift+right", "ctrl+c")
        await user.click("X-8", times=3)
        await user.press("ctrl+shift+c", "x", "ctrl+shift+c")
    assert copied == ["https://example.com/a_b?c=1.", COMMAND]


async def test_a_folded_line_that_is_cut_short_is_copied_whole(configure, api, copied):
    api.scripts["a"] = [[tool("Bash", command="printf 'start\\t%0200d\\n' 7")]]
    async with using(configure(allowed_tools=("Bash",)), prompt="case-a") as user:
        await user.click("0…", times=3)
    assert copied[-1] == f"start\t{7:0200}"


async def test_ctrl_click_opens_an_address_and_never_a_file_itself(answering, space, api):
    space.write(opener := space.home / "bin/xdg-open", '#!/bin/sh\necho "$1" >> ~/opened')
    opener.chmod(0o755)
    space.write(space.project / "src/run.sh", "")
    api.scripts["b"] = [[text("In src/run.sh:3 and [the guide](https://example.com/g), not //host/share")]]
    opened = space.home / "opened"
    async with answering(env={"PATH": f"{opener.parent}:/usr/bin:/bin"}) as user:
        await user.send("case-b")
        for count, words in enumerate(("example.com/a", "run.sh", "guide"), 1):
            await user.sees("host/share")
            await user.click("host/share", ctrl=True)
            await user.click(words, ctrl=True)
            await user.waits_for(lambda count=count: opened.exists() and opened.read_text().count("\n") == count)
    assert opened.read_text().split() == [
        "https://example.com/a_b?c=1",
        f"{space.project}/src",
        "https://example.com/g",
    ]


async def test_copy_gives_the_reply_or_one_block_and_export_never_overwrites(answering, copied, space):
    async with answering() as user:
        await user.sees("example.com")
        await user.waits_for_the_turn()
        await user.press(*"/copy", "enter", "enter", *"/copy", "enter", "down", "enter")
        assert copied == [ANSWER, COMMAND]
        await user.press(*"/copy 1", "enter", "end", "w", *"/copy 2", "enter", *"/export out/a.txt", "enter")
        await user.sees("(?s)has 1 reply.*Wrote")
        await user.send("/export README.md")
        await user.sees("exists\\s+already")
    assert (space.project / "snippet.txt").read_text() == MAKEFILE + "\n"
    assert (space.project / "out/a.txt").read_text() == f"> case-a\n\n{ANSWER}\n"


async def test_transcript_mode_pages_and_searches(configure, api):
    async with using(configure()) as user:
        await turns(user, api, 4)
        await user.press(*"kept", "ctrl+o")
        await user.sees(r"\d\d:\d\d · claude-opus")
        await user.press("g", "}", "}")
        await user.sees(r"\A\n › case-t1")
        await user.press(*"/3.4 of")
        await user.sees("Para 3.4")
        await user.press("escape")
        await user.sees(r"\A\n › case-t1")
        await user.press(*"/.8 of it", "enter", "n", "n")
        await user.sees("Para 3.8")
        await user.press("n")
        await user.sees("(?s)Para 0.8.*Went on from the top")
        await user.press(*"/PARA", "enter", "n")
        await user.sees("No match")
        await user.press("q")
        await user.sees("› kept")


async def test_scrolling_away_pins_the_prompt_and_counts_what_is_new(configure, api):
    async with using(configure()) as user:
        await turns(user, api, 2)
        await user.press("pageup", "pageup")
        await user.sees(r"\A ↑ case-t0")
        user.app.session.submit("more")
        await user.click("for 2 new messages")
        await user.sees("(?s)› more.*ok")


async def test_without_auto_scroll_the_view_stays(configure, api):
    async with using(configure(settings='{"autoScrollEnabled": false}')) as user:
        await turns(user, api, 1)
        await user.sees("(?s)for commands.*ctrl.end for")
        assert "Para 0.8" not in user.screen()


@pytest.mark.parametrize(
    ("settings", "shown", "hidden"),
    [
        ({}, "more thinking", "Worked for"),
        ({"verbose": True}, "│ 101", "earlier lines"),
        ({"verbose": True, "viewMode": "default"}, "earlier lines", "│ 101"),
        ({"viewMode": "focus"}, r"› case-w\n\n ● Bash\n\n   Done", "Step"),
        ({"showThinkingSummaries": True}, "Step 7", "more thinking"),
        ({"showThinkingSummaries": False}, "… thinking", "Step"),
        ({"showTurnDuration": True}, r"Worked for \d+s", "Step 7"),
    ],
)
async def test_display_settings(configure, api, settings, shown, hidden):
    steps = "\n".join(f"Step {number}" for number in range(8))
    api.scripts["w"] = [[thinking(steps), tool("Bash", command="seq 101 112")], [text("Done.")]]
    config = configure(settings=json.dumps(settings), allowed_tools=("Bash",))
    async with using(config, size=(80, 50), prompt="case-w") as user:
        await user.sees("Done")
        await user.waits_for_the_turn()
        await user.sees(shown)
        assert hidden not in user.screen()


async def test_focus_is_a_switch(configure, api):
    async with using(configure(), size=(80, 60)) as user:
        await turns(user, api, 2)
        await user.send("/focus")
        await user.sees(r"\A\n › case-t1")
        await user.send("/focus")
        await user.sees("case-t0")


async def test_the_working_line_obeys_its_settings(configure, api):
    api.scripts["a"] = [{"blocks": [text("Working")], "cut_after": 3, "by": "hang"}]
    verbs, tips = {"mode": "replace", "verbs": ["Belaying"]}, {"tips": ["Check the knot"]}
    settings = {"spinnerVerbs": verbs, "spinnerTipsOverride": tips, "prefersReducedMotion": True}
    async with using(configure(settings=json.dumps(settings)), prompt="case-a") as user:
        await user.sees("● Belaying.*\n +Check the knot")


async def test_the_wheels_speed_is_the_users(configure, api):
    async with using(configure(env={"CLAUDE_CODE_SCROLL_SPEED": "0.5"})) as user:
        await turns(user, api, 1)
        column, row = user.place_of("Para 0.5")
        await user.mouse(*[("ScrollUp", (5, 5))] * 4)
        await user.waits_for(lambda: user.place_of("Para 0.5") == (column, row + 2))


async def test_a_selection_ends_with_the_reply_that_is_discarded(configure, api, copied):
    api.scripts["a"] = [{"blocks": [text("One\n\nTwo\n\nThree more")], "cut_after": 3, "by": "hang"}]
    async with using(configure(), prompt="case-a") as user:
        await user.sees("Three more")
        await user.drag("Three", "more")
        user.app.session.notify(ReplyDiscarded())
        await user.waits_for(lambda: "Three" not in user.screen())
        await user.press("shift+right", "ctrl+shift+c")
        assert (copied, user.app.crash) == (["Three more"], None)
