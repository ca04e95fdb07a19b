"""Read: show the model a file, a page at a time, and record how much of it the model knows."""

from __future__ import annotations

import asyncio
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from pydantic import Field

from .. import environment
from ..data import Json, ToolView, counted, without_surrogates
from ..files import write_private
from ..history.diffs import LINE
from ..text_codec import decode
from .base import RunningTool, Seen, ToolContext, ToolError, ToolInput, ToolResult
from .disk import digest, load_existing, resolved
from .media import fit_image, is_image, media_block, open_pdf
from .notebook_view import ShownCell, show_cell
from .notebooks import Notebook, is_notebook
from .text import shown

PAGE_TOKENS = 25_000
LARGE_PAGE_TOKENS = 100_000
BYTES_PER_TOKEN = 3
TOKENS_PER_IMAGE = 1500


class ReadInput(ToolInput):
    file_path: str = Field(description="Absolute path")
    offset: int | None = Field(default=None, ge=0, description="First line, from 1")
    limit: int | None = Field(default=None, ge=1, description="Number of lines")
    pages: str | None = Field(default=None, description='PDF only: "3" or "1-5", up to 20 pages')
    allow_large: bool = Field(default=False, description="Return up to 100,000 tokens; only if you need it all")


class Reading(NamedTuple):
    result: ToolResult
    covered: range = range(1)
    """The lines, cells or pages that were shown in full, from 0."""
    total: int = 1


class Read(RunningTool[ReadInput]):
    name = "Read"
    kind = "read"
    description = (
        "Read a file; use this rather than cat, head or sed. Each line comes as its number, a tab and its text. "
        "A call returns up to about 25,000 tokens and says where to go on. Read a file whole unless it is long and "
        "you know which part you need, and read several files in parallel calls. "
        "Also shows images (PNG, JPEG, GIF, WebP), PDFs (give pages if there are more than 10) and Jupyter "
        "notebooks with their outputs (offset and limit then count cells)."
    )
    input_model = ReadInput

    def target(self, args: ReadInput, context: ToolContext) -> str:
        return str(context.path(args.file_path))

    async def run(self, args: ReadInput, context: ToolContext) -> ToolResult:
        path = context.path(args.file_path)

        def work() -> tuple[Path, str, Reading]:
            content = load_existing(path, context)
            return resolved(path), digest(content), _read(path, content, args, context)

        key, version, reading = await asyncio.to_thread(work)
        # Recorded on the loop: parallel reads of one file cannot race, and a cancelled read never counts.
        context.seen[key] = _now_seen(context.seen.get(key), version, reading)
        return reading.result


def _now_seen(before: Seen | None, version: str, reading: Reading) -> Seen:
    covered = [reading.covered]
    if before and before.digest == version:
        if before.whole:
            return before
        covered += before.covered
    reached = 0
    for part in sorted(covered, key=lambda part: part.start):
        if part.start <= reached:
            reached = max(reached, part.stop)
    return Seen(version, reached >= reading.total, tuple(covered))


def _read(path: Path, content: bytes, args: ReadInput, context: ToolContext) -> Reading:
    name = shown(path)
    if is_image(content):
        return _read_image(name, content)
    if content.startswith(b"%PDF-") or (path.suffix.lower() == ".pdf" and b"%PDF-" in content[:1024]):
        return _read_pdf(name, content, args.pages, context.scratch)
    tokens = environment.number(context.env, "CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS") or PAGE_TOKENS
    budget = max(tokens, LARGE_PAGE_TOKENS if args.allow_large else 0) * BYTES_PER_TOKEN
    notices: list[str] = []
    if is_notebook(path):
        try:
            notebook = Notebook.parse(path, content)
        except ToolError as error:
            notices.append(f"{error} It is shown as text; Write can replace it.")
        else:
            return _read_notebook(name, notebook, args, budget)
    return _read_text(name, content, args, budget, notices)


def _wanted(args: ReadInput, total: int) -> range:
    start = max((args.offset or 1) - 1, 0)
    return range(min(start, total), min(start + (args.limit or total), total))


def _position(unit: str, wanted: range, got: int, total: int) -> list[str]:
    """What the model must be told if it did not get the whole file."""
    if got == total:
        return [] if total else [f"The file is empty: it has no {unit}s."]
    if not wanted:
        return [f"offset is past the end: the file has {counted(total, unit)}."]
    last = wanted.start + got
    shown_part = f"{unit}s {wanted.start + 1}-{last} of {total}."
    if got < len(wanted):
        return [f"PARTIAL view: {shown_part} Go on with offset={last + 1}, or find what you need with Grep."]
    return [f"Showing {shown_part}"]


def _summary(unit: str, got: int, total: int) -> str:
    return "empty" if not total else counted(total, unit) if got == total else f"{got:,} of {counted(total, unit)}"


