"""The settings for instructions, memory and sessions."""

from __future__ import annotations

from .setting import Setting

SESSION_SETTINGS = {
    "outputStyle": Setting(str, "Default", "The [output style](memory.md#output-styles).", live=True),
    "claudeMdExcludes": Setting(list, [], "Globs of [instruction files](memory.md) to leave out.", live=True),
    "claudeMd": Setting(str, None, "In managed settings, instructions for every session.", personal=True),
    "autoMemoryEnabled": Setting(
        bool, True, "`false` turns [auto memory](memory.md#auto-memory) off.", live=True, strict=False
    ),
    "autoMemoryDirectory": Setting(
        str, None, "Another folder for it. A relative path starts at your home folder.", personal=True
    ),
    "offerSummaryOnResume": Setting(
        bool, True, "`false` resumes a large, stale session without offering to summarise it.", live=True
    ),
    "axScreenReader": Setting(bool, False, "`true` gives [plain lines](screen-readers.md) in place of the screen."),
    "disableAgentView": Setting(bool, False, "`true` turns [background sessions](detached.md) off.", strict=True),
    "disableDeepLinkRegistration": Setting(str, "", "`disable` forbids `piton open --register`."),
}
