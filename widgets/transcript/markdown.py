"""Markdown as styled lines."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode as Node

from ...themes.foreign import link
from ..lines import GUTTER, WRAPPED, Line, Span, fill, indent, width_of, wrap
from .code import draw_code

WIDEST_PROSE = 120
NARROWEST_COLUMN = 6
INLINE_STYLES = {"strong": "bold", "em": "italic", "s": "strike", "link": "underline suggestion"}
BULLET = "inactive ~bullet"
ADDRESS = re.compile(r"""(https?://[^\s<>"'`()]*[\w/#=&%~+-])""")

# A message is parsed in pieces, so a link definition could not reach its uses; it stays visible as text.
_parser = MarkdownIt("js-default").disable("reference")


def draw_markdown(source: str, width: int) -> list[Line]:
    try:
        return _blocks(Node(_parser.parse(source)).children, width)
    except RecursionError:
        return wrap([(source, "")], width)


def _blocks(nodes: Sequence[Node], width: int, *, tight: bool = False) -> list[Line]:
    lines: list[Line] = []
    for node in nodes:
        if lines and not tight and not (node.level and node.type.endswith("_list")):
            lines.append([])
        lines += _block(node, max(width, 1))
    return lines


def _block(node: Node, width: int) -> list[Line]:
    match node.type:
        case "heading":
            return wrap(_inline(node, "bold claude" if node.tag in ("h1", "h2") else "bold"), width)
        case "fence" | "code_block":
            return draw_code(node.content.removesuffix("\n"), node.info, width)
        case "blockquote":
            bar = [("▎ ", "subtle")]
            return indent((fill(line, 0, "inactive") for line in _blocks(node.children, width - 2)), bar, bar)
        case "bullet_list" | "ordered_list":
            return _list(node, width)
        case "table":
            return _table(node, width)
        case "hr":
            return [[("─" * min(width, WIDEST_PROSE), "subtle")]]
        case _:
            return wrap(_inline(node, ""), min(width, WIDEST_PROSE))


def _inline(parent: Node, style: str) -> Iterator[Span]:
    for node in parent.children:
        if node.type in ("softbreak", "hardbreak"):
            yield "\n", style
        elif node.type == "code_inline":
            yield node.content, f"{style} codeInline"
        elif node.type == "text":
            for index, part in enumerate(ADDRESS.split(node.content)):
                yield part, f"{style} {INLINE_STYLES['link']} {link(part)}" if index % 2 else style
        elif node.markup == "__" and len(node.children) == 1 and node.children[0].content.isidentifier():
            yield f"__{node.children[0].content}__", style  # far more often Python's than emphasis
        else:
            target = str(node.attrs.get("href") or node.attrs.get("src") or "")
            inside = list(_inline(node, f"{style} {INLINE_STYLES.get(node.type, '')} {link(target)}"))
            yield from inside
            if (address := unquote(target)) and address != "".join(text for text, _ in inside):
                yield f" ({address})", f"{style} inactive"


def _list(node: Node, width: int) -> list[Line]:
    first = int(node.attrs.get("start", 1))
    tight = all(child.hidden for item in node.children for child in item.children if child.type == "paragraph")
    digits = len(str(first + len(node.children) - 1))
    lines: list[Line] = []
    for number, item in enumerate(node.children, first):
        marker = f"{number:>{digits}}. " if node.type == "ordered_list" else "• "
        if lines and not tight:
            lines.append([])
        head, *rest = _blocks(item.children, width - len(marker), tight=tight) or [[]]
        lines.append([(marker, BULLET), *head])
        # An inner item is copied with its indentation, and code without.
        lines += ([(" " * len(marker), "" if any(s == BULLET for _, s in row) else GUTTER), *row] for row in rest)
    return lines


def _table(node: Node, width: int) -> list[Line]:
    rows = [row.children for section in node.children for row in section.children]
    cells = [[list(_inline(cell, "" if index else "bold")) for cell in row] for index, row in enumerate(rows)]
    widths = [max(1, *map(width_of, column)) for column in zip(*cells, strict=True)]
    room, cap = width - 2 * (len(widths) - 1), min(max(widths), width)
    while cap >= NARROWEST_COLUMN and sum(min(size, cap) for size in widths) > room:
        cap -= 1
    widths, widest_heading = [min(size, cap) for size in widths], max(map(width_of, cells[0]))
    if sum(widths) > room or cap < min(NARROWEST_COLUMN, widest_heading):
        return _records(cells, width)
    lines: list[Line] = []
    for index, row in enumerate(cells):
        wrapped = [wrap(cell, size) for cell, size in zip(row, widths, strict=True)]
        for depth in range(max(map(len, wrapped))):
            line: Line = []
            for heading, cell, size in zip(rows[0], wrapped, widths, strict=True):
                part = [span for span in cell[depth] if span[1] != WRAPPED] if depth < len(cell) else []
                spare = size - width_of(part)
                before = {"text-align:right": spare, "text-align:center": spare // 2}.get(
                    str(heading.attrs.get("style")), 0
                )
                line += [(" " * before, ""), *part, (" " * (spare - before + 2), "")]
            lines.append(line[:-1])
        if index == 0:
            lines.append([("  ".join("─" * size for size in widths), "subtle")])
    return lines


def _records(cells: list[list[Line]], width: int) -> list[Line]:
    """A table too wide for the screen, as one "heading: value" line for each cell."""
    lines: list[Line] = []
    for row in cells[1:] or [[[] for _ in cells[0]]]:
        if lines:
            lines.append([])
        for heading, cell in zip(cells[0], row, strict=True):
            lines += wrap([*heading, (": ", "inactive"), *cell], width)
    return lines
