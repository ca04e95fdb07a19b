"""The marketplaces that the managed settings allow and block."""

from __future__ import annotations

import os
import posixpath
import re
from urllib.parse import unquote

from ..config.load import Config
from ..data import Json, PitonError
from .fetching import GITHUB_REPOSITORY

ALLOWED, BLOCKED = "strictKnownMarketplaces", "blockedMarketplaces"
# With a scheme, or as scp writes it.
REMOTE = re.compile(r"(?:\w+://)?(?:[^/?#\\]*@)?(?P<host>[^/:?#\\]*)(?::\d+(?=/))?[:/]?(?P<path>.*)", re.DOTALL)


def check_source(config: Config, source: Json, name: str) -> None:
    """Raises PitonError for a marketplace that may not be fetched or used. A local one's `path` must be absolute."""
    allowed, blocked = config.settings.managed(ALLOWED), config.settings.managed(BLOCKED) or ()
    try:
        if any(_covers(rule, source) for rule in blocked):
            raise PitonError(f"{name} is blocked by {BLOCKED} in the managed settings.")
        if allowed is not None and not any(_covers(rule, source) for rule in allowed):
            raise PitonError(f"{name} is not among the {ALLOWED} of the managed settings.")
    except re.error as error:
        raise PitonError(f"{name} cannot be checked, as a pattern in the managed settings is wrong: {error}.") from None


def _covers(rule: Json, source: Json) -> bool:
    host, path = _place(source)
    match rule:
        case {"source": "hostPattern", "hostPattern": str(pattern)}:
            return bool(host and re.search(pattern, host))
        case {"source": "pathPattern", "pathPattern": str(pattern)}:
            return bool(path and not host and re.search(pattern, path))
        case {"source": "github" | "git" | "url" | "file" | "directory"}:
            places = [(host, path), *[(host, f"{posixpath.dirname(path)}/*")] * bool(host)]
            parts = [key for key in ("ref", "path") if host and key in rule]
            return bool(path) and _place(rule) in places and all(rule[key] == source.get(key) for key in parts)
        case _:
            return bool(rule) and all(source.get(key) == value for key, value in rule.items())


def _place(source: Json) -> tuple[str, str]:
    """Its host, if it has one, and its path: the same for each way to write one repository."""
    match source:
        case {"source": "file" | "directory", "path": str(path)}:
            return "", os.path.realpath(path.replace("\0", ""))
        case {"source": "git", "url": str(url)} if url.startswith(("/", "file://")):
            return _place({"source": "directory", "path": url.removeprefix("file://")})
        case {"source": "github", "repo": str(url)} | {"source": "git" | "url", "url": str(url)}:
            found = REMOTE.fullmatch(f"github.com/{url}" if GITHUB_REPOSITORY.fullmatch(url.replace("*", "x")) else url)
            assert found
            host = found["host"].lower().rstrip(".")
            path = posixpath.normpath("/" + unquote(found["path"]).lstrip("/")).removesuffix(".git")
            return host, path.lower() if host == "github.com" else path
        case _:
            return "", ""
