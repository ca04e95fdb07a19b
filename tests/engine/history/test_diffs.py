import random
import re
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from piton.engine.data import FileDiff, Hunk
from piton.engine.history import diffs
from piton.engine.history.diffs import diff_hunks, file_diff
from tests.effort import EFFORT


def text(lines):
    return "".join(f"{line}\n" for line in lines)


def patched(old, hunks):
    """Apply hunks, checking their numbers on the way."""
    new, at = [], 0
    for hunk in hunks:
        start = hunk.old_start - bool(hunk.old_lines)
        assert start >= at
        new += old[at:start]
        at = start + hunk.old_lines
        assert [line[1:] for line in hunk.lines if line[0] != "+"] == old[start:at]
        assert len(new) == hunk.new_start - bool(hunk.new_lines)
        added = [line[1:] for line in hunk.lines if line[0] != "-"]
        assert len(added) == hunk.new_lines
        new += added
    return new + old[at:]


LINES = st.lists(st.sampled_from(["", "a", "b", "}", "-c", "d\x0c"]), max_size=60)


@settings(max_examples=150 * EFFORT)
@given(LINES, LINES, st.integers(0, 3), st.sampled_from([16, diffs.WINDOW_LINES]))
def test_hunks_turn_the_old_text_into_the_new_with_removals_first(old, new, context, window):
    with patch.object(diffs, "WINDOW_LINES", window):
        hunks = diff_hunks(text(old), text(new), context)
    assert patched(old, hunks) == new
    for hunk in hunks:
        signs = "".join(line[0] for line in hunk.lines)
        assert re.fullmatch(r"( *(-+\+*|\++)(?![-+]))+ *", signs)


def test_near_changes_share_a_hunk_and_far_ones_do_not():
    old = [str(number) for number in range(1, 31)]
    new = ["x" if line in ("5", "12", "20") else line for line in old]
    assert [hunk[:4] for hunk in diff_hunks(text(old), text(new))] == [(2, 14, 2, 14), (17, 7, 17, 7)]


def test_new_and_emptied_files_are_numbered_as_in_a_unified_diff():
    assert file_diff("a", None, "x\n") == FileDiff("a", (Hunk(0, 0, 1, 1, ("+x",)),), created=True)
    assert diff_hunks("x\n", "") == (Hunk(1, 1, 0, 0, ("-x",)),)


def test_an_added_function_stays_in_one_piece():
    def source(version, names):
        return text([version, *(line for name in names for line in (f"{name}() {{", "  go", "}", "")), version])

    hunks = diff_hunks(source("v1", "ab"), source("v2", "axb"), context=0)
    assert [hunk.lines for hunk in hunks][1:-1] == [("+x() {", "+  go", "+}", "+")]


@pytest.mark.parametrize("kinds", [3, 10**9])
def test_a_long_text_with_scattered_changes_gets_a_short_diff(kinds):
    generator = random.Random(1)
    old = [str(generator.randrange(kinds)) for _ in range(60_000)]
    new = [line for number, line in enumerate(old) if number % 500]
    new[30_000:30_000] = [f"added {number}" for number in range(20_000)]
    diff = file_diff("a", text(old), text(new))
    assert patched(old, diff.hunks) == new
    assert (diff.count("-"), diff.count("+")) == (120, 20_000)


@pytest.mark.parametrize(
    ("old", "new", "note"),
    [
        ("a\r\n", "a\n", "line endings change from CRLF to LF"),
        ("a\n", "a", "final newline removed"),
        ("a", "a\n", "final newline added"),
        ("a\r\nb\n", "a\nb\r\n", "only line endings change"),
        ("a\n", "a\n", "no change"),
        (None, "", "empty file"),
    ],
)
def test_what_lines_cannot_show_is_in_the_note(old, new, note):
    diff = file_diff("a", old, new)
    assert (diff.hunks, diff.note) == ((), note)


def test_undecodable_bytes_are_compared_but_not_passed_on():
    assert diff_hunks("\udce9\n", "\udce8\n")[0].lines == ("-\ufffd", "+\ufffd")
