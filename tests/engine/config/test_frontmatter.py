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
        *((odd, odd) for odd in ("!!bool x", "!!int ''", r"&a [*a]", "0x" + "f" * 4000)),
        (r'"\U99999999"', r"\U99999999"),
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


def test_aliases_that_stand_for_something_vast_stay_text():
    lines = "".join(f"\n  - &a{n + 1} [*a{n}, *a{n}, *a{n}]" for n in range(30))
    assert header(f"k:\n  - &a0 x{lines}").value("k")[1] == "&a1 [*a0, *a0, *a0]"


TAGS = (f"!!{tag} " for tag in ("bool", "int", "float", "timestamp", "binary", "set", "omap", "python/name:os.sep"))
PIECES = [*"ak:-[]{}\"'!&*#|>,1 \t\n?=\\\0\x85", *TAGS, "&a ", "*a", "<<: ", "\n  - ", "\n  a: ", "0x", "2026-01-01"]


@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
def test_no_header_raises_or_costs_another_key(written):
    document = header(f"k:{written}\nlast: [1]")
    assert document.value("last") == [1] or "\n---" in written
    assert (type(document.text("k")), type(document.entries("k")), type(document.switch("k"))) == (str, list, bool)


def test_endless_nesting_stays_text():
    assert header(f"k: {'[' * 100_000}").value("k") == "[" * 100_000
