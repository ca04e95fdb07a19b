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
    "chat:clearScreen": "chat:clearInput",
}

# Claude Code has these, and Piton has nothing for them to act on.
CONTEXTS = (
    *("AbovePrompt", "AbovePromptInput", "AbovePromptSelect", "Agents", "Attachments", "DiffPanel", "Doctor"),
    *("EffortSlider", "Footer", "Pane", "PaneField", "Plugin", "Settings", "Tabs", "Task", "Transcript"),
)
_ACTIONS = {
    "abovePrompt": "toggle focus next previous press leave highlightNext highlightPrevious",
    "agents": "switchView togglePin find rename previousGroup nextGroup",
    "app": "redraw toggleTodos toggleBrief toggleTeammatePreview diffFileListUp diffFileListDown toggleReplTab "
    "toggleDiffNoiseFilter toggleDiffPreSession cycleDiffBase",
    "attachments": "next previous remove exit",
    "chat": "sendNow killAgents imagePaste fastMode thinkingToggle",
    "confirm": "toggle previousField toggleExplanation",
    "doctor": "fix",
    "effortSlider": "decreaseEffort increaseEffort toggleUltracode thisSessionOnly",
    "footer": "next previous up down openSelected clearSelection close dismiss",
    "historySearch": "cancel",
    "pane": "next previous scrollUp scrollDown pageUp pageDown top bottom grow shrink close",
    "permission": "toggleDebug",
    "plugin": "toggle install favorite",
    "selection": "copy clear extendLeft extendRight extendUp extendDown extendLineStart extendLineEnd",
    "settings": "search retry fixUsage close periodDay periodWeek sortByTokens",
    "tabs": "next previous",
    "task": "background",
    "theme": "toggleSyntaxHighlighting",
    "transcript": "toggleShowAll exit",
    "voice": "pushToTalk",
}
ACTIONS = [f"{group}:{name}" for group, names in _ACTIONS.items() for name in names.split()]
