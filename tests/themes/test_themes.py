import re
from pathlib import Path

import pytest

from piton.themes.theme import load_theme
from piton.themes.tokens import TOKENS

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("name", ["dark", "light"])
def test_a_theme_gives_every_token_a_colour(name):
    assert list(load_theme(name).colours) == list(TOKENS)


def test_no_colour_is_named_outside_the_themes():
    sources = [path for folder in ("app", "widgets") for path in (ROOT / folder).rglob("*.py")]
    assert len(sources) > 20
    assert [
        path for path in sources if re.search(r"#[0-9a-fA-F]{6}\b|rgb\(|rich\.style|\.color\b", path.read_text())
    ] == []


def test_later_words_of_a_style_win():
    theme = load_theme("light-daltonized")
    style = theme.style("error on diffRemoved bold success")
    assert (style.color.name, style.bgcolor.name, style.bold) == (
        theme.colours["success"],
        theme.colours["diffRemoved"],
        True,
    )
