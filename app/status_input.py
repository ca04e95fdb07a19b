"""The JSON that a `statusLine` command reads, in the form that people's scripts expect."""

from __future__ import annotations

import re

from ..engine import VERSION
from ..engine.config.load import Config
from ..engine.context.styles import name_for_scripts
from ..engine.data import Json, ToolView
from ..engine.events import PullRequest
from ..engine.history.targets import is_prompt
from ..engine.model.usage import Usage
from ..engine.session import Session

USUAL_CONTEXT = 200_000
REMOTE = re.compile(
    r"(?:\w+://)?(?:[^@/]*@)?(?P<host>[^:/]+)(?::\d+(?=/))?[:/](?P<owner>.+)/(?P<name>[^/]+?)(?:\.git)?/?"
)


def find_repository(config: Config) -> Json | None:
    """This blocks."""
    found = REMOTE.fullmatch(config.project.git(config.env, "remote", "get-url", "origin") or "")
    return found.groupdict() if found else None


def status_input(
    session: Session,
    seconds: tuple[float, float],
    vim_mode: str | None,
    repository: Json | None,
    request: PullRequest | None,
) -> Json:
    """`seconds` has the session's time in all, and that spent waiting for the model."""
    config, status, rows = session.config, session.status(), session.log.rows
    project, cwd = config.project, str(config.project.cwd)
    usages = (
        Usage.from_json(row["message"].get("usage") or {}) for row in reversed(rows) if row["type"] == "assistant"
    )
    usage = next((usage for usage in usages if usage.prompt_tokens), None)
    window = status.context_window or USUAL_CONTEXT
    used = min(100, round(100 * usage.prompt_tokens / window)) if usage else None
    views = (ToolView.from_json(row["view"]) for row in rows if row.get("outcome") == "done" and "view" in row)
    diffs = [view.diff for view in views if view.diff]
    role = session.agent.hooks.identity.get("agent_type")
    workspace = {
        "current_dir": cwd,
        "project_dir": str(config.origin.cwd),
        "added_dirs": list(map(str, config.working_folders[1:])),
        "git_worktree": project.git_dir.name if project.git_dir and project.root != project.main_root else None,
        "repo": repository,
    }
    return _present(
        {
            "session_id": session.log.session_id,
            "session_name": session.keeper.title or None,
            "transcript_path": str(session.log.path),
            "prompt_id": next((row["uuid"] for row in reversed(rows) if is_prompt(row)), None),
            "cwd": cwd,
            "version": VERSION,
            "model": {"id": session.model.id, "display_name": status.model},
            "workspace": _present(workspace),
            "output_style": {"name": name_for_scripts(config.settings.get("outputStyle"))},
            "cost": {
                "total_cost_usd": status.cost or 0,
                "total_duration_ms": round(seconds[0] * 1000),
                "total_api_duration_ms": round(seconds[1] * 1000),
                "total_lines_added": sum(diff.count("+") for diff in diffs),
                "total_lines_removed": sum(diff.count("-") for diff in diffs),
            },
            "context_window": {
                "total_input_tokens": usage.prompt_tokens if usage else 0,
                "total_output_tokens": usage.output_tokens if usage else 0,
                "context_window_size": window,
                "current_usage": usage._asdict() if usage else None,
                "used_percentage": used,
                "remaining_percentage": None if used is None else 100 - used,
            },
            "exceeds_200k_tokens": status.context_tokens > USUAL_CONTEXT,
            "fast_mode": status.fast,
            "effort": {"level": status.effort} if status.effort else None,
            "thinking": {"enabled": session.model.thinking is not None and not status.thinking_off},
            "vim": {"mode": vim_mode} if vim_mode else None,
            "agent": {"name": role} if role else None,
            "worktree": _worktree(config),
            "pr": request._asdict() if request else None,
        }
    )


def _worktree(config: Config) -> Json | None:
    if not config.worktree:
        return None
    (path, branch), origin = config.worktree, config.origin
    branches = {"branch": branch, "original_branch": origin.branch()} if branch else {}
    return {"name": path.name, "path": str(path), "original_cwd": str(origin.cwd), **branches}


def _present(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value is not None}
