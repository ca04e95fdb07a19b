"""NotebookEdit: replace, insert or delete one cell of a Jupyter notebook."""

from __future__ import annotations

import re
from typing import Literal
from uuid import uuid4

from pydantic import Field

from ..data import FileDiff, Json, ToolView, without_surrogates
from ..history.diffs import diff_hunks
from .base import Proposal, ToolContext, ToolError, ToolInput, ToolResult, WritingTool
from .disk import digest, load_existing, resolved, unread
from .notebooks import Notebook, is_notebook, joined
from .text import clipped, echoed, require_writable_text, scrubbed, shown

MAX_LISTED_ID_CHARS = 500
_DONE = {"replace": "replaced", "insert": "inserted", "delete": "deleted"}


class NotebookEditInput(ToolInput):
    notebook_path: str = Field(description="Absolute path")
    new_source: str = Field(description="The cell's complete source; empty for delete")
    cell_id: str | None = Field(default=None, description="As Read shows it")
    cell_type: Literal["code", "markdown"] | None = Field(default=None, description="Required for insert")
    edit_mode: Literal["replace", "insert", "delete"] = "replace"


class NotebookEdit(WritingTool[NotebookEditInput]):
    name = "NotebookEdit"
    description = (
        "Replace, insert or delete one cell of a Jupyter notebook (.ipynb) that you have Read. "
        "insert adds a cell after cell_id, or at the top without one. "
        "Changing a code cell clears its outputs; nothing is run."
    )
    input_model = NotebookEditInput

    def target(self, args: NotebookEditInput, context: ToolContext) -> str:
        return str(context.path(args.notebook_path))

    def propose(self, args: NotebookEditInput, context: ToolContext) -> Proposal:
        path = context.path(args.notebook_path)
        if not is_notebook(path):
            raise ToolError(f"{shown(path)} is not a notebook (.ipynb). Use Edit for other files.")
        require_writable_text("new_source", args.new_source)
        base = load_existing(path, context)
        seen = context.seen.get(resolved(path))
        if seen is None or seen.digest != digest(base):
            raise unread(path, was_seen=seen is not None)
        notebook = Notebook.parse(path, base)

        if args.edit_mode == "insert":
            index = _find(notebook, args.cell_id) + 1 if args.cell_id else 0
            old, new = None, _new_cell(notebook, args)
        else:
            index = _find(notebook, args.cell_id)
            old = notebook.cells[index]
            new = _changed_cell(old, args) if args.edit_mode == "replace" else None
        body = notebook.spliced(index, index + bool(old), new)

        cell, before, after = new or old or {}, old or {}, new or {}
        cell_id = cell.get("id") or f"cell-{index}"
        notes = [f"{cell['cell_type']} cell {cell_id} {_DONE[args.edit_mode]}"]
        if old and old["cell_type"] != cell["cell_type"]:
            notes.append(f"it was {old['cell_type']}")
        lost = [key for key in ("outputs", "attachments") if before.get(key) and not after.get(key)]
        notes += [f"its {key} are removed" for key in lost]
        old_source = joined(before.get("source"))
        hunks = diff_hunks(old_source, joined(after.get("source")))
        diff = FileDiff(shown(path), hunks, note=without_surrogates("; ".join(notes)))
        message = f"In {diff.path}: {diff.note}."
        if args.edit_mode != "replace" and not all(later.get("id") for later in notebook.cells[index + bool(old) :]):
            message += f" The cell-N ids of later cells went {'up' if new else 'down'} by one."
        output = {
            "new_source": args.new_source,
            **({"old_source": old_source} if old else {}),
            "cell_id": cell_id,
            "cell_type": cell["cell_type"],
            "language": notebook.language,
            "edit_mode": args.edit_mode,
            "notebook_path": diff.path,
            "original_file": echoed(notebook.text.body),
            "updated_file": echoed(body),
        }
        result = ToolResult(message, scrubbed(output), ToolView(f"cell {_DONE[args.edit_mode]}", diff=diff))
        return Proposal(path, base, notebook.text.encode(body), diff, result, seen.whole, revisable=False)


def _find(notebook: Notebook, cell_id: str | None) -> int:
    ids = [notebook.cell_id(index) for index in range(len(notebook.cells))]
    if cell_id and ids.count(cell_id) == 1:
        return ids.index(cell_id)
    if cell_id in ids:
        positions = ", ".join(f"cell-{index}" for index, other in enumerate(ids) if other == cell_id)
        raise ToolError(f"Several cells have the id {cell_id!r}. Name one by its position: {positions}.")
    position = re.fullmatch(r"cell-([0-9]{1,9})", cell_id or "")
    if position and int(position[1]) < len(ids):
        return int(position[1])
    problem = f"No cell has the id {cell_id!r}." if cell_id else "cell_id is needed to replace or delete a cell."
    listed = without_surrogates(clipped(", ".join(ids), MAX_LISTED_ID_CHARS))
    raise ToolError(f"{problem} The ids are: {listed}." if ids else f"{problem} The notebook has no cells.")


def _new_cell(notebook: Notebook, args: NotebookEditInput) -> Json:
    if args.cell_type is None:
        raise ToolError("cell_type is needed to insert a cell: code or markdown.")
    cell: Json = {"cell_type": args.cell_type, "metadata": {}, "source": args.new_source.splitlines(True)}
    if args.cell_type == "code":
        cell |= {"execution_count": None, "outputs": []}
    if notebook.has_cell_ids:
        cell["id"] = uuid4().hex[:8]
    return dict(sorted(cell.items()))  # as Jupyter saves it


def _changed_cell(old: Json, args: NotebookEditInput) -> Json:
    kind = args.cell_type or old["cell_type"]
    if kind not in ("code", "markdown", "raw"):
        raise ToolError(f"The cell's type is {kind!r}, which Jupyter does not know. Set cell_type to mend it.")
    if kind == old["cell_type"] and args.new_source == joined(old.get("source")):
        raise ToolError("The cell already has this source, so there is nothing to change.")
    source = args.new_source if isinstance(old.get("source"), str) else args.new_source.splitlines(True)
    cell = old | {"cell_type": kind, "source": source}
    if kind == "code":
        cell |= {"execution_count": None, "outputs": []}
    invalid = ("attachments",) if kind == "code" else ("execution_count", "outputs")
    return {key: value for key, value in cell.items() if key not in invalid}
