import re

import pytest

from piton.engine.report_data import Spent, TotalUsage
from piton.widgets.reports import total_blocks
from tests.drivers import using
from tests.rig.scripted_api import slow, text, tool


@pytest.fixture
def talking(configure, api):
    api.scripts |= {"a": [[text("First answer.")]], "b": [[text("Second answer.")]], "aside": [[text("The gist.")]]}
    return using(configure(), size=(100, 40), prompt="case-a")


async def test_the_transcript_stays_above_a_summary_which_unfolds(talking):
    async with talking as user:
        await user.sees("First answer")
        await user.send("/compact")
        await user.sees(r"(?s)First answer.*── Compacted from \d")
        await user.click("the summary")
        await user.sees("(?s)The gist.*<said>case-a")


async def test_rewind_summarises_from_a_prompt(talking, api):
    async with talking as user:
        await user.sees("First answer")
        await user.send("case-b")
        await user.sees("Second answer")
        await user.press(*"/rewind", "enter", "enter", *["down"] * 4)
        await user.sees("(?s)▸ Summarise from here.*No file changes")
        await user.press("enter")
        await user.sees("(?s)Second answer.*Compacted")
    assert ["case-a" in str(api.requests[-1].body), "case-b" in str(api.requests[-1].body)] == [False, True]


async def test_context_usage_and_recap(talking):
    async with talking as user:
        await user.sees("First answer")
        await user.send("/context")
        await user.sees(r"(?s)of 1.0M tokens.*System prompt.*Tools.*Free.*Kept back for compaction +33.0k")
        await user.press("escape", *"/usage", "enter")
        await user.sees(r"(?s)This session.*claude-opus.*\$0\.0.*0 cache misses.*Last 14 days.*All sessions")
        await user.press("escape", *"/recap", "enter")
        await user.sees("Recap: The gist.")


async def test_a_side_question_is_answered_during_a_turn_and_can_be_shown_again(talking, api):
    api.scripts["a"] = [[slow(text("word " * 2000), 5, 0.05)]]
    async with talking as user:
        await user.sees("word word")
        await user.send("/btw what is this?")
        await user.sees(r"(?s)Side question.*what is this\?.*The gist")
        await user.press("escape", *"/btw", "enter")
        await user.sees("The gist")
        assert user.app.session.busy


async def test_autocompact_is_saved_and_refuses_a_bad_size(talking, space):
    async with talking as user:
        await user.send("/autocompact 0.5m")
        await user.sees("compacted at\\s+467,000")
        await user.send("/autocompact 5")
        await user.sees("from 100k to 1m")
    assert "500000" in (space.home / ".piton/settings.json").read_text()


async def test_an_added_folder_is_open_to_the_agent_and_covered_by_rewind(configure, api, space):
    space.write(file := space.home / "lib/a.txt", "old\n")
    api.scripts["a"] = [[tool("Bash", command=f"cd {file.parent} && sed -i s/old/new/ a.txt")], [text("Edited.")]]
    async with using(configure(mode="acceptEdits")) as user:
        await user.app.session.take_first_snapshot()
        await user.press(*"/add-dir ~/lib", "enter", *"case-a", "enter")
        await user.sees("Edited")
        assert (file.read_text(), str(file.parent) in str(api.requests[0].body)) == ("new\n", True)
        await user.press(*"/rewind", "enter", "enter", "enter")
        await user.sees("Restored 1 file")
    assert file.read_text() == "old\n"


@pytest.mark.parametrize(
    ("width", "row"),
    [
        (56, r"opus-5-6 +12.3k +234.6k +1.2M +45.7M +97% +\$123.40"),
        (76, r"claude-opus-5-6 +12.3k +234.6k +1.2M +45.7M +97% +\$123.40"),
        (96, r"claude-opus-5-6 +12,345 +234,567 +1,234,567 +45,678,901 +97% +\$123.40"),
    ],
)
def test_usage_rounds_its_counts_rather_than_drop_a_column(width, row):
    usage = TotalUsage(by_day={}, by_model={"claude-opus-5-6": Spent(12_345, 234_567, 1_234_567, 45_678_901, 123.4)})
    assert re.fullmatch(row, "".join(part for part, _ in total_blocks(usage)[0].rows(width)[-1]))
