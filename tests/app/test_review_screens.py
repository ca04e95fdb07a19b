import asyncio
import os

import pytest

from piton.app.controllers import reviewing
from piton.app.controllers.browsing import Browsing
from piton.keybindings.keymap import Keymap
from tests.drivers import using
from tests.rig.scripted_api import text, tool

LINES = "".join(f"line {number}\n" for number in range(1, 61))
CHANGED = LINES.replace("line 15\n", "fifteen\n").replace("line 45\n", "forty-five\n")
WRITES = [tool("Read", file_path="a.txt"), tool("Write", file_path="a.txt", content=CHANGED)]


@pytest.fixture
def file(space, api):
    space.write(space.project / "a.txt", LINES)
    space.git("add", "-A")
    space.git("commit", "-qm", "Lines")
    api.scripts["a"] = [[*WRITES, tool("Bash", command="echo new > b.txt")], [text("First done.")]]
    api.scripts["b"] = [[tool("Bash", command="echo c > c.txt")], [text("Second done.")]]
    return space.project / "a.txt"


@pytest.fixture
def allowed(configure):
    return lambda **options: configure(allowed_tools=("Bash", "Edit"), **options)


async def works(user, *cases):
    for case in cases:
        await user.send(f"case-{case}")
        await user.sees("First done" if case == "a" else "Second done")
        await user.waits_for_the_turn()


async def test_esc_esc_enter_enter_rewinds_the_newest_prompt_into_the_draft_and_redo_returns(allowed, file):
    async with using(allowed()) as user:
        await works(user, "a", "b")
        await user.press("escape", "escape")
        await user.sees(r"(?s)case-a +2 files \+3 −2.*▸ .*case-b +1 file \+1.*D c.txt")
        await user.press("enter", "enter")
        await user.sees("Restored 1 file and the conversation")
        assert (user.draft, "Second done" in user.screen(), (file.parent / "c.txt").exists()) == (
            "case-b",
            False,
            False,
        )
        await user.press("ctrl+x", "r")
        await user.sees("(?s)Second done.*Brought back 1 file")
        await user.send("/redo")
        await user.sees("no rewind to take back")


async def test_a_step_and_chosen_files_can_be_restored(allowed, file):
    async with using(allowed()) as user:
        await works(user, "a", "b")
        await user.press(*"/rewind", "enter", "up", "right", "down", "down")
        await user.sees("to before Write a.txt")
        await user.press("enter", "end", "up", "up", "enter", "enter")
        await user.sees("No file is chosen")
        await user.press("space", "down", "down", "space", "enter")
        await user.sees(r"(?s)Second done.*Restored 2 files\.")
    assert (file.read_text(), sorted(path.name for path in file.parent.glob("*.txt"))) == (LINES, ["a.txt", "b.txt"])


async def test_a_conflict_is_shown_and_the_user_chooses(allowed, file):
    async with using(allowed()) as user:
        await works(user, "a")
        file.write_text(CHANGED.replace("fifteen", "mine"))
        await user.press(*"/undo", "enter")
        await user.sees("M a.txt +conflict")
        await user.press("enter", "enter")
        await user.sees(r"(?s)▸ Keep what is there now.*- mine.*\+ line 15")
        assert (file.parent / "b.txt").exists()
        await user.press("enter")
        await user.sees("Restored 2 files")
    assert file.read_text() == LINES.replace("line 15\n", "mine\n")


@pytest.mark.parametrize("why", ["moved from main to other", "Snapshots are turned off"])
async def test_the_menu_says_why_it_does_not_offer_the_code_first(allowed, file, space, why):
    async with using(allowed(settings='{"fileCheckpointingEnabled": false}' if "off" in why else None)) as user:
        await works(user, "a")
        if "moved" in why:
            space.git("switch", "-qc", "other")
        await user.press(*"/rewind", "enter", "enter")
        await user.sees(f"(?s)▸ Restore the conversation only.*{why}")
        await user.press("enter")
        await user.sees("Restored the conversation")
    assert file.read_text() == CHANGED


