import random
from pathlib import Path

import pytest

from piton.keybindings.vim import (
    Copy,
    Edge,
    Message,
    State,
    feed,
    handles,
    insert_text,
    reference,
    selection,
    sync,
    with_clipboard,
)
from tests.effort import EFFORT
from tests.keybindings.vim.examples import EXAMPLES, marked
from tests.keybindings.vim.oracle import in_piton, press


def normal(text, cursor=0):
    return sync(press(State(), "\x1b"), text, cursor)


def effects_of(state, keys):
    return feed(press(state, keys[:-1]), keys[-1])[1]


def test_dw_on_a_lines_last_word_keeps_the_line_break():
    assert press(normal("one two\nthree", 4), "dw").text == "one \nthree"


def test_e_moves_on_from_a_word_end():
    assert [press(normal("aa bb cc"), "e" * times).cursor for times in (1, 2, 3)] == [1, 4, 7]


def test_dot_repeats_dd():
    assert press(normal("one\ntwo\nthree"), "dd.").text == "three"


@pytest.mark.parametrize(("before", "keys", "after"), EXAMPLES)
def test_an_example_ends_with_the_right_text_and_cursor(before, keys, after):
    assert marked(*in_piton(before.replace("‸", ""), before.index("‸"), keys)) == after


def test_dot_after_a_selection_to_the_line_end_also_reaches_the_line_end():
    assert press(normal("abcdef\nabcdefgh", 3), "v$r-j.").text == "abc---\nabc-----"


@pytest.mark.parametrize("keys", ["ZZ", "ZQ", "zz", "zo", "]s", "[(", "=ip", "gqap", "g??", "!!", "==", "d]]"])
def test_a_command_that_is_lacking_is_read_whole_and_does_nothing(keys):
    state = press(normal("(one two)\nthree", 5), keys)
    assert (state.text, state.cursor, state.mode, state.pending) == ("(one two)\nthree", 5, "normal", "")


def test_a_paste_chip_is_a_word_of_one_cell():
    chip, last = "\U0010f000", "\U0010fffd"
    state = normal(f"a{chip}{chip}{last}.b\n012345")
    assert [press(state, keys).cursor for keys in ("w", "2w", "3w", "4w", "2e", "$3b", "W")] == [1, 2, 3, 4, 2, 2, 7]
    assert press(state, "3lj").cursor == 10
    assert press(state, "ldiw").text == f"a{chip}{last}.b\n012345"
    assert press(state, "l*").cursor == 2


def test_a_key_leaves_the_old_state_as_it_was():
    state = press(normal("one two"), '"ayw')
    press(state, 'w"aywmadd')
    assert press(state, '"aP').text == "one one two"


@pytest.mark.parametrize(
    ("keys", "mode", "pending", "line"),
    [
        ("R", "replace", "", ""),
        ('"a2d', "normal", '"a2d', ""),
        ("i\x0f", "normal", "^O", ""),
        ("i\x12", "insert", "^R", ""),
        ("vi", "visual", "i", ""),
        ("V", "visual line", "", ""),
        ("\x16", "visual block", "", ""),
        (":s/a/bc\x08", "command", "", ":s/a/b"),
        ("V:", "command", "", ":'<,'>"),
        ("d/one two\x17", "command", "", "/one "),
    ],
)
def test_each_state_is_shown_and_escape_leaves_it_without_losing_text(keys, mode, pending, line):
    state = press(normal("one two"), keys)
    assert (state.mode, state.pending, state.command_line) == (mode, pending, line)
    for _ in range(2):
        state = feed(state, "escape")[0] if handles(state, "escape") else state
    assert (state.mode, state.pending, state.text) == ("normal", "", "one two")


@pytest.mark.parametrize(
    ("text", "keys", "wanted", "left_alone"),
    [
        ("a", "i", "x / é \n escape backspace delete ctrl+w ctrl+u ctrl+o ctrl+r", "enter tab left up ctrl+a ctrl+j"),
        ("a", "", "x Z / ? left ctrl+r ctrl+a ctrl+x ctrl+v", "enter escape tab up ctrl+c ctrl+o alt+p shift+tab"),
        ("a", "v", "escape up d", "enter ctrl+c"),
        ("a", "r", "enter escape tab x", "ctrl+c"),
        ("a", ":", "enter escape backspace / ctrl+u", "ctrl+c up"),
        ("", "i", "/ ? escape", "ctrl+o ctrl+r"),
        ("", "", "i p u", "/ ? ctrl+o ctrl+r ctrl+x"),
        ("", "ia\x1bu", "ctrl+r", "ctrl+x"),
    ],
)
def test_vim_takes_only_its_own_keys(text, keys, wanted, left_alone):
    state = press(normal(text), keys)
    assert [key for key in f"{wanted} {left_alone}".split(" ") if handles(state, key)] == wanted.split(" ")


