import pytest
from hypothesis import given
from hypothesis import strategies as st

from piton.engine.config.frontmatter import Document


def header(lines):
    return Document(f"---\n{lines}\n---\n\nThe body.\n\n---\nMore.\n")


@pytest.mark.parametrize(
    ("written", "text"),
    [
        ("Set up: deps, env", "Set up: deps, env"),
        ("[file]", "[file]"),
        ("[a] [b] | --all", "[a] [b] | --all"),
        ('"Say: hi"', "Say: hi"),
        ('"a" or "b"', '"a" or "b"'),
        (">\n  two\n  lines", "two lines"),
        ("1.10", "1.10"),
        ("2026-13-45", "2026-13-45"),
        ("", ""),
    ],
)
def test_a_value_that_yaml_refuses_costs_neither_itself_nor_the_others(written, text):
    document = header(f"Hint: {written}\nhooks:\n  Stop:\n    - timeout: 5")
    assert (document.text("hint"), document.value("hooks")) == (text, {"Stop": [{"timeout": 5}]})
    assert document.body == "The body.\n\n---\nMore."


@pytest.mark.parametrize(
    "written",
    [
        ' ["**/*.{c,h}", "doc/*"]',
        " [**/*.{c,h}, doc/*]",
        " **/*.{c,h}, doc/*,",
        ' "**/*.{c,h}, doc/*"',
        '\n  - **/*.{c,h}\n\n  - "doc/*"',
        "\n- '**/*.{c,h}'\n- doc/* # why",
        "\n\t- **/*.{c,h}\n\t- doc/*",
    ],
)
def test_a_list_is_read_in_any_form(written):
    assert header(f"paths:{written}\nname: a").entries("paths") == ["**/*.{c,h}", "doc/*"]


def test_switches_take_the_usual_words():
    document = header('a: YES\nb: "true"\nc: 0\nd: perhaps')
    assert [document.switch(key) for key in "abcde"] == [True, True, False, False, False]


def test_a_rule_that_is_never_closed_is_no_header():
    assert Document("---\nname: a").body == "---\nname: a"


@given(st.text("ak:-[]{}\"'!&*#|>,1 \t\n", max_size=30))
def test_no_header_raises(written):
    document = header(f"k:{written}")
    assert (type(document.text("k")), type(document.entries("k")), type(document.switch("k"))) == (str, list, bool)