async def test_hunks_and_files_are_reverted_and_put_back(allowed, file):
    async with using(allowed()) as user:
        await works(user, "a")
        await user.press(*"/diff", "enter")
        await user.sees(r"▸ M a.txt +\+2 −2\n +A b.txt +\+1")
        await user.press("enter", "]", "x")
        await user.sees("Reverted a hunk of a.txt. u undoes")
        assert file.read_text() == LINES.replace("line 15\n", "fifteen\n")
        await user.press("]", "X")
        await user.waits_for(lambda: not (file.parent / "b.txt").exists())
        await user.press("u", "u")
        await user.waits_for(lambda: file.read_text() == CHANGED)
        await user.sees("(?s)▸ M a.txt.*Put back a.txt")
        await user.press("u")
        await user.sees("no revert to undo")
    assert (file.parent / "b.txt").read_text() == "new\n"


async def test_a_hunk_that_changed_under_the_cursor_takes_a_second_press(allowed, file, monkeypatch):
    monkeypatch.setattr(reviewing, "POLL_SECONDS", 0.05)
    monkeypatch.setattr(reviewing, "UNSEEN_SECONDS", 60)
    async with using(allowed()) as user:
        file.write_text(CHANGED)
        await user.press(*"/diff", "enter", "right")
        await user.sees("M a.txt")
        await user.press("enter")
        await user.sees("hunk 1/2")
        file.write_text(CHANGED.replace("fifteen", "XV"))
        await user.sees("XV")
        await user.press("x")
        await user.sees("has just changed")
        assert "XV" in file.read_text()
        await user.press("x")
        await user.sees("Reverted a hunk")
    assert file.read_text() == LINES.replace("line 45\n", "forty-five\n")


async def test_your_own_change_is_no_surprise_when_a_later_refresh_shows_it_first(allowed, file):
    async with using(allowed()) as user:
        await works(user, "a")
        browsing, reviewer = Browsing(user.app.session), user.app.session.reviewer
        await browsing.load(follows=False)
        await reviewer.revert(browsing.file, None)
        list_files = reviewer.files

        async def overtaken(source):
            reviewer.files = list_files
            await browsing.load(follows=False)
            return await list_files(source)

        reviewer.files = overtaken
        await browsing.load(follows=False, expected=True)
        assert (browsing.file.diff.path, browsing.changed_under_cursor) == (str(file.parent / "b.txt"), 0)


async def test_comments_go_to_the_agent_as_one_message(allowed, file, api):
    async with using(allowed()) as user:
        await works(user, "a")
        await user.press(*"/diff", "enter", "enter", "v", "j", "j", "c", *"use digits", "enter")
        await user.sees("┃ use digits")
        await user.press("]", "c", *"keep this", "enter", "escape", "escape")
        await user.sees("2 comments not sent")
        await user.press("ctrl+x", "d", "ctrl+s")
        await user.sees("address these review comments")
        sent = user.app.session.rewinder.targets()[-1].text
    assert "a.txt, lines 15-16:\n```diff\n-line 15\n+fifteen\n line 16\n```\nuse digits" in sent
    assert sent.endswith("a.txt, removed line 45:\n```diff\n-line 45\n```\nkeep this")


async def test_context_split_wrapping_search_and_mouse(allowed, file, api):
    api.scripts["b"][0] = [tool("Write", file_path="c.txt", content="start " + "wide " * 20 + "Needle\n")]
    async with using(allowed()) as user:
        await works(user, "a", "b")
        await user.press(*"/diff", "enter")
        await user.sees("M a.txt")
        await user.pilot.click(offset=(8, 2))
        await user.sees("(?s)hunk 1/2.*11 unchanged lines")
        await user.pilot.click(offset=(8, 2))
        await user.press("g")
        await user.sees(" 1   line 1\n")
        await user.press("s", "]")
        await user.sees(r"15 - line 15 +│ 15 \+ fifteen")
        await user.press("/", *"needle", "enter")
        await user.sees("(?s)A c.txt.*Needle")
        await user.press("w")
        await user.waits_for(lambda: "Needle" not in user.screen())
        await user.press("right", "right", "right")
        await user.sees("Needle")


async def test_a_reviewed_mark_lasts_until_the_file_changes(allowed, file):
    async with using(allowed()) as user:
        await works(user, "a")
        await user.press(*"/diff", "enter", "space", "down", "space", "right")
        await user.sees("(?s)✓ M a.txt.*✓ A b.txt.*against HEAD")
        file.write_text(CHANGED + "more\n")
        await user.sees("(?s)▸ M a.txt.*✓ A b.txt")


