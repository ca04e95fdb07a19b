"""Grep: search inside files.

One parallel pass counts the matches in each file. Lines are then fetched from those files in order, only as far as
the page reaches, so paging is stable and a common word costs little.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Literal

from pydantic import Field

from ..data import Json, ToolView, counted
from .base import RunningTool, ToolContext, ToolError, ToolInput, ToolResult
from .disk import missing
from .ripgrep import PATH_AND_LINE_RECORD, Search
from .text import shown

DEFAULT_HEAD_LIMIT = 250
MAX_PAGE_CHARS = 30_000
MAX_LINE_BYTES = 500
FILES_PER_RUN = 100

_ONE_GLOB = re.compile(r"(?:\{[^}]*\}|[^\s,])+")
_NUMBERED_LINE = re.compile(r"(\d+)([:-])(.*)", re.DOTALL)


class GrepInput(ToolInput):
    pattern: str = Field(description="Rust regex; escape literal ( ) [ ] { } . with a backslash")
    path: str | None = Field(default=None, description="File or folder; default the working directory")
    glob: str | None = Field(default=None, description='File filter below path, such as "*.{ts,tsx}" or "!*.md"')
    type: str | None = Field(default=None, description="ripgrep file type, such as py, js or rust")
    output_mode: Literal["files_with_matches", "content", "count"] = "files_with_matches"
    after: int | None = Field(default=None, alias="-A", ge=0, description="Lines after each match")
    before: int | None = Field(default=None, alias="-B", ge=0, description="Lines before each match")
    around: int | None = Field(default=None, alias="-C", ge=0, description="Lines on both sides")
    context: int | None = Field(default=None, ge=0, description="Same as -C")
    line_numbers: bool = Field(default=True, alias="-n", description="Show line numbers")
    only_matching: bool = Field(default=False, alias="-o", description="Show only the matched text")
    ignore_case: bool = Field(default=False, alias="-i", description="Ignore case")
    head_limit: int = Field(default=DEFAULT_HEAD_LIMIT, ge=0, description="Most lines or files to return; 0 for all")
    offset: int = Field(default=0, ge=0, le=10**9, description="Lines or files to skip")
    multiline: bool = Field(default=False, description="Let a match, and the dot, span lines")


class Grep(RunningTool[GrepInput]):
    name = "Grep"
    kind = "read"
    description = (
        "Search inside files with ripgrep; use this rather than grep or rg in Bash. By default it lists the files "
        'that match, newest first. output_mode "content" gives path:line:text, and only then do -A, -B, -C, -n and '
        '-o apply; "count" gives matching lines per file. Binary and git-ignored files are skipped unless path names '
        "them. No look-around or backreferences."
    )
    input_model = GrepInput

    def target(self, args: GrepInput, context: ToolContext) -> str:
        return str(context.path(args.path or "."))

    async def run(self, args: GrepInput, context: ToolContext) -> ToolResult:
        path = context.path(args.path or ".")
        return await Search(path, context).run(lambda search: _grep(search, path, args, context))


def _grep(search: Search, path: Path, args: GrepInput, context: ToolContext) -> ToolResult:
    one_file = path.is_file()
    if not path.exists():
        raise missing(path, context)
    if not one_file and not path.is_dir():
        raise ToolError(f"{shown(path)} is a pipe, socket or device. Grep searches files and folders.")
    search.folder = path.parent if one_file else path
    counts = _count(search, args, f"./{path.name}" if one_file else None)
    names = search.in_order(counts, newest_first=args.output_mode == "files_with_matches")

    if args.output_mode == "files_with_matches":
        rows = map(search.label, names)
    elif args.output_mode == "count":
        rows = (f"{search.label(name)}:{counts[name]}" for name in names)
    elif search.timed_out:
        rows = (f"{search.label(name)} matches" for name in names)
    else:
        rows = _matching_lines(search, names, args, one_file)
    page, more = _page(rows, args)

    body, matches, files = "\n".join(page), sum(counts.values()), counted(len(counts), "file")
    output: Json = {"mode": args.output_mode, "numFiles": len(counts), "filenames": [], "totalFiles": len(counts)}
    if args.output_mode == "files_with_matches":
        output |= {"numFiles": len(page), "filenames": page}
        total = files
    else:
        output |= {"content": body, "numLines": len(page), "numMatches": matches}
        total = f"{counted(matches, 'match', 'matches')} in {files}"
    if args.output_mode == "content" and page and not more and not search.timed_out:
        output["totalLines"] = args.offset + len(page)
    optional = {"appliedLimit": more and len(page), "appliedOffset": args.offset, "timedOut": search.timed_out}
    output |= {key: value for key, value in optional.items() if value}

    notices: list[str] = []
    if more:
        notices.append(f"{total} in all. Go on with offset={args.offset + len(page)}, or narrow the search.")
    elif counts and (not page or args.output_mode == "count"):
        notices.append(f"{total} in all.")
    nothing = f"offset {args.offset} is past the end of the results." if counts and args.offset else "No matches."
    summary = total if counts else "timed out" if search.timed_out else "no matches"
    return ToolResult(search.report(body if page else nothing, notices), output, ToolView(summary, body))


def _matching_arguments(args: GrepInput) -> list[str]:
    arguments = ["--with-filename", "--regexp", args.pattern]
    if "\\r" not in args.pattern:  # lets "$" match before CRLF, at the price of never matching the CR
        arguments.append("--crlf")
    if args.ignore_case:
        arguments.append("--ignore-case")
    if args.multiline:
        arguments += ["--multiline", "--multiline-dotall"]
    return arguments


def _count(search: Search, args: GrepInput, file: str | None) -> dict[bytes, int]:
    """The number of matching lines in each file that has any."""
    globs: list[str] = _ONE_GLOB.findall(args.glob or "")
    arguments = [*_matching_arguments(args), "--count", "--hidden"]
    arguments += ["--glob=" + re.sub(r"^(!?)\./", r"\1/", glob) for glob in [*globs, "!.git"]]
    if args.type:
        arguments.append(f"--type={args.type}")
    if file:  # the call's own permission was about this one
        matches = search.records([*arguments, file], PATH_AND_LINE_RECORD)
    else:
        among = search.unignored(args.type) if any(not glob.startswith("!") for glob in globs) else None
        matches = search.files([*arguments, "."], PATH_AND_LINE_RECORD, among)
    return {match[1]: int(match[2]) for match in matches}


def _matching_lines(search: Search, names: Iterator[bytes], args: GrepInput, one_file: bool) -> Iterator[str]:
    around = args.context if args.around is None else args.around
    before, after = ((around or 0) if side is None else side for side in (args.before, args.after))
    arguments = [
        *_matching_arguments(args),
        *("--threads=1", "--text", "--line-number", "--no-heading", "--no-context-separator"),
        *(f"--max-columns={MAX_LINE_BYTES}", "--max-columns-preview"),
        *(["--only-matching"] if args.only_matching else [f"--before-context={before}", f"--after-context={after}"]),
    ]
    separated = (before or after) and not args.only_matching
    last_name, last_number, label = b"", 0, ""
    while batch := list(islice(names, FILES_PER_RUN)):
        for match in search.records([*arguments, *batch], PATH_AND_LINE_RECORD):
            line = _NUMBERED_LINE.match(match[2].decode(errors="replace").removesuffix("\r"))
            if not line:
                continue
            name, (number, mark, text) = match[1], line.groups()
            if separated and last_name and (name, int(number)) != (last_name, last_number + 1):
                yield "--"
            if name != last_name:
                label = search.label(name)
            last_name, last_number = name, int(number)
            yield mark.join([label] * (not one_file) + [number] * args.line_numbers + [text])


def _page(rows: Iterator[str], args: GrepInput) -> tuple[list[str], bool]:
    """The rows asked for, as many as fit, and whether more follow."""
    page: list[str] = []
    size = 0
    for row in islice(rows, args.offset, None):
        size += len(row) + 1
        if size > MAX_PAGE_CHARS or 0 < args.head_limit <= len(page):
            return page, True
        page.append(row)
    return page, False