@pytest.mark.parametrize(
    ("keys", "spans"), [("", []), ("vl", [(1, 3)]), ("Vj", [(0, 7)]), ("\x16jl", [(1, 3), (5, 7)])]
)
def test_the_selection_is_given_as_offsets(keys, spans):
    assert selection(press(normal("abc\ndef", 1), keys)) == spans


def test_the_clipboard_registers_copy_out_and_read_in():
    assert effects_of(normal("one two"), '"+yw') == (Copy("one "),)
    assert effects_of(normal("one two"), '"*dd') == (Copy("one two\n"),)
    assert effects_of(normal("one two"), "yw") == ()
    assert press(with_clipboard(normal("a"), "b\n"), '"*p').text == "a\nb"


@pytest.mark.parametrize(
    ("keys", "effects"), [("k", (Edge(-1),)), ("jj", (Edge(1),)), ("j", ()), ("2k", ()), ("dk", ()), ("vk", ())]
)
def test_only_a_plain_j_or_k_reports_the_edge(keys, effects):
    assert effects_of(normal("a\nb"), keys) == effects


@pytest.mark.parametrize(
    ("keys", "says"),
    [
        ("/x\r", "Pattern not found: x"),
        ("/\\(a\r", "Invalid pattern"),
        ("/\\(a*\\)*b\r", "inside another"),
        (":wq\r", "Not a command here: wq"),
        (":s/a/b/c\r", "Not supported after :s: c"),
        ("=j", "Not an operator here: ="),
        ("`z", "Mark not set"),
        ('"zp', "Nothing in register z"),
        ("yy999999999p", "more than 4,000,000 characters"),
        ("V999999999>", "more than 4,000,000 characters"),
        ("qq@qq@q", "Macro stopped"),
    ],
)
def test_an_error_is_named_and_changes_nothing(keys, says):
    (message,) = effects_of(normal("aaa"), keys)
    assert isinstance(message, Message) and says in message.text
    assert press(normal("aaa"), keys).text == "aaa"


def test_a_paste_is_part_of_the_insert_and_is_never_read_as_keys():
    state = press(insert_text(press(normal(""), "i<"), "a\x1bdd\x08"), ">\x1b")
    assert state.text == "<a\x1bdd\x08>"
    assert press(state, "0.").text == state.text * 2
    assert press(state, "u").text == ""


def test_a_paste_in_normal_mode_is_one_undo_step():
    state = insert_text(normal("ad", 1), "b\nc")
    assert (state.text, state.mode, press(state, "u").text) == ("ab\ncd", "normal", "ad")


def test_sync_keeps_the_mode_the_registers_and_undo():
    sent = sync(press(normal("one two"), "ywA!"), "", 0)
    assert (sent.text, sent.mode) == ("", "insert")
    assert press(sent, "\x1bp").text == "one "
    assert press(sent, "x\x1buu").text == "one two!"


def test_sync_ends_a_selection_and_keeps_the_cursor_on_a_character():
    state = sync(press(normal("one two"), "v$"), "ab", 2)
    assert (state.mode, state.cursor, selection(state)) == ("normal", 1, [])


@pytest.mark.parametrize("emoji", ["👩\u200d💻", "👍🏽", "🇳🇴", "e\u0301"])
def test_what_is_drawn_as_one_character_is_edited_as_one(emoji):
    assert press(normal(f"a{emoji}{emoji}b"), "lx").text == f"a{emoji}b"


def test_any_keys_leave_a_cursor_and_a_selection_inside_the_draft():
    draw = random.Random(1)
    keys = [*map(chr, range(32, 127)), *"é字\n\r\t\x01\x08\x0f\x12\x15\x16\x16\x17\x18\x7f", *"\x1b" * 8]
    keys += [
        ":s/",
        ":%s/",
        "\r",
        "\r",
        "/",
        "\\(",
        "\\)",
        "\\{",
        "\\v",
        "\\zs",
        "\\1",
        "'<",
        "qa",
        "@a",
        "@:",
        "gv",
        "²",
        "٣",
        "ß",
    ]
    for _ in range(75 * EFFORT):
        state = normal('One (two).\n\n\t"字" <b>e\u0301 7</b>\n', draw.randrange(20))
        for key in draw.choices(keys, k=60):
            state = press(state, key)
            if draw.random() < 0.02:  # a paste, or the history
                state = draw.choice([insert_text(state, "a\n字"), sync(state, state.text[:5], 0)])
            assert 0 <= state.cursor <= len(state.text)
            assert all(0 <= start <= end <= len(state.text) for start, end in selection(state))


def test_the_manual_lists_the_commands_in_the_tables():
    assert reference.markdown() in (Path(__file__).parents[3] / "docs/vim.md").read_text()
