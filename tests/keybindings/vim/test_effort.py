import pytest

from piton.keybindings.vim import State, feed, insert_text, sync
from tests.keybindings.vim.oracle import press

PROSE = "The quick brown fox, which jumps over the lazy dog, is here. "


def enter(text, line):
    state, effects = feed(insert_text(press(sync(press(State(), "\x1b"), text, 0), line[0]), line[1:]), "enter")
    return state, "".join(effect.text for effect in effects)


@pytest.mark.parametrize("form", ["/{}", ":%s/{}/x/g"])
@pytest.mark.parametrize(
    ("pattern", "piece", "times", "says"),
    [
        (".*a.*a.*b", "a", 5000, "could take too long"),
        (".*b", "a", 1_000_000, "could take too long"),
        (".*.*b", "a" * 300 + "\n", 1000, "could take too long"),
        (r"\s\+$", " ", 100_000, "could take too long"),
        (r"a\ze.*", "a", 100_000, "could take too long"),
        (r"[a\n]*b", "a\n", 100_000, "could take too long"),
        (r"\(.*\)\1b", "a", 5000, "could take too long"),
        (r"x\|\(.*.*\)\?b", "a", 5000, "could take too long"),
        (r"\(\w\|aa\)*b", "a", 100, "inside another"),
        (r"\(a\|.\)*b", "a", 100, "Pattern not found"),
        (r"a\?" * 40 + "b", "a", 40, "too many alternatives"),
        ("." * 1001, "a", 10, "1,000 characters at most"),
    ],
)
def test_a_pattern_that_could_run_for_long_ends_with_a_message(form, pattern, piece, times, says):
    state, message = enter(piece * times, form.format(pattern))
    assert says in message
    assert state.text == piece * times


@pytest.mark.parametrize(
    ("pattern", "piece", "times"),
    [
        (".*", PROSE, 16_000),
        ("^.*$", PROSE, 16_000),
        (r"\s\+$", PROSE, 16_000),
        (r"\(.*\), \(.*\)", PROSE, 50),
        ("fox.*dog.*here", PROSE, 50),
        ("fox.*dog", PROSE + "\n", 5000),
        (r"\(\s\|,\)\+", PROSE, 16_000),
    ],
)
def test_an_everyday_pattern_works_on_a_long_draft(pattern, piece, times):
    state, message = enter(piece * times, f":%s/{pattern}/#/")
    assert (message, state.text.count("#")) == ("", times if "\n" in piece else 1)


def test_only_the_lines_in_the_range_count():
    assert enter("ab\n" + "a" * 100_000, ":s/.*.*b/x/")[0].text == "x\n" + "a" * 100_000
