"""Styles that do not come from tokens: links, and the colours that a user's script prints."""

from __future__ import annotations

from collections.abc import Iterator
from urllib.parse import quote, unquote

from rich.style import Style

PREFIX = "raw:"
LINK_SCHEMES = ("http://", "https://", "file://", "mailto:")


def link(address: str) -> str:
    """The style word for a link. The address is escaped, as it goes into the terminal's own sequence."""
    if not address.lower().startswith(LINK_SCHEMES):
        return ""
    return PREFIX + quote(f"link {quote(address[:2000], safe='%/:?#[]@!$&()*+,;=~', errors='replace')}")


def link_in(style: str) -> str | None:
    return next((found for word in style.split() if word.startswith(PREFIX) and (found := parse(word).link)), None)


def parse(word: str) -> Style:
    return Style.parse(unquote(word.removeprefix(PREFIX)))


def coloured_lines(printed: str) -> Iterator[list[tuple[str, str]]]:
    """Colours and links are kept, and every other escape is dropped or shown as text."""
    from rich.ansi import AnsiDecoder

    for text in AnsiDecoder().decode(printed.replace("\r\n", "\n").replace("\a", "\x1b\\")):
        line, at = [], 0
        for start, end, style in text.spans:
            assert isinstance(style, Style)
            look = str(style.update_link(None)).partition("link ")[0] or "none"
            words = f"{PREFIX}{quote(look)} {link(style.link or '')}"
            line += [(text.plain[at:start], ""), (text.plain[start:end], words)]
            at = end
        yield [*line, (text.plain[at:], "")]
