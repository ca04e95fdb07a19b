"""Every colour that the screen uses. Names that users' theme files already know keep their meaning."""

from typing import NamedTuple


class Token(NamedTuple):
    purpose: str
    dark: str
    light: str
    """These two are the themes that all others build on."""


TOKENS = {
    "screenBackground": Token("The screen", "#15181e", "#fbfaf7"),
    "text": Token("Ordinary text", "#d9dde5", "#23272f"),
    "inactive": Token("Hints, summaries and thinking", "#8e97a8", "#636b78"),
    "subtle": Token("Rules, gutters and line numbers", "#4d5565", "#b4b8c0"),
    "claude": Token("The accent: logo, spinner, headings", "#6cc7d9", "#0b7285"),
    "suggestion": Token("The selected choice or completion, and links", "#8fb4ff", "#2456c4"),
    "permission": Token("The border of a dialog", "#8fb4ff", "#2456c4"),
    "success": Token("Finished calls and added lines", "#7fcf8e", "#1d7a36"),
    "error": Token("Failures and removed lines", "#f28b8b", "#bf2b35"),
    "warning": Token("Warnings and retries", "#e8c174", "#8f6200"),
    "autoAccept": Token("The accept-edits mode", "#c3a2f5", "#7340c4"),
    "planMode": Token("Plan mode, and the border of a plan", "#6fd0b8", "#0b7260"),
    "fastMode": Token("The fast mode's mark", "#f0b183", "#a04a0b"),
    "bashBorder": Token("The prompt and the mark of a `!` command", "#f29ac4", "#b02a72"),
    "promptBorder": Token("The rules around the prompt", "#3b4250", "#cfd1d4"),
    "userMessageBackground": Token("Behind the user's messages", "#232833", "#ecebe6"),
    "userMessageBackgroundHover": Token(
        "Behind the row under the pointer, where a click would act", "#242a36", "#eeede8"
    ),
    "bashMessageBackgroundColor": Token("Behind a `!` command", "#2b222b", "#f6e9ef"),
    "selectionBg": Token("Behind the selected row of a list, and selected text", "#1f2e52", "#e1e8f5"),
    "diffAdded": Token("Behind added lines", "#17301f", "#e0f4e0"),
    "diffRemoved": Token("Behind removed lines", "#3a1d22", "#fce4e3"),
    "diffAddedWord": Token("Behind the changed part of an added line", "#205232", "#b2e5b6"),
    "diffRemovedWord": Token("Behind the changed part of a removed line", "#662a33", "#f6bcbb"),
    "diffAddedDimmed": Token("Behind added lines of a declined edit", "#1a241f", "#eef4ec"),
    "diffRemovedDimmed": Token("Behind removed lines of a declined edit", "#271d22", "#f7eeec"),
    "codeBackground": Token("Behind code blocks", "#1b1f27", "#f2f1ec"),
    "codeInline": Token("Code within a sentence", "#e3bd8a", "#96500e"),
    "codeKeyword": Token("Keywords", "#c3a2f5", "#7340c4"),
    "codeString": Token("Strings", "#a5d494", "#2a6e28"),
    "codeNumber": Token("Numbers and constants", "#f0b183", "#a04a0b"),
    "codeComment": Token("Comments", "#a1a9b8", "#636b78"),
    "codeFunction": Token("Functions and tags", "#8fb4ff", "#2456c4"),
    "codeType": Token("Types and built-ins", "#6cc7d9", "#0b6a7c"),
}
SYNTAX_TOKENS = ("codeKeyword", "codeString", "codeNumber", "codeComment", "codeFunction", "codeType")
