"""The built-in tools, and how a tool is described to the model."""

from __future__ import annotations

from functools import cache
from typing import Any

from ..data import Json
from .ask_user import AskUserQuestion
from .base import Tool, ToolInput, WritingTool
from .bash import SANDBOX_FIELDS, Bash
from .edit import Edit
from .glob import Glob
from .grep import Grep
from .notebook_edit import NotebookEdit
from .plan_mode import EnterPlanMode, ExitPlanMode
from .read import Read
from .write import Write

TOOLS: dict[str, Tool] = {
    tool.name: tool
    for tool in (
        Read(),
        Edit(),
        Write(),
        NotebookEdit(),
        Glob(),
        Grep(),
        Bash(),
        AskUserQuestion(),
        EnterPlanMode(),
        ExitPlanMode(),
    )
}


def definition(tool: Tool, *, sandboxed: bool = False) -> Json:
    schema = dict(tool.schema or _schema_of(tool.input_model))
    if sandboxed and tool.kind == "run":
        fields = tool.input_model.model_fields
        schema["properties"] = schema["properties"] | {
            name: field for name, field in SANDBOX_FIELDS.items() if name in fields
        }
    schema.pop("description", None)
    described: Json = {"name": tool.name, "description": tool.description.strip(), "input_schema": schema}
    if isinstance(tool, WritingTool):
        described["eager_input_streaming"] = True  # or the API holds a long file back until it is whole
    return described | ({"defer_loading": True} if tool.is_deferred else {})


@cache
def _schema_of(model: type[ToolInput]) -> Json:
    whole = model.model_json_schema()
    return _plain(whole, whole.pop("$defs", {}))


def _plain(schema: Json, shared: Json) -> Json:
    """Without the titles and null alternatives that pydantic adds, which cost tokens and say nothing."""
    if "$ref" in schema:
        return _plain(shared[schema["$ref"].rpartition("/")[2]], shared)
    plain: dict[str, Any] = {key: value for key, value in schema.items() if key != "title" and value is not None}
    if "properties" in plain:
        plain["properties"] = {name: _plain(field, shared) for name, field in plain["properties"].items()}
    if plain.get("additionalProperties") is True:
        del plain["additionalProperties"]
    if "items" in plain:
        plain["items"] = _plain(plain["items"], shared)
    kinds = [kind for kind in plain.get("anyOf", ()) if kind != {"type": "null"}]
    if len(kinds) == 1:
        del plain["anyOf"]
        plain = _plain(kinds[0], shared) | plain
    return plain
