"""Where git's HEAD stands, read from its files, and whether it has since moved to other code."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from ..config.project import Project
from ..data import Json, counted


def git_head(project: Project) -> Json | None:
    if not project.git_dir:
        return None
    head = _read(project.git_dir / "HEAD").strip()
    if head.startswith("ref: "):
        name, common = head.removeprefix("ref: "), project.git_dir / _read(project.git_dir / "commondir").strip()
        if not (head := _read(common / name).strip()):
            before, found, _ = _read(common / "packed-refs").partition(f" {name}\n")
            head = before.rpartition("\n")[2] if found else ""
    reflog = 0
    with suppress(OSError):
        reflog = os.path.getsize(project.git_dir / "logs/HEAD")
    return {"branch": project.branch(), "commit": head, "reflog": reflog}


def movement_since(then: Json | None, project: Project) -> tuple[str, str]:
    """How HEAD has moved to other code, or else a note on the commits made since. Either may be empty."""
    now = git_head(project)
    if not then or not now or not project.git_dir or all(then[key] == now[key] for key in ("branch", "commit")):
        return "", ""
    added = _read(project.git_dir / "logs/HEAD", then["reflog"]).splitlines()
    actions = [line.partition("\t")[2].partition(":")[0].partition(" ")[0] for line in added]
    others = [action for action in actions if action != "commit"]
    if actions and not others:
        return "", f"{counted(len(actions), 'commit')} made since will stay in git."
    if then["branch"] != now["branch"]:
        return f"Git has moved from {then['branch']} to {now['branch']} since then.", ""
    return f"Git's HEAD has moved since then{f', by {others[-1]}' if others else ''}.", ""


def _read(path: Path, start: int = 0) -> str:
    with suppress(OSError), path.open("rb") as file:
        file.seek(start)
        return file.read().decode(errors="replace")
    return ""
