"""Notice when a user's files change, also behind a link or in a folder that does not exist yet."""

from __future__ import annotations

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import aclosing
from pathlib import Path

STEP_MS = 150


async def changes(files: Callable[[], Sequence[Path]]) -> AsyncIterator[None]:
    """Yields once the watch is set, and then whenever one of the files differs."""
    from watchfiles import awatch

    seen, pause = None, 0.25
    while True:
        folders = _folders(files())
        # The first time-out shows that the watch is in place, so nothing can fall between a look and it.
        watch = awatch(
            *folders, watch_filter=None, recursive=False, step=STEP_MS, rust_timeout=1000, yield_on_timeout=True
        )
        try:
            async with aclosing(watch):
                is_first = True
                async for touched in watch:
                    if touched or is_first:
                        is_first, paths = False, files()
                        if (state := list(map(file_state, paths))) != seen:
                            seen = state
                            yield
                        if _folders(paths) != folders:
                            break
        except Exception:  # such as a neighbour whose name is not UTF-8, or no watches left; it may come in a group
            await asyncio.sleep(pause)
            pause *= 2


def _folders(files: Sequence[Path]) -> set[Path]:
    places = {place for file in files for place in (file, Path(os.path.realpath(file)))}
    return {next(folder for folder in place.parents if os.path.isdir(folder)) for place in places}


def file_state(file: Path) -> object:
    try:
        status = file.stat()
    except OSError:
        return None
    return file, status.st_ino, status.st_mtime_ns, status.st_size