async def test_a_docked_review_follows_the_agent_while_the_prompt_has_the_keys(allowed, file):
    async with using(allowed(), (140, 30)) as user:
        await user.press(*"/diff", "enter", "d")
        await user.sees("│ No changes")
        await works(user, "a", "b")
        await user.sees(r"│ ▸ A c.txt")
        await user.pilot.click(offset=(100, 20))
        await user.press("right")
        await user.sees("against HEAD")
        await user.pilot.click(offset=(5, 20))
        await user.type("X")
        assert user.draft == "X"
        (file.parent / "by-hand").write_text("x\n")
        await user.sees("A by-hand")
        await user.pilot.resize_terminal(80, 24)
        await user.waits_for(lambda: "This session" not in user.screen() and "Second done" in user.screen())


async def test_a_question_waits_behind_the_review_and_takes_none_of_its_keys(configure, file, api, quick_dialogs):
    os.mkfifo(gate := file.parent.parent / "gate")
    api.scripts["a"] = [[tool("Bash", command="cat ../gate"), tool("Bash", command="touch made")]]
    async with using(configure(allowed_tools=("Bash(cat *)",))) as user:
        await user.press(*"case-a", "enter", *"/diff", "enter")
        await asyncio.to_thread(gate.write_text, "go")
        await user.sees("waiting for your approval")
        await user.press("enter", "escape", "enter")
        await user.sees("(?s)Run this command.*enter confirms")
    assert not (file.parent / "made").exists()


async def test_some_hunks_of_a_proposal_are_accepted_and_others_refused(configure, file, api, quick_dialogs):
    api.scripts["a"] = [WRITES, [text("First done.")]]
    async with using(configure()) as user:
        await user.send("case-a")
        await user.sees("enter confirms")
        await user.press("ctrl+r", "x", "enter")
        await user.sees("Yes, 1 of 2 hunks")
        await user.press("enter")
        await user.sees("(?s)forty-five.*changed by you.*First done")
    assert file.read_text() == LINES.replace("line 45\n", "forty-five\n")


async def test_with_their_actions_unbound_the_pages_take_no_key(allowed, file):
    keymap = Keymap.default()
    keys = {chord[0] for bindings in keymap.contexts.values() for chord in bindings if len(chord) == 1}
    async with using(allowed(), keymap=keymap) as user:
        await works(user, "a")
        for opening, shown in (
            ([*"/diff", "enter", "enter"], "hunk 1/2"),
            (["ctrl+c", *"/rewind", "enter"], r"(?s)2 files.*2 files.*M a"),
        ):
            await user.press(*opening)
            await user.sees(shown)
            bound, keymap.contexts = keymap.contexts, {}
            before = user.screen().splitlines()[:-2]
            await user.press(*sorted(keys))
            await user.pilot.pause(0.1)
            assert (user.screen().splitlines()[:-2], file.read_text()) == (before, CHANGED)
            keymap.contexts = bound


async def test_the_cursor_and_comments_stay_on_their_lines_when_the_file_changes(allowed, file):
    async with using(allowed()) as user:
        await works(user, "a")
        await user.press(*"/diff", "enter", "right", "enter", "]", "j", "c", *"half", "ctrl+c", "c", *" done", "enter")
        await user.sees("┃ half done")
        file.write_text("above\n" * 40 + CHANGED)
        await user.sees(r"(?s)hunk 3/3.*▸ +85 \+ forty-five\n.*┃ half done")
        await user.press("ctrl+s")
        await user.sees("a.txt, line 85:")


async def test_a_double_click_in_the_rewind_menu_restores_nothing(allowed, file):
    async with using(allowed()) as user:
        await works(user, "a")
        await user.press("escape", "escape")
        await user.sees("M a.txt")
        await user.pilot.click(offset=(10, 2), times=2)
        await user.sees("▸ Restore code and conversation")
        await user.pilot.pause(0.2)
        assert file.read_text() == CHANGED


async def test_long_paths_keep_their_names_and_all_of_a_tall_line_can_be_reached(allowed, file, api):
    words = " ".join(f"w{number}" for number in range(900))
    api.scripts["b"][0] = [tool("Write", file_path="folder/" * 15 + "Alpha.java", content=f"{words}\nlast\n")]
    async with using(allowed()) as user:
        await works(user, "b")
        await user.press(*"/diff", "enter")
        await user.sees(r"A ….*/Alpha.java +\+2")
        await user.press("enter", *"jjjj")
        await user.sees("w450 ")
        await user.press("/", *"w880", "enter")
        await user.sees("w880 w881|w879 w880")
