import pytest

from piton.engine import events
from piton.engine.change_data import ABSENT, Change, Comparison, Preview
from piton.engine.data import ToolView
from piton.engine.history.diffs import file_diff
from piton.widgets import rewind
from piton.widgets.diff.unified import diff_rows, draw_rows
from piton.widgets.lines import STRETCH
from piton.widgets.prompt import buffer
from piton.widgets.prompt.field import Field
from piton.widgets.transcript.blocks import Detail
from piton.widgets.transcript.conversation import Conversation
from piton.widgets.transcript.selection import ROW_END, Selection
from piton.widgets.viewport import Drawn, Viewport
from tests.widgets.test_text import drawn, plain

LINE = "word " * 2500 + "x" * 6000


def view_of(*happenings, unfolded=True):
    conversation = Conversation(Drawn(lambda width: []), "", Detail(lambda: "", unfolded))
    for event in happenings:
        conversation.take(event)
    return Viewport(conversation.blocks)


def copied(viewport):
    return Selection((0, 0, 0), (len(viewport.blocks), 0, ROW_END)).text(viewport)


@pytest.mark.parametrize("marks", ["", "```\n"])
def test_a_long_line_of_an_answer_is_cut_the_same_however_it_streams_and_is_copied_whole(marks):
    source = f"Before\n\n{marks}{LINE}\n{marks}\nAfter"
    assert drawn(source, chunk=3001) == drawn(source)
    viewport = view_of(events.TextStreamed(source))
    assert max(len(block.source) for block in viewport.blocks) <= STRETCH
    assert copied(viewport) == f"Before\n\n{LINE}\n\nAfter"


def test_a_long_prompt_is_folded_and_unfolded_as_one():
    prompt = events.PromptAdded(text := LINE + "\n\nshort" * 1000)
    assert copied(view_of(prompt)) == text
    assert "2,001 lines in all" in plain(row for _, row in view_of(prompt, unfolded=False).show(80, 99))[-1]


def test_long_thinking_unfolds_whole():
    parts = [events.ThinkingStreamed(LINE[at : at + 700]) for at in range(0, len(LINE), 700)]
    assert copied(view_of(*parts)) == LINE
    assert len(view_of(*parts, unfolded=False).show(80, 99)) == 4


def test_a_long_fence_in_a_list_stays_code_in_line_with_its_item():
    rows = drawn("1. Do:\n   ```py\n" + "   pass\n" * 250 + "   ```\n\nAfter")
    assert plain(rows) == ["", "  1. Do:", *["      pass"] * 250, "", "  After"]
    assert all(any("codeKeyword" in style for _, style in row) for row in rows[2:-2])


def test_a_long_table_goes_on_under_its_heading():
    shown = plain(drawn("| n |\n|--|\n" + "| row |\n" * 300))
    assert (shown.count("  n"), shown.count("  row")) == (2, 300)


def test_a_long_diff_unfolds_in_its_place_with_its_note_last():
    diff = file_diff("a", None, "".join(f"line {n}\n" for n in range(130)), ["noted"])
    calls = [events.ToolCalled(name, name, {}) for name in ("Write", "Next")]
    viewport = view_of(*calls, events.ToolFinished("Write", "done", ToolView(diff=diff)))
    assert copied(viewport).split("\n") == [*(f"line {n}" for n in range(130)), "noted"]


def test_a_diff_says_how_much_of_a_long_line_is_left_out():
    diff = file_diff("a", None, LINE)
    assert plain(draw_rows(diff, list(diff_rows(diff)), 80))[-1].strip() == "… 8,500 more characters"


def test_every_row_of_a_long_line_in_a_draft_can_be_reached():
    field, rows = Field("x" * 2 * STRETCH + "\nend"), []
    while not rows or field.move_row(-1):
        rows[:0] = plain(field.draw(901, 1))
    assert "".join(rows) == field.buffer.text.replace("\n", "")


def test_a_long_draft_keeps_fewer_steps_to_undo(monkeypatch):
    monkeypatch.setattr(buffer, "UNDO_CHARACTERS", 35)
    draft = buffer.Buffer("0123456")
    for action in [lambda: draft.insert(" ")] * 5 + [draft.undo] * 5:
        action()
    assert draft.text == "0123456  "


def test_the_preview_of_a_rewind_counts_the_files_past_its_limit(monkeypatch):
    monkeypatch.setattr(rewind, "MOST_PREVIEWED_FILES", 2)
    files = [Comparison(Change(name, ABSENT, ABSENT), file_diff(name, "old\n", "new\n")) for name in "abcde"]
    shown = copied(Viewport(rewind.preview_blocks(Preview(files), files, (), "/")))
    assert shown.count("new") == 2
    assert "And 3 more files" in shown
