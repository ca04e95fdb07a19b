"""The built-in themes, and a user's theme file laid over one of them."""

from __future__ import annotations

import json
from collections.abc import Mapping
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from .colours import FORMS, parse_colour
from .tokens import TOKENS

BUILT_IN = (
    *("dark", "light", "dark-daltonized", "light-daltonized", "dark-ansi", "light-ansi"),
    *("granite", "spruce", "limestone"),
)


class Palette(NamedTuple):
    name: str
    written: Mapping[str, str]
    """Every token's colour, as a theme file writes it."""
    is_light: bool
    applied: int = 0
    ignored: tuple[str, ...] = ()
    """Tokens for things that Piton does not draw."""
    refused: tuple[str, ...] = ()


@cache
def built_in(slug: str) -> Palette:
    if slug in ("dark", "light"):
        return Palette(slug.title(), {name: getattr(token, slug) for name, token in TOKENS.items()}, slug == "light")
    return from_file(slug, json.loads(Path(__file__).with_name(f"{slug}.json").read_bytes()))


def from_file(slug: str, content: Mapping[str, Any]) -> Palette:
    fields = {key.lower(): value for key, value in content.items()}
    base, overrides, refused = str(fields.get("base") or "dark").strip().lower(), fields.get("overrides") or {}, []
    if base not in BUILT_IN:
        refused.append(f"there is no base {base}; the nearest is {get_close_matches(base, BUILT_IN, 1, 0)[0]}")
        base = "dark"
    if not isinstance(overrides, dict):
        refused.append("overrides must be an object")
        overrides = {}
    tokens, own, ignored = {token.lower(): token for token in TOKENS}, {}, []
    for token, colour in overrides.items():
        if token.lower() not in tokens:
            ignored.append(token)
        elif parse_colour(colour):
            own[tokens[token.lower()]] = colour
        else:
            refused.append(f"{token} is {colour!r}, which is not one of {FORMS}")
    under = built_in(base)
    name = str(fields.get("name") or slug)
    return Palette(name, {**under.written, **own}, under.is_light, len(own), tuple(ignored), tuple(refused))
