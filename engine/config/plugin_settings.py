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
}
