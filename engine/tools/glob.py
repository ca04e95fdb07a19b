"""Glob: find files by name."""

from __future__ import annotations

import re
import time
from itertools import islice
from pathlib import Path

from pydantic import Field

from ..data import Json, ToolView, counted
from ..environment import is_off
from .base import RunningTool, ToolContext, ToolError, ToolInput, ToolResult
from .disk import missing, resolved
from .ripgrep import PATH_RECORD, Search
from .text import shown

MAX_LISTED_FILES = 100

_PLAIN_FOLDERS = re.compile(r"[^*?\[{\\]*/")


class GlobInput(ToolInput):
    pattern: str = Field(min_length=1, description='Such as "src/**/*.{ts,tsx}"')
    path: str | None = Field(default=None, description="Folder to search; default the working directory")


class Glob(RunningTool[GlobInput]):
    name = "Glob"
    kind = "read"
    description = (
        "Find files by name; use this rather than find. Lists up to 100 files, newest first, and no folders. "
        'A pattern without a slash ("*.py") matches at any depth; one with a slash starts at path ("./*" is that '
        "folder alone). Hidden and git-ignored files are included, so name a folder to keep dependencies out."
    )
    input_model = GlobInput

    def target(self, args: GlobInput, context: ToolContext) -> str:
        return str(_split(args, context)[0])

    async def run(self, args: GlobInput, context: ToolContext) -> ToolResult:
        folder, pattern = _split(args, context)
        return await Search(folder, context).run(lambda search: _list(search, pattern, context))


def _split(args: GlobInput, context: ToolContext) -> tuple[Path, str]:
    """The folder that is really searched, and the pattern below it. A leading slash ties that to the folder."""
    base = context.path(args.path or ".")
    pattern = args.pattern + "*" if args.pattern.endswith("/") else args.pattern
    plain = _PLAIN_FOLDERS.match(pattern)
    prefix = plain[0] if plain else ""
    folder = context.path(prefix if prefix.startswith(("/", "~/")) else f"{base}/{prefix}")
    return folder, "/" + pattern[len(prefix) :] if "/" in pattern else "**/" + pattern


def _list(search: Search, pattern: str, context: ToolContext) -> ToolResult:
    started = time.monotonic()
    if re.search(r"(^|[/{,])\.\.($|[/},])", pattern):
        raise ToolError('".." works only among the plain folders that start a pattern. Put that part in path.')
    if not search.folder.exists():
        raise missing(search.folder, context)
    if not search.folder.is_dir():
        raise ToolError(f"{shown(search.folder)} is a file. Give a folder to search, or Read the file.")
    if ".git" in resolved(search.folder).parts:
        raise ToolError("Glob does not look inside .git. Ask git in Bash instead.")

    arguments = ["--files", "--no-ignore", "--hidden", f"--glob={pattern}", "--glob=!.git"]
    if is_off(context.env, "CLAUDE_CODE_GLOB_HIDDEN"):
        arguments.append("--glob=!.*")
    if "**" not in pattern:
        arguments.append(f"--max-depth={pattern.count('/')}")
    among = search.unignored() if is_off(context.env, "CLAUDE_CODE_GLOB_NO_IGNORE") else None
    found = [match[1] for match in search.files([*arguments, "."], PATH_RECORD, among)]

    listed = list(map(search.label, islice(search.in_order(found, newest_first=True), MAX_LISTED_FILES)))
    truncated = len(found) > len(listed)
    output: Json = {
        "filenames": listed,
        "numFiles": len(listed),
        "truncated": truncated,
        "durationMs": round((time.monotonic() - started) * 1000),
        "totalMatches": len(found),
    }
    if search.timed_out:
        output["timedOut"] = True
    notices = [f"The newest {len(listed)} of {len(found):,} files. Narrow the path or the pattern."] * truncated
    body = "\n".join(listed)
    summary = counted(len(found), "file") if found else "timed out" if search.timed_out else "no files"
    return ToolResult(search.report(body or "No files match.", notices), output, ToolView(summary, body))
