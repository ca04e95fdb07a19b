"""LSP: ask a language server about the code."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from ...data import Json, PitonError, ToolView, counted, defused
from ...tools.base import RunningTool, ToolContext, ToolError, ToolInput, ToolResult
from .server import LARGEST_FILE_BYTES, Server, path_of

MOST_RESULTS, LONGEST_TEXT = 200, 20_000
METHODS = {
    "goToDefinition": "textDocument/definition",
    "findReferences": "textDocument/references",
    "hover": "textDocument/hover",
    "documentSymbol": "textDocument/documentSymbol",
    "workspaceSymbol": "workspace/symbol",
    "goToImplementation": "textDocument/implementation",
    "prepareCallHierarchy": "textDocument/prepareCallHierarchy",
    "incomingCalls": "callHierarchy/incomingCalls",
    "outgoingCalls": "callHierarchy/outgoingCalls",
}
SYMBOL_KINDS = """file module namespace package class method property field constructor enum interface function variable
constant string number boolean array object key null member struct event operator type-parameter"""
KINDS = dict(enumerate(SYMBOL_KINDS.split(), 1))


class LspInput(ToolInput):
    operation: Literal[*METHODS]  # pyright: ignore[reportInvalidTypeForm]
    filePath: str = Field(min_length=1, description="For workspaceSymbol, any file of the language")
    line: int = Field(default=1, ge=1, description="From 1")
    character: int = Field(default=1, ge=1, description="From 1, within the name")
    query: str = Field(default="", description="For workspaceSymbol")


class Lsp(RunningTool[LspInput]):
    name = "LSP"
    kind = "read"
    description = (
        "Ask the language's server about a symbol: where it is defined, used or called, and its type and docs. "
        "Unlike a text search, it tells apart symbols that share a name. Places come back as path:line:character."
    )
    input_model = LspInput

    def __init__(self, server_for: Callable[[Path], Server | None]) -> None:
        self._server_for = server_for

    def target(self, args: LspInput, context: ToolContext) -> str:
        return str(context.path(args.filePath))

    async def run(self, args: LspInput, context: ToolContext) -> ToolResult:
        path = context.path(args.filePath).resolve()
        if not (server := self._server_for(path)):
            raise ToolError(f"No language server takes {path.name}. Use Grep.")
        try:
            answer = await _ask(server, path, args)
            is_hover = args.operation == "hover"
            places = [] if is_hover else list(_places(answer or [], path))
            places = [(file, text) for file, text in places if context.readability(file) != "hidden"]
            text = (_hover_text(answer) if is_hover else _listing(places, context.cwd))[:LONGEST_TEXT]
        except PitonError as error:
            raise ToolError(f"The language server {server.name} {error}.") from error
        found = int(bool(text)) if is_hover else len(places)
        text = text or "Nothing was found. Check that the line and character point into a name."
        output = {"operation": args.operation, "result": text, "filePath": args.filePath, "resultCount": found}
        output["fileCount"] = found if is_hover else len({file for file, _ in places})
        return ToolResult(defused(text), output, ToolView(f"{args.operation}: {counted(found, 'result')}", text))


async def _ask(server: Server, path: Path, args: LspInput) -> Any:
    await server.show([path])
    if not (document := server.documents.get(path)):
        raise ToolError(f"{path} is not a file of at most {LARGEST_FILE_BYTES // 1_000_000} MB.")
    if args.line > len(lines := document.text.split("\n")):
        raise ToolError(f"{path} has only {counted(len(lines), 'line')}.")
    character = len(lines[args.line - 1][: args.character - 1].encode("utf-16-le")) // 2
    named = {"textDocument": {"uri": path.as_uri()}}
    place = named | {"position": {"line": args.line - 1, "character": character}}
    method = METHODS[args.operation]
    if method.startswith("callHierarchy/"):
        items = await server.request(METHODS["prepareCallHierarchy"], place)
        return items and await server.request(method, {"item": items[0]})
    special: dict[str, Json] = {
        "workspaceSymbol": {"query": args.query},
        "documentSymbol": named,
        "findReferences": place | {"context": {"includeDeclaration": True}},
    }
    return await server.request(method, special.get(args.operation, place))


def _places(answer: Any, path: Path, parents: str = "") -> Iterator[tuple[Path, str]]:
    """Locations, links, symbols and calls alike: each one's file, and what follows its name."""
    for item in answer if isinstance(answer, list) else [answer]:
        item = item.get("from") or item.get("to") or item
        place = item.get("location", item)
        span = place.get("selectionRange") or place.get("targetSelectionRange") or place.get("range")
        where = f":{span['start']['line'] + 1}:{span['start']['character'] + 1}" if span else ""
        name = f" {KINDS.get(item.get('kind'), 'symbol')} {parents}{item['name']}" if "name" in item else ""
        uri = place.get("uri") or place.get("targetUri")
        yield path_of(uri) if uri else path, where + name
        if children := item.get("children"):
            yield from _places(children, path, f"{parents}{item['name']}.")


def _listing(places: list[tuple[Path, str]], cwd: Path) -> str:
    lines = [f"{file.relative_to(cwd) if file.is_relative_to(cwd) else file}{text}" for file, text in places]
    return "\n".join(lines[:MOST_RESULTS] + [f"and {len(lines) - MOST_RESULTS:,} more"] * (len(lines) > MOST_RESULTS))


def _hover_text(answer: Any) -> str:
    if isinstance(answer, list):
        return "\n\n".join(map(_hover_text, answer))
    return _hover_text(answer.get("contents") or answer.get("value")) if isinstance(answer, dict) else answer or ""
