"""The background sessions' part in `piton project purge`: their folders hold prompts and last screens."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ...engine.config.paths import Paths
from ...engine.keeping.purging import Item, lies_in
from .listing import standings
from .running import remove


def background_items(paths: Paths, folder: Path | None) -> Iterator[Item]:
    for each in standings(paths):
        if lies_in(folder, each.cwd) or lies_in(folder, each.order.cwd):
            what = f"the background session {each.job.id}  {each.name[:60]}".rstrip()
            yield Item(what, None if each.is_running else partial(remove, each.job))
