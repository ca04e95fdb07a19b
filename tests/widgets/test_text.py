import pytest
from hypothesis import given
from hypothesis import strategies as st

from piton.engine.history.diffs import file_diff
from piton.themes.palettes import built_in
from piton.themes.theme import Theme
from piton.widgets.diff.unified import diff_rows, draw_rows
from piton.widgets.lines import fit, width_of, wrap
from piton.widgets.prompt.buffer import Buffer
from piton.widgets.prompt.field import Field
from piton.widgets.safe_text import visible
from piton.widgets.syntax import highlight
from piton.widgets.transcript.answer import Answer
from piton.widgets.viewport import Drawn, Viewport

TEXT = st.text(alphabet="ab  漢e\u0301🙂\x1b\x9b\u202e[]", max_size=60)
MARKDOWN = st.lists(
    st.sampled_from(
        [
            "# H",
            "a **b** `c`",
            "",
            "- x",
            "  - y",
            "1. z",
            "```py",
            "```",
            "> q",
            "| a | b |",
            "|--|-:|",
            "---",
            "    i",
        ]
    ),
    max_size=14,
).map("\n".join)


def plain(rows):
    return ["".join(text for text, _ in row).rstrip() for row in rows]


def drawn(source, width=40, chunk=10**9):
    blocks = []
    answer = Answer(blocks.append)
    for at in range(0, len(source), chunk):
        answer.feed(source[at : at + chunk])
        for block in blocks:
            block.rows(width)
    return [row for block in blocks for row in block.rows(width)]


@given(TEXT, st.integers(2, 12), st.booleans())
def test_wrapping_fits_and_loses_nothing(text, width, words):
    rows = wrap([(text[:7], "bold"), (text[7:], "")], width, words=words)
    assert "".join(part for row in rows for part, _ in row) == visible(text)
    assert max(map(width_of, rows)) <= width
    assert width_of(fit([(text, "")], width)) <= width


def test_controls_and_reordering_marks_are_shown_as_text():
    assert visible("\x1b[2J\x07\x9b\u202e\r") == "␛[2J␇\ufffd\ufffd␍"


@given(MARKDOWN, st.integers(1, 9))
def test_an_answer_looks_the_same_however_it_was_streamed(source, chunk):
    rows = drawn(source, chunk=chunk)
    assert rows == drawn(source)
    assert all(Theme(built_in("dark")).style(style) for row in rows for _, style in row)


def test_markdown():
    source = "# Title\nSee [docs](http://a.b) and <b>[red]x[/]</b>\n\n"
    source += "1. one\n\n1. two\n   - deep\n\n| n | name |\n|--:|--|\n| 100 | x |"
    assert plain(drawn(source, 50)) == [
        *("", "  Title", "", "  See docs (http://a.b) and <b>[red]x[/]</b>"),
        *("", "  1. one", "", "  2. two", "     • deep"),
        *("", "    n  name", "  ───  ────", "  100  x"),
    ]


def test_python_names_and_addresses_are_shown_as_written():
    assert plain(drawn("__init__.py [a](http://b/é)"))[1] == "  __init__.py a (http://b/é)"


def test_a_table_too_wide_for_the_screen_keeps_every_cell():
    cells = [f"value{n}" for n in range(9)]
    shown = "".join(plain(drawn(f"{'|h' * 9}|\n{'|-' * 9}|\n|{'|'.join(cells)}|", 30)))
    assert all(cell in shown for cell in cells)


def test_only_the_tail_of_a_long_fence_is_laid_out_again():
    blocks = []
    answer = Answer(blocks.append)
    answer.feed("```python\n" + "x = 1\n" * 1010)
    before = [block.rows(40) for block in blocks]
    answer.feed("y = 2\n")
    changed = [block for block, rows in zip(blocks, before, strict=True) if block.rows(40) is not rows]
    assert changed == blocks[-1:]
    assert len(changed[0].rows(40)) <= 100


@pytest.mark.parametrize("language", ["python", "PY", "src/a.py"])
def test_code_is_highlighted_by_name_or_path(language):
    assert ("def", "codeKeyword") in highlight("def f(): pass", language)[0]


def test_a_diff_numbers_each_side_and_marks_the_changed_word():
    diff = file_diff("a.txt", "one\ntwo red apples\n", "zero\none\ntwo ripe apples\n")
    rows = draw_rows(diff, list(diff_rows(diff)), 30)
    assert plain(rows) == [" 1 + zero", " 2   one", " 2 - two red apples", " 3 + two ripe apples"]
    assert [text for row in rows for text, style in row if style.endswith("Word")] == ["red", "ripe"]


@pytest.mark.parametrize(
    ("old", "new", "marked"),
    [
        ("call(a, middle, b)", "call(x, middle, y)", ["a", "b", "x", "y"]),
        ("total = price + tax", "check(cart)\ntotal = price * tax", ["+", "*"]),
        ("\treturn x", "    return x", ["    ", "    "]),
        ("one thing", "quite other words", []),
    ],
)
def test_only_the_words_that_changed_are_marked(old, new, marked):
    diff = file_diff("a.txt", old, new)
    assert [
        text for row in draw_rows(diff, list(diff_rows(diff)), 60) for text, style in row if style.endswith("Word")
    ] == marked


def test_a_viewport_lays_out_only_what_it_shows_and_follows_until_scrolled_away():
    laid_out = []

    def block(number):
        return Drawn(lambda width: laid_out.append(number) or [[(str(number), "")]])

    viewport = Viewport([block(number) for number in range(10_000)], follows=True)

    def shown():
        return plain(row for _, row in viewport.show(10, 2))

    assert (shown(), sorted(laid_out)) == (["9998", "9999"], [9998, 9999])
    viewport.scroll(-1)
    viewport.blocks.append(block(10_000))
    assert shown() == ["9997", "9998"]
    viewport.scroll(5)
    viewport.blocks.append(block(10_001))
    assert shown() == ["10000", "10001"]


@pytest.mark.parametrize("character", ["e\u0301", "漢", "👩\u200d💻", "\n", "\t"])
def test_a_character_is_moved_over_and_deleted_whole(character):
    buffer = Buffer(f"a{character}")
    buffer.move(1)
    buffer.move(buffer.right())
    buffer.delete(buffer.left())
    assert buffer.text == "a"


def test_cuts_in_a_row_are_yanked_together_and_undo_goes_by_words():
    buffer = Buffer()
    for character in "see src/a_b.py":
        buffer.insert(character)
    buffer.cut(buffer.word_left())
    assert buffer.text == "see src/a_b."
    buffer.cut(buffer.space_left())
    assert buffer.text == "see "
    buffer.yank()
    assert buffer.text == "see src/a_b.py"
    for _ in range(4):
        buffer.undo()
    assert buffer.text == "see src/a_b"


@given(st.text(alphabet="ab 漢\n", max_size=50), st.integers(0, 50), st.integers(3, 9))
def test_a_field_always_shows_its_cursor_and_rows_can_be_walked(text, cursor, width):
    field = Field(text)
    field.buffer.move(min(cursor, len(text)))
    for _ in range(len(text) + 1):
        rows = field.draw(width, 3)
        assert sum("reverse" in style and bool(part) for row in rows for part, style in row) == 1
        assert len(rows) <= 3
        assert max(map(width_of, rows)) <= width
        if not field.move_row(-1):
            break
    assert "\n" not in text[: field.buffer.cursor]
    assert field.cursor_cell[1] == 0
