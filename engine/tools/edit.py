"""Edit: replace exact text in a file and leave every other byte alone."""

from __future__ import annotations

from itertools import islice
from pathlib import Path

from pydantic import Field

from ..data import MEGABYTE, ToolView, counted
from ..history.diffs import file_diff, to_lf
from ..text_codec import Text, decode
from .base import Proposal, ToolContext, ToolError, ToolInput, ToolResult, WritingTool
from .disk import MAX_TEXT_BYTES, digest, load, missing, resolved, unread
from .matching import explain_mismatch, match_lines, replace_keeping_endings
from .notebooks import is_notebook
from .proposal import change_summary
from .text import echoed, require_writable_text, shown

MAX_LISTED_MATCHES = 10


class EditInput(ToolInput):
    file_path: str = Field(description="Absolute path")
    old_string: str = Field(description="The text to replace, exactly as the file has it")
    new_string: str = Field(description="The text to put there; empty to delete")
    replace_all: bool = Field(default=False, description="Replace every match, as for a rename")


class Edit(WritingTool[EditInput]):
    name = "Edit"
    description = (
        "Replace exact text in a file. Look at the text first and copy it into old_string with its indentation, "
        "without the line numbers that Read adds. old_string must match in one place only: keep it short, but add "
        "neighbouring lines until it is unique, or set replace_all. Write line breaks as \\n; the file keeps its own "
        "line endings and encoding. Edits sent together apply in order. A call that fails changes nothing, and one "
        "that succeeds needs no Read to confirm it."
    )
    input_model = EditInput

    def target(self, args: EditInput, context: ToolContext) -> str:
        return str(context.path(args.file_path))

    def propose(self, args: EditInput, context: ToolContext) -> Proposal:
        path = context.path(args.file_path)
        _check_request(path, args)
        base = load(path)
        if base is None and args.old_string:
            raise missing(path, context)
        base_digest = None if base is None else digest(base)
        seen = context.seen.get(resolved(path))
        current = seen is not None and seen.digest == base_digest
        # Whether a text matches, and what is near it, would tell the model of a file that it may not read unasked.
        if base is not None and not current and context.readability(path) != "open":
            raise unread(path, was_seen=seen is not None)
        text = decode(base or b"")
        stale = seen is not None and not current and bool(text.body)
        if stale and args.replace_all:
            raise ToolError(f"{shown(path)} has changed since you read it. Read it again before using replace_all.")

        body, places = _edited(path, text, args)
        original = None if base is None else text.body
        mixes = not args.new_string.isascii() and text.codec == "utf-8" and text.has_undecodable_bytes
        diff = file_diff(str(path), original, body, ["new text is UTF-8, but the file is not"] if mixes else [])
        message = f"Edited {diff.path} {places}." if places else f"Wrote {diff.path}."
        if diff.note:
            message += f" Note: {diff.note}."
        if stale:
            message += " The file also has other changes since you read it; Read it again before relying on the rest."
        output = {
            "filePath": diff.path,
            "oldString": args.old_string,
            "newString": args.new_string,
            "originalFile": echoed(original),
            "structuredPatch": [hunk.to_json() for hunk in diff.hunks],
            "userModified": False,
            "replaceAll": args.replace_all,
        }
        result = ToolResult(message, output, ToolView(change_summary(diff), diff=diff))
        known_whole = not text.body or bool(seen and current and seen.whole)
        return Proposal(path, base, text.encode(body), diff, result, known_whole)


def _check_request(path: Path, args: EditInput) -> None:
    if is_notebook(path):
        raise ToolError(f"{shown(path)} is a notebook. Change its cells with NotebookEdit.")
    require_writable_text("old_string", args.old_string)
    require_writable_text("new_string", args.new_string)
    if args.old_string == args.new_string:
        raise ToolError("old_string and new_string are the same, so there is nothing to change.")
    if to_lf(args.old_string) == to_lf(args.new_string):
        raise ToolError("old_string and new_string differ only in line endings, which Edit keeps. Convert with Bash.")


def _edited(path: Path, text: Text, args: EditInput) -> tuple[str, str]:
    """The new text, and in words where it changed."""
    if text.is_binary:
        raise ToolError(f"{shown(path)} is a binary file. Edit changes text only.")
    if not args.old_string:
        if text.body:
            raise ToolError(f"old_string is empty, but {shown(path)} has content. Give the text to replace.")
        return args.new_string, ""
    plain, old, new = to_lf(text.body), to_lf(args.old_string), to_lf(args.new_string)
    lines = list(islice(match_lines(plain, old), MAX_LISTED_MATCHES + 1))
    if not lines:
        raise ToolError(f"old_string is not in {shown(path)}. {explain_mismatch(plain, old)}")
    count = plain.count(old)
    if len(lines) > 1 and not args.replace_all:
        listed = ", ".join(map(str, lines[:MAX_LISTED_MATCHES])) + (", …" if lines[MAX_LISTED_MATCHES:] else "")
        raise ToolError(
            f"old_string matches {max(count, len(lines)):,} places in {shown(path)} (lines {listed}). "
            "Add neighbouring lines to pick one, or set replace_all to change them all."
        )
    if len(plain) + count * (len(new) - len(old)) > MAX_TEXT_BYTES:
        raise ToolError(f"This edit would take {shown(path)} past the limit of {MAX_TEXT_BYTES // MEGABYTE} MB.")
    places = f"at line {lines[0]}" if count == 1 else f"in {counted(count, 'place')}"
    return replace_keeping_endings(text.body, old, new), places
