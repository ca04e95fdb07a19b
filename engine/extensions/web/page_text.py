"""From a download to text that a model can read."""

from __future__ import annotations

from contextlib import suppress
from urllib.parse import urljoin

from .download import Download

TEXT_TYPES = ("text/", "json", "xml", "javascript", "yaml", "toml")
UNSEEN = ("script", "style", "template", "svg", "iframe")


def text_in(download: Download, url: str) -> str | None:
    """None for what is not text. This blocks."""
    response, body = download
    kind = media_type(download)
    if "html" in kind:
        return _markdown(body, response.charset_encoding, url)
    if kind.startswith(TEXT_TYPES) or kind.endswith(TEXT_TYPES) or (b"\0" not in body and kind != "application/pdf"):
        return body.decode(response.encoding or "utf-8", errors="replace").removeprefix("\ufeff")
    return None


def media_type(download: Download) -> str:
    return download.response.headers.get("content-type", "").partition(";")[0].strip().lower()


def _markdown(html: bytes, charset: str | None, url: str) -> str:
    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    soup = BeautifulSoup(html, "html.parser", from_encoding=charset)
    for tag in soup.find_all(UNSEEN):
        tag.clear()
    for name, attribute in (("a", "href"), ("img", "src")):
        for tag in soup.find_all(name):
            target = str(tag.attrs.pop(attribute, ""))
            if target and not target.startswith("data:"):
                with suppress(ValueError):
                    tag[attribute] = urljoin(url, target)
    converter = MarkdownConverter(heading_style="atx", bullets="-", escape_underscores=False, escape_asterisks=False)
    try:
        return converter.convert_soup(soup).strip()
    except RecursionError:  # tags that are never closed nest without end
        return soup.get_text("\n", strip=True)
