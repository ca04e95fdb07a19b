"""The settings for hooks, skills, subagents, MCP servers, plugins and worktrees."""

from __future__ import annotations

from .setting import Setting

EXTENSION_SETTINGS = {
    "hooks": Setting(dict, {}, "Your [hooks](hooks.md). Those of all files add up.", live=True, entries=object),
    "disableAllHooks": Setting(
        bool, False, "`true` runs no hooks but managed ones, nor `statusLine` or `fileSuggestion`.", live=True
    ),
    "allowManagedHooksOnly": Setting(bool, False, "In managed settings, `true` ignores all other hooks.", live=True),
    "allowedHttpHookUrls": Setting(list, None, "The only URLs that hooks may post to, with `*`.", live=True),
    "httpHookAllowedEnvVars": Setting(list, None, "The only variables that hooks' headers may hold.", live=True),
    "skillOverrides": Setting(dict, {}, "By name, [who sees a skill](skills.md#what-the-model-sees).", live=True),
    "disableBundledSkills": Setting(bool, False, "`true` drops the [bundled skills](skills.md).", live=True),
    "disableSkillShellExecution": Setting(
        bool, False, "`true` runs no [command in a skill](skills.md#commands-in-a-body).", live=True, strict=True
    ),
    "skillListingMaxDescChars": Setting(int, 1536, "Where a skill's description is cut for the model.", live=True),
    "skillListingBudgetFraction": Setting(float, 0.01, "The share of the window for the list of skills.", live=True),
    "agent": Setting(str, None, "The kind of [subagent](subagents.md) that runs the main session, like `--agent`."),
    "subagentStatusLine.command": Setting(
        str, "", "A shell command that writes the [rows of running subagents](subagents.md#their-rows).", live=True
    ),
    "enableAllProjectMcpServers": Setting(
        bool, False, "Use every [server of `.mcp.json`](mcp.md#approval) unasked.", live=True, strict=False
    ),
    "enabledMcpjsonServers": Setting(list, [], "Servers of `.mcp.json` to use unasked.", live=True),
    "disabledMcpjsonServers": Setting(list, [], "Servers of `.mcp.json` never to use.", untrusted=True, live=True),
    "allowedMcpServers": Setting(list, None, "The only [MCP servers](mcp.md#policy) to use.", live=True, entries=dict),
    "deniedMcpServers": Setting(list, [], "MCP servers never to use.", untrusted=True, live=True, entries=dict),
    "allowManagedMcpServersOnly": Setting(
        bool, False, "In managed settings, only their `allowedMcpServers` count.", personal=True
    ),
    "managedMcpServers": Setting(dict, None, "In managed settings, servers for everyone.", personal=True, entries=dict),
    "channelsEnabled": Setting(bool, False, "In managed settings, allows [channels](mcp.md#channels).", personal=True),
    "allowedChannelPlugins": Setting(
        list, None, "In managed settings, the only channels, as `{plugin, marketplace}`.", personal=True, entries=dict
    ),
    "enabledPlugins": Setting(
        dict, {}, "`true` or `false` for each [plugin](plugins.md), by `name@marketplace`.", live=True
    ),
    "extraKnownMarketplaces": Setting(
        dict, {}, "More marketplaces by name, each as `{source, autoUpdate}`.", live=True, entries=dict
    ),
    "pluginConfigs": Setting(
        dict, {}, "Each plugin's [`options`](plugins.md#options), by its id.", live=True, personal=True, entries=dict
    ),
    "strictKnownMarketplaces": Setting(
        list,
        None,
        "In managed settings, the [only marketplaces](plugins.md#for-administrators).",
        personal=True,
        entries=dict,
    ),
    "blockedMarketplaces": Setting(
        list, [], "In managed settings, marketplaces that may not be used.", personal=True, entries=dict
    ),
    "disableSideloadFlags": Setting(
        bool,
        False,
        "In managed settings, `true` refuses `--plugin-dir`, `--plugin-url`, `--agents`, `--mcp-config`.",
        personal=True,
    ),
    "strictPluginOnlyCustomization": Setting(
        list,
        [],
        "In managed settings, which of `skills`, `agents`, `hooks` and `mcp` only plugins may add. `true` is all.",
        personal=True,
        whole=("skills", "agents", "hooks", "mcp"),
    ),
    "worktree.baseRef": Setting(
        str, "fresh", "Where a worktree starts: origin's default branch, or `head`.", ("fresh", "head"), live=True
    ),
    "worktree.symlinkDirectories": Setting(
        list, [], "Folders that a worktree shares with the main checkout.", live=True
    ),
    "worktree.sparsePaths": Setting(list, [], "The only folders to check out in a worktree.", live=True),
}
