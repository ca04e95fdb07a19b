"""The settings for plugins."""

from __future__ import annotations

from .setting import Setting

PLUGIN_SETTINGS = {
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
}
