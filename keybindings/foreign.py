"""Names that are valid in a user's keybindings.json but that are not Piton's own."""

RENAMED_ACTIONS = {
    "messageSelector:up": "select:previous",
    "messageSelector:down": "select:next",
    "messageSelector:top": "select:first",
    "messageSelector:bottom": "select:last",
    "messageSelector:select": "select:accept",
    "diff:viewDetails": "select:accept",
    "diff:back": "diff:dismiss",
    "scroll:halfPageUp": "scroll:pageUp",
    "scroll:halfPageDown": "scroll:pageDown",
    "app:redraw": "chat:clearInput",
    "settings:close": "select:cancel",
    "chat:clearScreen": "chat:clearInput",
}

# Claude Code has these, and Piton has nothing for them to act on.
CONTEXTS = (
    *("AbovePrompt", "AbovePromptInput", "AbovePromptSelect", "Attachments", "DiffPanel", "Doctor"),
    *("Footer", "Pane", "PaneField", "Plugin", "Tabs"),
)
_ACTIONS = {
    "abovePrompt": "toggle focus next previous press leave highlightNext highlightPrevious",
    "agents": "switchView togglePin find rename previousGroup nextGroup",
    "app": "toggleBrief toggleTeammatePreview diffFileListUp diffFileListDown toggleReplTab "
    "toggleDiffNoiseFilter toggleDiffPreSession cycleDiffBase",
    "attachments": "next previous remove exit",
    "confirm": "previousField toggleExplanation",
    "doctor": "fix",
    "effortSlider": "toggleUltracode",
    "footer": "next previous up down openSelected clearSelection close dismiss",
    "pane": "next previous scrollUp scrollDown pageUp pageDown top bottom grow shrink close",
    "permission": "toggleDebug",
    "plugin": "toggle install favorite",
    "settings": "search retry fixUsage periodDay periodWeek sortByTokens",
    "tabs": "next previous",
    "voice": "pushToTalk",
}
ACTIONS = [f"{group}:{name}" for group, names in _ACTIONS.items() for name in names.split()]
