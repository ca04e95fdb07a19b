"""For those who write plugins: starting one, and tagging a release. Each function returns what to tell the user."""

from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path

from ..config.load import Config
from ..data import Json, PitonError
from .checks import checked_name
from .fetching import git_revision, run_git
from .inventory import INLINE, SKILLS_FOLDER
from .manifest import MANIFEST, read_plugin
from .marketplaces import CATALOG, Marketplace
from .plugin import Plugin

STARTERS: dict[str, tuple[str, str | Json]] = {
    "skills": ("skills/example/SKILL.md", "---\ndescription: When to use this skill\n---\nWhat to do.\n"),
    "agents": ("agents/example.md", "---\nname: example\ndescription: When to use this agent\n---\nIts role.\n"),
    "hooks": ("hooks/hooks.json", {"hooks": {"SessionStart": []}}),
    "mcp": (".mcp.json", {"mcpServers": {}}),
    "lsp": (".lsp.json", {}),
    "output-style": ("output-styles/example.md", "---\ndescription: What this style is for\n---\nHow to answer.\n"),
}


def start_plugin(config: Config, name: str, facts: Json, parts: Iterable[str]) -> str:
    """Among the user's skills, where it loads without being installed."""
    if (root := config.paths.claude_dir / "skills" / checked_name(name)).exists():
        raise PitonError(f"{root} exists already. Choose another name.")
    files = {MANIFEST: {"name": name, "version": "0.1.0"} | facts} | dict(STARTERS[part] for part in parts)
    for file, content in files.items():
        (root / file).parent.mkdir(parents=True, exist_ok=True)
        (root / file).write_text(content if isinstance(content, str) else json.dumps(content, indent=2) + "\n")
    return f"Made {config.paths.abbreviate(root)}, which loads as {name}@{SKILLS_FOLDER}."


async def tag_release(
    config: Config, root: Path, *, message: str, remote: str | None, force: bool, is_dry_run: bool
) -> str:
    """With a `remote` the tag is pushed. `%s` in the message stands for the version."""
    plugin = _releasable(config, root)
    tag, forced = git_revision({"ref": f"{plugin.name}--v{plugin.version}"}), ["--force"] * force
    if not force and await run_git(config, root, "status", "--porcelain", "--", "."):
        raise PitonError(f"{root} has changes that are not committed. Commit them, or add --force.")
    if not force and await run_git(config, root, "tag", "--list", tag):
        raise PitonError(f"The tag {tag} exists already. Raise the version, or add --force.")
    if is_dry_run:
        return f"Would tag {tag}" + f" and push it to {remote}" * bool(remote) + "."
    message = message.replace("%s", plugin.version) or f"{plugin.name} {plugin.version}"
    await run_git(config, root, "tag", *forced, "--message", message, tag)
    if remote:
        await run_git(config, root, "push", *forced, "--", remote, f"refs/tags/{tag}")
    return f"Tagged {tag}" + f" and pushed it to {remote}" * bool(remote) + "."


def _releasable(config: Config, root: Path) -> Plugin:
    plugin = read_plugin(config, root, INLINE)
    if plugin.problems or not plugin.version:
        raise PitonError("\n".join(plugin.problems) or f"{root / MANIFEST} must give a version.")
    for folder in (folder for folder in (root, *root.parents) if (folder / CATALOG).exists()):
        entry = Marketplace(folder.name, {"source": "directory"}, folder, "").offers.get(plugin.name, {})
        if (listed := str(entry.get("version", plugin.version))) != plugin.version:
            raise PitonError(f"{folder / CATALOG} lists {plugin.name} as {listed}, but it is {plugin.version}.")
    return plugin
