"""A notebook's cells and their outputs, as Read shows them to the model."""

from __future__ import annotations

import base64
from contextlib import suppress
from typing import Any, NamedTuple

from ..data import Json
from .base import ToolError
from .media import Picture, fit_image
from .notebooks import Notebook, joined, member
from .shell_output import plain
from .text import scrubbed

MAX_OUTPUT_CHARS = 6000
MAX_IMAGES_PER_CELL = 6


class ShownCell(NamedTuple):
    text: str
    pictures: list[Picture]
    output: Json


def show_cell(notebook: Notebook, index: int) -> ShownCell:
    cell = notebook.cells[index]
    cell_id, source = notebook.cell_id(index), joined(cell.get("source"))
    outputs = cell["outputs"] if isinstance(cell.get("outputs"), list) else []
    pictures: list[Picture] = []
    printed = plain("".join(_output_text(output, pictures) for output in outputs)).rstrip("\n")
    if len(printed) > MAX_OUTPUT_CHARS:
        half, left_out = MAX_OUTPUT_CHARS // 2, len(printed) - MAX_OUTPUT_CHARS
        printed = f"{printed[:half]}\n[{left_out:,} characters left out]\n{printed[-half:]}"
    text = f'<cell id="{cell_id}" type="{cell["cell_type"]}">\n{source}\n</cell>'
    output: Json = {"cell_id": cell_id, "cellType": cell["cell_type"], "source": source}
    if cell["cell_type"] == "code":
        output |= {"language": notebook.language, "execution_count": cell.get("execution_count")}
    if printed:
        text += f"\n<output>\n{printed}\n</output>"
        output["outputs"] = [{"text": printed}]
    return ShownCell(scrubbed(text), pictures, scrubbed(output))


def _output_text(output: Any, pictures: list[Picture]) -> str:
    """The words of one output. Its image, if it has one, is added to `pictures`."""
    if member(output, "output_type") == "stream":
        return joined(output.get("text"))
    if member(output, "output_type") == "error":
        traceback = output.get("traceback")
        lines = traceback if traceback and isinstance(traceback, list) else []
        return "\n".join([f"{output.get('ename')}: {output.get('evalue')}", *map(str, lines), ""])
    data = member(output, "data")
    if not isinstance(data, dict):
        return f"[output of unknown type {member(output, 'output_type')!r}, not shown]\n"
    if image := data.get("image/png") or data.get("image/jpeg"):
        if len(pictures) < MAX_IMAGES_PER_CELL:
            with suppress(ToolError, ValueError):
                pictures.append(fit_image("The output", base64.b64decode(joined(image))))
                return "[image, shown below]\n"
        return "[image, not shown]\n"
    text = joined(data.get("text/markdown") or data.get("text/plain") or data.get("text/html"))
    return (text or f"[{', '.join(data)}, not shown]") + "\n"
