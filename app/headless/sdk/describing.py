"""What a host is told about the session."""

from __future__ import annotations

from ....engine import VERSION
from ....engine.config.compaction import is_automatic
from ....engine.context.styles import find_styles, name_for_scripts
from ....engine.data import Json
from ....engine.extensions.mcp.control import statuses
from ....engine.extensions.mcp.extension import Mcp
from ....engine.extensions.skills.extension import Skills
from ....engine.extensions.subagents.extension import Subagents
from ....engine.plugins.active import active_plugins, plugin_problems
from ....engine.session import Session
from ...commands.listings.model import model_choices
from ...commands.table import all_commands
from ..result import fast_mode_state

PROTOCOL_VERSION = "2.1.358"
"""Hosts decide by `claude_code_version` what they may ask for, so it names the release whose protocol this is."""
SHARE_COLOURS = {"System prompt": "promptBorder", "Tools": "inactive", "Instructions": "claude"}


def turn_opening(session: Session) -> Json:
    agent, config, endpoint = session.agent, session.config, session.models.endpoint
    facts = {
        "cwd": str(config.project.cwd),
        "model": session.model.id,
        "permissionMode": session.policy.mode,
        "apiKeySource": endpoint.key_source if endpoint else "none",
        "output_style": _style(session),
        "claude_code_version": PROTOCOL_VERSION,
        "piton_version": VERSION,
        "additional_directories": list(map(str, config.working_folders[1:])),
        "fast_mode_state": fast_mode_state(session),
        "slash_commands": [command.name for command in all_commands(session)],
        "plugins": _plugins(session),
    }
    if not agent.pipelines:  # it was interrupted before they had loaded
        return facts | {"tools": [], "mcp_servers": [], "skills": [], "agents": []}
    return facts | {
        "tools": [tool["name"] for tool in agent.pipelines[-1].definitions()],
        "mcp_servers": [{"name": it["name"], "status": it["status"]} for it in statuses(agent.extension(Mcp))],
        "skills": [skill.name for skill in agent.extension(Skills).catalogue.for_user()],
        "agents": list(agent.extension(Subagents).kinds),
    }


def abilities(session: Session) -> Json:
    """The answer to `initialize`."""
    kinds, models = session.agent.extension(Subagents).kinds.values(), model_choices(session).items()
    styles = [style.name for style in find_styles(session.config, session.policy, lambda problem: None)]
    return {
        "commands": [
            {"name": command.name, "description": command.description, "argumentHint": command.argument}
            for command in all_commands(session)
        ],
        "agents": [{"name": kind.name, "description": kind.description} for kind in kinds],
        "output_style": _style(session),
        "available_output_styles": list(map(name_for_scripts, styles)),
        "models": [{"value": name, "displayName": it.name, "description": it.description} for name, it in models],
        "account": {},
        "hooks_applied": True,
        "hook_on_failure_supported": True,
    }


def loaded(session: Session) -> Json:
    """The answer to `reload_plugins`."""
    able, problems = abilities(session), plugin_problems(session.config)
    listed = {"commands": able["commands"], "agents": able["agents"], "plugins": _plugins(session)}
    return listed | {"error_count": len(problems)}


async def context_usage(session: Session) -> Json:
    report = await session.reports.context()
    total, window = sum(share.tokens for share in report.shares), report.window or 0
    parts = {share.name: share.parts for share in report.shares}
    return {
        "categories": [
            {"name": share.name, "tokens": share.tokens, "color": SHARE_COLOURS.get(share.name, "permission")}
            for share in report.shares
        ],
        "totalTokens": total,
        "maxTokens": report.compacts_at or window,
        "rawMaxTokens": window,
        "percentage": round(100 * total / window) if window else 0,
        "model": session.model.id,
        "isAutoCompactEnabled": is_automatic(session.config),
        "memoryFiles": [{"path": path, "tokens": tokens} for path, tokens in parts["Instructions"]],
        "mcpTools": [
            {"name": name, "serverName": name.split("__")[1], "tokens": tokens}
            for name, tokens in parts["Tools"]
            if name.startswith("mcp__")
        ],
        "agents": [],
        "gridRows": [],
    }


def _plugins(session: Session) -> list[Json]:
    return [{"name": plugin.name, "path": str(plugin.root)} for plugin in active_plugins(session.config)]


def _style(session: Session) -> str:
    return name_for_scripts(session.config.settings.get("outputStyle"))
