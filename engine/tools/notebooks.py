"""Jupyter notebooks (format 4): parsing one, and replacing a cell without rewriting the rest of the file."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..data import Json
from ..text_codec import Text, decode
from .base import ToolError
from .text import shown

_PUNCTUATION = re.compile(r"[\s:,]*")
_FIRST_INDENT = re.compile(r"\s*\{(\r?\n)+([ \t]*)")
_ESCAPED_NON_ASCII = re.compile(r"(?<!\\)\\u(?!00[0-7])[0-9a-fA-F]{4}")


def is_notebook(path: Path) -> bool:
    return path.suffix.lower() == ".ipynb"


def joined(value: Any) -> str:
    """Notebooks store text as a string or as a list of lines."""
    return "".join(map(str, value)) if isinstance(value, list) else "" if value is None else str(value)


def member(value: Any, *keys: str) -> Any:
    """A nested value, or None wherever the file has something else than an object."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


@dataclass(frozen=True)
class Notebook:
    text: Text
    document: Json

    @classmethod
    def parse(cls, path: Path, content: bytes) -> Notebook:
        text = decode(content)
        try:
            document = json.loads(text.body)
        except (ValueError, RecursionError) as error:
            raise ToolError(f"{shown(path)} is not a valid notebook, as its JSON is broken: {error}.") from None
        cells = member(document, "cells")
        if not isinstance(cells, list) or not all(isinstance(member(cell, "cell_type"), str) for cell in cells):
            raise ToolError(f'{shown(path)} is not a valid notebook: it needs "cells", each with a "cell_type".')
        return cls(text, document)

    @property
    def cells(self) -> list[Json]:
        return self.document["cells"]

    @property
    def language(self) -> str:
        metadata = self.document.get("metadata")
        return str(member(metadata, "language_info", "name") or member(metadata, "kernelspec", "language") or "python")

    @property
    def has_cell_ids(self) -> bool:
        """They came with format 4.5, and a notebook of an earlier one is invalid with them."""
        minor = self.document.get("nbformat_minor")
        return isinstance(minor, int) and minor >= 5

    def cell_id(self, index: int) -> str:
        return str(self.cells[index].get("id") or f"cell-{index}")

    def spliced(self, start: int, end: int, cell: Json | None) -> str:
        """The file's text with `cell`, if any, in place of `cells[start:end]`, laid out like its neighbours."""
        body = self.text.body
        layout = _FIRST_INDENT.match(body)
        newline, indent = layout.groups() if layout else ("", "")
        margin = newline + indent * 2
        opening, spans, closing = _locate_cells(body)
        cells = [body[first:last] for first, last in spans]
        cells[start:end] = [] if cell is None else [self._dump(cell, indent if layout else None).replace("\n", margin)]
        if not cells:
            return body[:opening] + body[closing:]
        if not spans:
            return body[:opening] + margin + cells[0] + newline + indent + body[closing:]
        separator = body[spans[0][1] : spans[1][0]] if len(spans) > 1 else "," + margin
        return body[: spans[0][0]] + separator.join(cells) + body[spans[-1][1] :]

    def _dump(self, cell: Json, indent: str | None) -> str:
        body = self.text.body
        escapes = body.isascii() and _ESCAPED_NON_ASCII.search(body) is not None
        separators = None if '"cells": ' in body or indent is not None else (",", ":")
        dumped = json.dumps(cell, indent=indent, separators=separators, ensure_ascii=escapes)
        # Half a surrogate pair, as in cut-off output, came from an escape and can only be saved as one.
        return dumped.encode("utf-8", "backslashreplace").decode()


def _locate_cells(body: str) -> tuple[int, list[tuple[int, int]], int]:
    """In valid JSON: where the inside of the list of cells starts, the span of each cell, and where it ends."""
    read = json.JSONDecoder().raw_decode

    def skip(at: int) -> int:
        punctuation = _PUNCTUATION.match(body, at)
        return punctuation.end() if punctuation else at

    opening = 0
    at = skip(body.index("{") + 1)
    while body[at] != "}":
        key, at = read(body, at)
        if key == "cells":
            opening = skip(at) + 1
        at = skip(read(body, skip(at))[1])
    spans: list[tuple[int, int]] = []
    at = skip(opening)
    while body[at] != "]":
        spans.append((at, read(body, at)[1]))
        at = skip(spans[-1][1])
    return opening, spans, at
