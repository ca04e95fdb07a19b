"""The settings for hooks."""

from __future__ import annotations

from .setting import Setting

HOOK_SETTINGS = {
    "hooks": Setting(dict, {}, "Your [hooks](hooks.md). Those of all files add up.", live=True, entries=object),
    "disableAllHooks": Setting(
        bool, False, "`true` runs no hooks but managed ones, nor `statusLine` or `fileSuggestion`.", live=True
    ),
    "allowManagedHooksOnly": Setting(bool, False, "In managed settings, `true` ignores all other hooks.", live=True),
    "allowedHttpHookUrls": Setting(list, None, "The only URLs that hooks may post to, with `*`.", live=True),
    "httpHookAllowedEnvVars": Setting(list, None, "The only variables that hooks' headers may hold.", live=True),
}
