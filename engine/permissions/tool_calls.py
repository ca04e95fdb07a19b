"""Decide a call that is aimed at neither a path nor a command."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..data import Access
from .decision import Decision, Grant
from .modes import BYPASS, MODES
from .rulebook import Rulebook

# Each is run by the makers of what it documents, so an address that is sent there reaches no stranger.
DOCUMENTATION_HOSTS = (
    *("docs.python.org", "developer.mozilla.org", "doc.rust-lang.org", "nodejs.org", "www.typescriptlang.org"),
    *("en.cppreference.com", "docs.oracle.com", "learn.microsoft.com", "kotlinlang.org", "www.php.net", "git-scm.com"),
    *("react.dev", "docs.djangoproject.com", "www.postgresql.org", "www.sqlite.org", "kubernetes.io"),
)


def decide_call(
    tool: str, access: Access, arguments: Mapping[str, Any], book: Rulebook, mode: str, is_trusted: bool
) -> Decision:
    """For one that no deny or ask rule covers."""
    if access.kind == "confirm":
        return Decision("ask", "that tool always needs your approval")
    if access.kind == "free":
        return Decision("allow", "it needs no approval")
    if mode == BYPASS:
        return Decision("allow", f"the mode is {MODES[BYPASS]}")
    if rule := book.governing("allow", tool, access.kind).covering(arguments):
        return Decision("allow", f"{rule} covers it")
    if tool == "WebFetch" and any(access.target == f"WebFetch(domain:{host})" for host in DOCUMENTATION_HOSTS):
        return Decision("allow", "it is a well-known documentation site")
    scope = "in this project" if is_trusted else "this session"
    grant = Grant(f"{access.target} {scope}", (access.target,), is_trusted) if access.target else None
    return Decision("classify" if mode == "auto" else "ask", "no rule allows it", grant)
