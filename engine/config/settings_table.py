"""Every settings key that Piton reads, declared once. docs/settings.md is made from this table."""

from __future__ import annotations

from typing import Any, NamedTuple

EFFORT_LEVELS = ("low", "medium", "high", "xhigh", "max")


class Setting(NamedTuple):
    kind: type
    default: Any
    description: str
    choices: tuple[str, ...] = ()
    untrusted: bool = False
    """Whether a folder that is not trusted may supply it. True only for what restricts."""


SETTINGS = {
    "model": Setting(str, "default", "A model id or alias."),
    "effortLevel": Setting(str, None, "How hard the model works. Unset, the model's own default.", EFFORT_LEVELS),
    "alwaysThinkingEnabled": Setting(bool, True, "`false` turns thinking off, on models that allow that."),
    "language": Setting(str, None, "The language of the model's replies."),
    "includeGitInstructions": Setting(bool, True, "`false` leaves git guidance and git state out of the prompt."),
    "attribution.commit": Setting(str, "", "Text to end commit messages with."),
    "attribution.pr": Setting(str, "", "Text to end pull request descriptions with."),
    "theme": Setting(str, None, "A [theme](themes.md). Unset, the choice in `~/.claude.json`, else `dark`."),
    "editorMode": Setting(str, None, "`vim` or `normal`. Unset, the choice in `~/.claude.json`.", ("normal", "vim")),
    "vimInsertModeRemaps": Setting(dict, {}, 'Pairs of characters that leave insert mode: `{"jj": "<Esc>"}`.'),
    "env": Setting(dict, {}, "Environment variables for Piton and its commands."),
    "bashOutputMaxChars": Setting(int, None, "Characters of command output that the model gets inline."),
    "fileCheckpointingEnabled": Setting(bool, True, "`false` takes no snapshots, so code cannot be rewound."),
    "cleanupPeriodDays": Setting(int, 30, "Days until an unused session's checkpoints are deleted. At least 1."),
    "permissions.allow": Setting(list, [], "Rules for calls that run unasked."),
    "permissions.ask": Setting(list, [], "Rules for calls that always ask.", untrusted=True),
    "permissions.deny": Setting(list, [], "Rules for calls that are refused.", untrusted=True),
    "permissions.defaultMode": Setting(str, "default", "The permission mode at the start."),
    "permissions.additionalDirectories": Setting(list, [], "More working directories."),
}

# Other keys that Piton lacks are passed over in silence. Someone who sets one of these may be relying on it.
UNSUPPORTED_GUARDS = {
    "hooks.PreToolUse": "those hooks will not check any call",
    "sandbox.enabled": "commands run without a sandbox",
    "apiKeyHelper": "it is not run",
}
