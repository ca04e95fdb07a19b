"""Reading the Markdown that people keep for the agent: its text, its `@` imports and its globs."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from ..data import PitonError

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

LARGEST_FILE_BYTES = 1_000_000
MOST_FOLDERS = 2_000
MOST_EXPANSIONS = 1_000
IMPORT = re.compile(r"(?<![^\s(\[*])@((?:\\ |\S){1,4096})")
COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)


def read_text(path: Path) -> str:
    """The error's message is a clause that says why not."""
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            if os.fstat(file.fileno()).st_size > LARGEST_FILE_BYTES:
                raise PitonError(f"it is larger than {LARGEST_FILE_BYTES // 1_000_000} MB")
            text = file.read(LARGEST_FILE_BYTES)
    except OSError as error:
        raise PitonError(error.strerror) from error
    if "\0" in text:
        raise PitonError("it is not UTF-8 text. Save it as UTF-8")
    return text.strip()


def markdown_below(top: Path, warn: Callable[[str], None]) -> Iterator[Path]:
    """Through links, but into each folder only once."""
    seen: set[str] = set()
    for folder, folders, files in os.walk(top, followlinks=True):
        if (real := os.path.realpath(folder)) in seen:
            folders.clear()
            continue
        seen.add(real)
        if len(seen) > MOST_FOLDERS:
            warn(f"{top} has more than {MOST_FOLDERS:,} folders, and the rest are not searched.")
            return
        folders.sort()
        yield from (Path(folder, name) for name in sorted(files) if name.lower().endswith(".md"))


def imports_of(text: str, file: Path, home: Path) -> Iterator[Path]:
    """The files that it imports, and the Markdown files that it would if they existed."""
    folders = (Path(os.path.realpath(file)).parent, file.parent)
    for written in _imports_in(text) if "@" in text else ():
        names = (written, written.partition("#")[0].rstrip(".,;:!?)]*'\""))
        paths = [home / name[2:] if name.startswith("~/") else folder / name for name in names for folder in folders]
        found = next(filter(os.path.isfile, paths), paths[-1] if paths[-1].suffix == ".md" else None)
        if found:
            yield Path(os.path.normpath(found))


def matches(path: Path, globs: Iterable[str]) -> bool:
    """Each glob starts where the path does. One that names a folder covers all that is in it."""
    return any(spec.match_file(path) for glob in globs if (spec := _compiled(glob)))


@lru_cache(maxsize=1024)
def _compiled(glob: str) -> GitIgnoreSpec | None:
    """None if it is not valid."""
    import bracex

    from ..path_patterns import gitignore

    try:
        expanded = bracex.expand(glob, keep_escapes=True, limit=MOST_EXPANSIONS)
        return gitignore("/" + pattern.removeprefix("./").lstrip("/") for pattern in expanded)
    except (bracex.ExpansionLimitException, ValueError, re.error, RecursionError):
        return None


@lru_cache(maxsize=256)
def _imports_in(text: str) -> tuple[str, ...]:
    from markdown_it import MarkdownIt

    # Without emphasis and links, which would cut a name such as __init__.py apart.
    rules = ["code", "fence", "list", "blockquote", "heading", "html_block", "backticks"]
    blocks = MarkdownIt("zero", {"html": True}).enable(rules).parse(text)
    tokens = (token for block in blocks for token in block.children or [block])
    prose = (COMMENT.sub("", token.content) for token in tokens if token.type in ("text", "html_block"))
    return tuple(dict.fromkeys(name.replace("\\ ", " ") for part in prose for name in IMPORT.findall(part)))
