"""Every settings key that Piton reads, declared once. docs/settings.md is made from this table."""

from __future__ import annotations

from typing import Any

from .extension_settings import EXTENSION_SETTINGS
from .model_settings import MODEL_SETTINGS
from .sandbox_settings import SANDBOX_SETTINGS
from .session_settings import SESSION_SETTINGS
from .setting import Setting
from .telemetry_settings import TELEMETRY_SETTINGS

EFFORT_LEVELS = ("low", "medium", "high", "xhigh", "max")
NOTIFICATION_CHANNELS = (
    *("auto", "terminal_bell", "iterm2", "iterm2_with_bell", "kitty", "ghostty", "notifications_disabled"),
)


def _live(kind: type, default: Any, description: str, choices: tuple[str, ...] = ()) -> Setting:
    return Setting(kind, default, description, choices, live=True)


SETTINGS = {
    "model": Setting(str, "default", "A model id or alias."),
    "effortLevel": _live(str, None, "How hard the model works. Unset, the model's own default.", EFFORT_LEVELS),
    "alwaysThinkingEnabled": _live(bool, True, "`false` turns thinking off, on models that allow that."),
    "fastMode": Setting(bool, False, "Start in fast mode: quicker replies at twice the price."),
    "fastModePerSessionOptIn": Setting(bool, False, "`true` starts every session with fast mode off."),
    "language": Setting(str, None, "The language of the model's replies."),
    "includeGitInstructions": Setting(bool, True, "`false` leaves git guidance and git state out of the prompt."),
    "attribution.commit": Setting(str, "", "Text to end commit messages with."),
    "attribution.pr": Setting(str, "", "Text to end pull request descriptions with."),
    "theme": _live(str, None, "A [theme](themes.md). Unset, `dark`."),
    "editorMode": _live(str, None, "`vim` gives the prompt [vim's keys](vim.md). Unset, `normal`.", ("normal", "vim")),
    "vimInsertModeRemaps": Setting(
        dict, {}, 'Your pairs of characters that leave insert mode: `{"jj": "<Esc>"}`.', live=True, personal=True
    ),
    "viewMode": _live(
        str,
        None,
        "`verbose` unfolds everything, and `focus` shows only the last turn.",
        ("default", "verbose", "focus"),
    ),
    "verbose": _live(bool, False, "`true` is the same as the `viewMode` `verbose`, where that is unset."),
    "showThinkingSummaries": _live(bool, None, "`true` shows thinking whole, `false` as one row. Unset, three rows."),
    "showTurnDuration": _live(bool, None, "Whether a turn ends with its time. Unset, only one of 30 seconds or more."),
    "syntaxHighlightingDisabled": _live(bool, False, "`true` shows code and diffs without syntax colours."),
    "autoScrollEnabled": _live(bool, True, "`false` keeps the transcript still while output arrives."),
    "wheelScrollAccelerationEnabled": _live(
        bool, True, "`false` scrolls the same distance however fast the wheel turns."
    ),
    "copyOnSelect": _live(bool, True, "`false` keeps a selection off the clipboard until you copy it."),
    "prefersReducedMotion": _live(bool, False, "`true` stills the spinner."),
    "spinnerVerbs.verbs": _live(list, [], "Words for the working line while the model is busy. Each turn picks one."),
    "spinnerVerbs.mode": _live(
        str, "append", "Whether they join Piton's own words or replace them.", ("append", "replace")
    ),
    "spinnerTipsOverride.tips": _live(list, [], "Tips to show under the working line. Piton has none of its own."),
    "spinnerTipsEnabled": _live(bool, True, "`false` hides those tips."),
    "companyAnnouncements": Setting(list, [], "One of these is shown at the start."),
    "preferredNotifChannel": _live(
        str, "auto", "How Piton [calls you](terminal.md#notifications).", NOTIFICATION_CHANNELS
    ),
    "terminalProgressBarEnabled": _live(bool, True, "`false` leaves the terminal's own progress bar alone."),
    "statusLine.command": _live(str, "", "A shell command that prints your [status line](terminal.md#status-line)."),
    "statusLine.padding": _live(int, 0, "Spaces before each of its rows."),
    "statusLine.refreshInterval": _live(int, None, "Seconds between runs while nothing else changes."),
    "statusLine.hideVimModeIndicator": _live(bool, False, "`true` hides vim's mode, for a command that shows it."),
    "prUrlTemplate": _live(
        str, "", "The pull request's link, from `{host}`, `{owner}`, `{repo}`, `{number}` and `{url}`."
    ),
    "fileSuggestion.command": _live(str, "", "A shell command that [lists the files](prompt.md#files) for `@`."),
    "respectGitignore": _live(bool, True, "`false` lets `@` offer ignored files."),
    "emojiCompletionEnabled": _live(bool, True, "`false` leaves `:name:` as it is typed."),
    "respondToBashCommands": _live(bool, True, "`false` adds a `!` command's output without asking for a reply."),
    "promptSuggestionEnabled": _live(bool, False, "`true` suggests your next prompt, for one more request a turn."),
    "awaySummaryEnabled": _live(bool, False, "`true` adds a recap once you have left a finished turn for 3 minutes."),
    "externalEditorContext": _live(bool, False, "`true` shows the last reply below the draft in your editor."),
    "autoCompactEnabled": _live(bool, True, "`false` [compacts](context.md) only when you ask."),
    "autoCompactWindow": _live(int, None, "Compact as if the window held this many tokens, from 100,000."),
    "env": Setting(dict, {}, "Environment variables for Piton and its commands."),
    "bashOutputMaxChars": Setting(int, None, "Characters of command output that the model gets inline."),
    "fileCheckpointingEnabled": Setting(bool, True, "`false` takes no snapshots, so code cannot be rewound."),
    "cleanupPeriodDays": Setting(
        int, 30, "Days until an unused session's checkpoints, and old pastes, are deleted; sessions too, if you set it."
    ),
    "passApiKeyToCommands": Setting(
        bool, False, "`true` leaves the API key in the environment of commands.", personal=True
    ),
    "permissions.allow": _live(list, [], "[Rules](rules.md) for calls that run unasked."),
    "permissions.ask": Setting(list, [], "Rules for calls that always ask.", untrusted=True, live=True),
    "permissions.deny": Setting(list, [], "Rules for calls that are refused.", untrusted=True, live=True),
    "permissions.defaultMode": Setting(str, "default", "The permission mode at the start."),
    "permissions.additionalDirectories": Setting(list, [], "More working directories."),
    "permissions.blockReadsOutsideWorkingDirectories": Setting(
        bool, False, "`true` refuses the file tools' reads elsewhere, and makes commands' ask.", strict=True
    ),
    "permissions.disableBypassPermissionsMode": Setting(
        str, None, "`disable` forbids that mode.", ("disable",), untrusted=True
    ),
    "permissions.disableAutoMode": Setting(str, None, "`disable` forbids auto mode.", ("disable",), untrusted=True),
    "disableAutoMode": Setting(str, None, "The same.", ("disable",), untrusted=True),
    "skipDangerousModePermissionPrompt": Setting(
        bool, False, "`true` skips the warning before bypass mode.", personal=True
    ),
    "allowManagedPermissionRulesOnly": Setting(bool, False, "In managed settings, `true` ignores all other rules."),
    "plansDirectory": Setting(str, None, "Where plans are kept, from the project's root. Unset, `~/.piton/plans`."),
    "showClearContextOnPlanAccept": _live(
        bool, True, "`false` hides the choice to carry a plan out in a fresh context."
    ),
    "useAutoModeDuringPlan": Setting(
        bool,
        True,
        "Whether plan mode, in a session that uses auto mode, lets the classifier decide commands.",
        personal=True,
    ),
    "askUserQuestionTimeout": _live(
        str, "never", "How long the agent's questions wait for you.", ("never", "60s", "5m", "10m")
    ),
    **{
        f"autoMode.{section}": Setting(list, [], f"[Auto mode](modes.md#auto-mode): {what}.", live=True, personal=True)
        for section, what in (
            ("environment", "what you trust"),
            ("allow", "exceptions to `soft_deny`"),
            ("soft_deny", "what is blocked unless you ask for it"),
            ("hard_deny", "what is always blocked"),
        )
    },
    "autoMode.classifyAllShell": Setting(
        bool, False, "`true` suspends every allow rule for commands in auto mode.", live=True, personal=True
    ),
    **MODEL_SETTINGS,
    **SESSION_SETTINGS,
    **EXTENSION_SETTINGS,
    **SANDBOX_SETTINGS,
    **TELEMETRY_SETTINGS,
}
