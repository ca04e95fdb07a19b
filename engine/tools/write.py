"""Write: create a file, or replace one that the model knows whole."""

from __future__ import annotations

from pathlib import Path

from pydantic import Field

from ..data import MEGABYTE, ToolView, counted
from ..history.diffs import file_diff, line_endings, split_lines, to_lf
from ..text_codec import Text, decode
from .base import Proposal, ToolContext, ToolError, ToolInput, ToolResult, WritingTool
from .disk import MAX_TEXT_BYTES, digest, load, resolved
from .proposal import change_summary
from .text import echoed, require_writable_text, shown

LARGE_FILE_CHARS = 250_000
"""Reading more than this only to replace it would waste the context."""


class WriteInput(ToolInput):
    file_path: str = Field(description="Absolute path")
    content: str = Field(description="The file's complete text")


class Write(WritingTool[WriteInput]):
    name = "Write"
    description = (
        "Create a file, with any missing folders, or replace all of one. To change part of a file use Edit. "
        "Replacing is refused unless you have Read the whole file as it is now. "
        "Write out the full content: a placeholder such as '... rest unchanged' would be saved as it stands."
    )
    input_model = WriteInput

    def target(self, args: WriteInput, context: ToolContext) -> str:
        return str(context.path(args.file_path))

    def propose(self, args: WriteInput, context: ToolContext) -> Proposal:
        path = context.path(args.file_path)
        require_writable_text("content", args.content)
        base = load(path)
        base_digest = None if base is None else digest(base)
        old = decode(base or b"")
        if old.body:
            _require_known(path, base_digest, old, context)

        notes: list[str] = []
        if old.has_undecodable_bytes:
            if "\ufffd" in args.content:
                raise ToolError(
                    f"{shown(path)} holds bytes that are not UTF-8, which Read shows as U+FFFD. Writing that "
                    "character back would destroy them. Use Edit on the text around them."
                )
            notes.append("bytes that were not UTF-8 are replaced")
        body = args.content.removeprefix("\ufeff") if old.bom else args.content
        if line_endings(old.body) == "CRLF":
            body = to_lf(body).replace("\n", "\r\n")
        content = old.encode(body)
        if len(content) > MAX_TEXT_BYTES:
            raise ToolError(f"content is larger than the limit of {MAX_TEXT_BYTES // MEGABYTE} MB.")

        original = None if base is None else old.body
        diff = file_diff(str(path), original, body, notes)
        lines = counted(len(split_lines(body)), "line")
        message = f"{'Created' if diff.created else 'Replaced'} {diff.path} ({lines})."
        output = {
            "type": "create" if diff.created else "update",
            "filePath": diff.path,
            "content": args.content,
            "structuredPatch": [hunk.to_json() for hunk in diff.hunks],
            "originalFile": echoed(original),
            "userModified": False,
        }
        view = ToolView(lines if diff.created else change_summary(diff), diff=diff)
        result = ToolResult(f"{message} Note: {diff.note}." if diff.note else message, output, view)
        return Proposal(path, base, content, diff, result)


def _require_known(path: Path, current_digest: str | None, old: Text, context: ToolContext) -> None:
    seen = context.seen.get(resolved(path))
    if seen and seen.whole and seen.digest == current_digest:
        return
    if seen is None:
        problem = "already exists and you have not read it. Read it first"
    elif seen.digest != current_digest:
        problem = "has changed since you read it. Read it again"
    else:
        problem = "has parts that you have not read. Read all of it, in several ranges if need be"
    way_out = " If it is binary or too large to read and is meant to go, remove it with Bash first."
    unreadable = old.is_binary or len(old.body) > LARGE_FILE_CHARS
    raise ToolError(f"{shown(path)} {problem}, or change part of it with Edit.{way_out if unreadable else ''}")
