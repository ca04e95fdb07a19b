import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.color import Color, ColorSystem

from piton.themes.colours import parse_colour
from piton.themes.palettes import BUILT_IN, built_in, from_file
from piton.themes.theme import Theme
from piton.themes.tokens import TOKENS

ROOT = Path(__file__).parents[2]
CODE = ["text", *(token for token in TOKENS if token.startswith("code") and token != "codeBackground")]
WORDS = [
    "text",
    "inactive",
    "claude",
    "suggestion",
    "success",
    "error",
    "warning",
    "autoAccept",
    "planMode",
    "fastMode",
    "bashBorder",
]
READ_ON = {
    "screenBackground": WORDS + CODE,
    "selectionBg": WORDS,
    "userMessageBackground": ["text", "claude"],
    "userMessageBackgroundHover": WORDS,
    "bashMessageBackgroundColor": ["text", "bashBorder"],
    "codeBackground": [*CODE, "inactive"],
    "diffAdded": [*CODE, "success"],
    "diffRemoved": [*CODE, "error"],
    "diffAddedWord": ["text"],
    "diffRemovedWord": ["text"],
}


def contrast(one, other, system):
    def luminance(colour):
        parts = (part / 255 for part in Color.parse(colour).downgrade(system).get_truecolor())
        red, green, blue = (p / 12.92 if p <= 0.04045 else ((p + 0.055) / 1.055) ** 2.4 for p in parts)
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue

    darker, lighter = sorted(map(luminance, (one, other)))
    return (lighter + 0.05) / (darker + 0.05)


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_built_in_theme_gives_every_token_a_colour(name):
    palette = built_in(name)
    assert (list(palette.written), palette.ignored, palette.refused) == (list(TOKENS), (), ())
    assert all(map(parse_colour, palette.written.values()))


@pytest.mark.parametrize(("system", "least"), [(ColorSystem.TRUECOLOR, 4.3), (ColorSystem.EIGHT_BIT, 3)])
@pytest.mark.parametrize("name", [name for name in BUILT_IN if "ansi" not in name])
def test_text_stands_out_from_every_background_that_it_is_drawn_on(name, system, least):
    colours = Theme(built_in(name)).colours
    ratios = {
        (fore, back): contrast(colours[fore], colours[back], system) for back in READ_ON for fore in READ_ON[back]
    }
    assert {pair: round(ratio, 1) for pair, ratio in ratios.items() if ratio < least} == {}


def test_no_colour_is_named_outside_the_themes():
    sources = [path for folder in ("app", "widgets") for path in (ROOT / folder).rglob("*.py")]
    assert len(sources) > 20
    assert [path for path in sources if re.search(r"#[0-9a-fA-F]{6}\b|rgb\(|rich\.style", path.read_text())] == []


def test_later_words_of_a_style_win():
    theme = Theme(built_in("light"))
    style = theme.style("error on diffRemoved bold success")
    assert (style.color.name, style.bgcolor.name) == (theme.colours["success"], theme.colours["diffRemoved"])


@pytest.mark.parametrize(
    ("written", "colour"),
    [
        ("#F0a", "#ff00aa"),
        (" RGB(1, 2, 255) ", "#0102ff"),
        ("ansi256(208)", "color(208)"),
        ("ansi:redBright", "color(9)"),
        ("ansi:gray", "color(8)"),
        *((bad, None) for bad in ("rgb(1,2,256)", "#12", "ansi:mauve", "red on blue", 7)),
    ],
)
def test_colours(written, colour):
    assert parse_colour(written) == colour


@given(
    st.from_regex(
        r"#[\dA-g]{2,7}|rgb\((\d{1,3} ?,){2}\d{1,3}\)|ansi256\(\d+\)|ansi:(red|gr.y)(Bright)?", fullmatch=True
    )
)
def test_whatever_is_taken_for_a_colour_can_be_drawn(written):
    assert (colour := parse_colour(written)) is None or Color.parse(colour).name == colour


def test_a_bad_or_unknown_token_costs_only_itself():
    overrides = {"DiffAdded": "#010203", "error": "reddish", "background": "#00ffff"}
    palette = from_file("mine", {"base": "Light", "overrides": overrides})
    assert palette.written == built_in("light").written | {"diffAdded": "#010203"}
    assert (palette.ignored, len(palette.refused)) == (("background",), 1)
