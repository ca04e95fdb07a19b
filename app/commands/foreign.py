"""Claude Code's commands that Piton lacks. Someone who types one is told so, not offered a look-alike."""

HOSTED = """
artifacts artifact-capabilities artifact-diagramming autofix-pr chrome claude-in-chrome design design-login design-sync
slides desktop app mobile ios android install-github-app install-slack-app web-setup remote-control rc remote-env
teleport tp schedule routines ultrareview upgrade usage-credits rate-limit-options privacy-settings passes voice radio
stickers bug share feedback
"""
OTHERS = """
advisor agents auto-mode-setup background bg batch code-review review color debug deep-research fewer-permission-prompts
fork goal heapdump hooks ide import insights list-agents peers loop proactive mcp plugin powerup release-notes
reload-plugins reload-skills run verify run-skill-generator scroll-speed security-review setup-bedrock setup-vertex
simplify skill-doctor skills statusline stop subtask tasks bashes team-onboarding tui update-config workflows
workflow-authoring claude-api dataviz plugin-authoring
"""
INSTEAD = {
    "tui": "It is always full screen.",
    "color": "Set promptBorder in a theme of your own: see /theme.",
    "scroll-speed": "Set CLAUDE_CODE_SCROLL_SPEED to the rows that a notch of the wheel should scroll.",
    "statusline": "Use /config statusLine.command=YOUR_COMMAND.",
}


def why_lacking(name: str) -> str | None:
    if name in HOSTED.split():
        return f"Piton has no command /{name}. In Claude Code it needs Anthropic's hosted services."
    if name in OTHERS.split():
        return f"Piton has no command /{name}, which is one of Claude Code's. {INSTEAD.get(name, '')}".rstrip()
    return None
