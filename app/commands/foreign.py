"""Claude Code's commands that Piton lacks. Someone who types one is told so, not offered a look-alike."""

from collections.abc import Iterable

HOSTED = """
artifacts artifact-capabilities artifact-diagramming autofix-pr chrome claude-in-chrome design design-login design-sync
slides desktop app mobile ios android install-github-app install-slack-app web-setup remote-control rc remote-env
teleport tp schedule routines ultrareview upgrade usage-credits rate-limit-options privacy-settings passes voice radio
stickers bug share feedback
"""
OTHERS = """
auto-mode-setup color deep-research heapdump ide import insights list-agents peers
powerup release-notes run-skill-generator scroll-speed setup-bedrock setup-vertex skill-doctor
team-onboarding tui workflows workflow-authoring claude-api dataviz plugin-authoring
"""
INSTEAD = {
    "tui": "It is always full screen.",
    "color": "Set promptBorder in a theme of your own: see /theme.",
    "scroll-speed": "Set CLAUDE_CODE_SCROLL_SPEED to the rows that a notch of the wheel should scroll.",
}


class Bindable:
    """The names that a key may run. Skills load later, and can take any, so only Claude Code's own are doubted."""

    def __init__(self, known: Iterable[str] = ()) -> None:
        self._known = set(known)

    def __contains__(self, name: object) -> bool:
        return name in self._known or not why_lacking(str(name))


def why_lacking(name: str) -> str | None:
    if name in HOSTED.split():
        return f"Piton has no command /{name}. In Claude Code it needs Anthropic's hosted services."
    if name in OTHERS.split():
        return f"Piton has no command /{name}, which is one of Claude Code's. {INSTEAD.get(name, '')}".rstrip()
    return None