def _read_text(name: str, content: bytes, args: ReadInput, budget: int, notices: list[str]) -> Reading:
    text = decode(content)
    if text.is_binary:
        raise ToolError(f"{name} is a binary file. Inspect or convert it with a suitable program in Bash.")
    total = text.body.count("\n") + (text.body[-1:] not in ("", "\n"))
    wanted = _wanted(args, total)
    lines: list[str] = []
    cut = False
    room = budget
    for number, match in enumerate(islice(LINE.finditer(text.body), wanted.start, wanted.stop), wanted.start + 1):
        line = without_surrogates(match[0].removesuffix("\r\n").removesuffix("\n"))
        room -= len(f"{number}\t{line}\n".encode())
        if room < 0:
            if cut := not lines:
                lines.append(line.encode()[:budget].decode(errors="ignore"))
                notices.append(f"Line {number} is cut short: it has {len(line):,} characters. Grep -o can search it.")
            break
        lines.append(line)
    page = "\n".join(lines)
    if "\ufffd" in page and text.has_undecodable_bytes:
        notices.append("Bytes that are not valid text are shown as U+FFFD. Edit keeps them, but cannot match them.")
    notices += _position("line", wanted, len(lines), total)
    numbered = "\n".join(f"{number}\t{line}" for number, line in enumerate(lines, wanted.start + 1))
    file: Json = {
        "filePath": name,
        "content": page,
        "numLines": len(lines),
        "startLine": args.offset or 1,
        "totalLines": total,
    }
    if room < 0:
        file["truncatedByTokenCap"] = True
    message = "\n\n".join(filter(None, [numbered, *(f"[{notice}]" for notice in notices)]))
    result = ToolResult(message, {"type": "text", "file": file}, ToolView(_summary("line", len(lines), total)))
    return Reading(result, wanted[: len(lines) - cut], total)


def _read_notebook(name: str, notebook: Notebook, args: ReadInput, budget: int) -> Reading:
    total = len(notebook.cells)
    wanted = _wanted(args, total)
    cells: list[ShownCell] = []
    blocks: list[Json] = []
    room = budget
    for index in wanted:
        cell = show_cell(notebook, index)
        size = len(cell.text.encode())
        room -= size + len(cell.pictures) * TOKENS_PER_IMAGE * BYTES_PER_TOKEN
        if room < 0 and cells:
            break
        if size > budget:
            raise ToolError(
                f"Cell {index + 1} of {name} is too long to show. Skip it with offset={index + 2}, "
                "set allow_large, or take out what you need with Bash."
            )
        cells.append(cell)
        blocks += [_text_block(cell.text), *(picture.block() for picture in cell.pictures)]
    blocks += [_text_block(f"[{notice}]") for notice in _position("cell", wanted, len(cells), total)]
    output = {"type": "notebook", "file": {"filePath": name, "cells": [cell.output for cell in cells]}}
    has_pictures = any(cell.pictures for cell in cells)
    content = blocks if has_pictures else "\n".join(block["text"] for block in blocks)
    result = ToolResult(content, output, ToolView(_summary("cell", len(cells), total)))
    return Reading(result, wanted[: len(cells)], total)


def _read_image(name: str, content: bytes) -> Reading:
    picture = fit_image(name, content)
    (width, height), (shown_width, shown_height) = picture.original_size, picture.size
    blocks = [picture.block()]
    if picture.size != picture.original_size:
        blocks.append(_text_block(f"[Scaled from {width}x{height} to {shown_width}x{shown_height} pixels.]"))
    file = {
        "base64": blocks[0]["source"]["data"],
        "type": picture.media_type,
        "originalSize": len(content),
        "dimensions": {
            "originalWidth": width,
            "originalHeight": height,
            "displayWidth": shown_width,
            "displayHeight": shown_height,
        },
    }
    return Reading(ToolResult(blocks, {"type": "image", "file": file}, ToolView(f"image, {width}×{height}")))


def _read_pdf(name: str, content: bytes, pages: str | None, scratch: Path) -> Reading:
    total, rendered = open_pdf(name, content, pages)
    file: Json = {"filePath": name, "originalSize": len(content)}
    view = ToolView(_summary("page", len(rendered) or total, total))
    if not rendered:
        block = media_block("document", "application/pdf", content)
        return Reading(ToolResult([block], {"type": "pdf", "file": file | {"base64": block["source"]["data"]}}, view))
    folder = scratch / f"pdf-{digest(content)[:12]}-{min(rendered)}-{max(rendered)}"
    blocks: list[Json] = []
    for number, picture in rendered.items():
        write_private(folder / f"page-{number}.jpg", picture.content)
        blocks += [_text_block(f"Page {number} of {total}:"), picture.block()]
    output = {"type": "parts", "file": file | {"count": len(rendered), "outputDir": shown(folder)}}
    return Reading(ToolResult(blocks, output, view), range(min(rendered) - 1, max(rendered)), total)


def _text_block(text: str) -> Json:
    return {"type": "text", "text": text}
