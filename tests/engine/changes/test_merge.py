import pytest
from hypothesis import given
from hypothesis import strategies as st

from piton.engine.changes.merge import merge_lines
from piton.engine.history.hunks import bytes_diff, without_hunks

FILES = st.lists(st.sampled_from([b"a\n", b"b\n", b"c\r\n", b"\xe9\n", b"\n", b"d"]), max_size=30).map(b"".join)


def lines(letters):
    return "".join(f"{letter}\n" for letter in letters).encode()


@pytest.mark.parametrize(
    ("ours", "theirs", "keeping", "restoring"),
    [
        ("Abcd", "aBcd", "ABcd", "ABcd"),
        ("aXbcd", "aBcd", "aXBcd", "aXBcd"),
        ("aBcd", "aBcD", "aBcD", "aBcD"),
        ("aXcd", "aYcD", "aXcD", "aYcD"),
        ("abXcd", "abYcd", "abXcd", "abYcd"),
        ("AbXcd", "ad", "AbXcd", "Ad"),
    ],
)
def test_only_overlapping_changes_conflict_and_the_rest_merges_either_way(ours, theirs, keeping, restoring):
    assert merge_lines(lines("abcd"), lines(ours), lines(theirs)) == (lines(keeping), lines(restoring))


def test_lines_are_never_run_together():
    assert merge_lines(b"a\n", b"a\nmine\n", b"a") == (b"a\nmine\n", b"a")


@given(FILES, FILES)
def test_a_change_on_one_side_is_taken_whole(base, other):
    assert merge_lines(base, other, base) == merge_lines(base, base, other) == (other, other)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_one_hunk_is_taken_back_to_the_byte(encoding, ending):
    def saved(first, last):
        return ending.join([first, *"abcdefghé", last]).encode(encoding)

    old, new = saved("1", "2"), saved("one", "two")
    first, last = bytes_diff("f", old, new).hunks
    assert [without_hunks(old, new, hunks) for hunks in ([first], [last], [first, last])] == [
        saved("1", "two"),
        saved("one", "2"),
        old,
    ]
