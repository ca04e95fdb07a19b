"""The settings for sessions."""

from __future__ import annotations

from .setting import Setting

SESSION_SETTINGS: dict[str, Setting] = {
    "offerSummaryOnResume": Setting(
        bool, True, "`false` resumes a large, stale session without offering to summarise it.", live=True
    ),
}
