"""The bottom rows: what the user's command prints, then model, mode, context, cost, folder and branch."""

from __future__ import annotations

from ..engine.data import counted
from ..engine.events import PullRequest, Status
from ..themes.foreign import link
from .lines import Line, Span, fit, joined, spread, width_of
from .numbers import short_count
from .panel import Panel

CONTEXT_WARNING = 0.8
LONGEST_MODEL_NAME = 24
MODE_STYLES = {
    "acceptEdits": "autoAccept",
    "plan": "planMode",
    "auto": "warning",
    "dontAsk": "warning",
    "bypassPermissions": "bold error",
}
# The mark differs as well as the colour.
REVIEW_MARKS = {
    "approved": (" ✓", "success"),
    "changes_requested": (" ✗", "error"),
    "draft": (" draft", "inactive"),
    "pending": ("", "warning"),
}


class StatusLine(Panel):
    status: Status | None = None
    pull_request: PullRequest | None = None
    printed: tuple[Line, ...] = ()
    tasks = 0

    def show(self, status: Status) -> None:
        self.status = status
        self.redraw()

    def lines(self, width: int) -> list[Line]:
        printed = [fit(line, width) for line in self.printed[: max(1, self.app.size.height // 4)]]
        return [*printed, self._own_row(self.status, width) if self.status else []]

    def _own_row(self, status: Status, width: int) -> Line:
        model = fit([(status.model, "")], LONGEST_MODEL_NAME)[0]
        mode = (status.mode_label, MODE_STYLES.get(status.mode, "inactive"))
        switches = [("↯ fast" * status.fast, "fastMode"), ("no thinking" * status.thinking_off, "inactive")]
        figures = [
            *switches,
            mode,
            ("sandbox" * status.sandboxed, "success"),
            (counted(self.tasks, "task") * bool(self.tasks), "suggestion"),
            _context(status),
            (_cost(status), "inactive"),
        ]
        badge = [(" ", ""), _badge(self.pull_request)] if self.pull_request else []
        with_effort = (f"{model[0]} {status.effort or ''}".rstrip(), "")
        name = status.folder.rstrip("/").rpartition("/")[2] or "/"
        # The fullest form that fits. In the last one the branch, and then the folder, is cut short.
        for first, folder in ((with_effort, status.folder), (with_effort, name), (model, name)):
            left = [("  ", ""), *joined([first, *figures])]
            right = joined([(folder, "inactive"), (status.branch, "inactive")])
            if width_of(left) + width_of(right + badge) + 2 <= width:
                break
        return spread(left, fit(right, width - width_of(left + badge) - 2) + badge, width)


def _badge(request: PullRequest) -> Span:
    mark, style = REVIEW_MARKS[request.review_state]
    return f"PR #{request.number}{mark}", f"underline {style} {link(request.url)}"


def _context(status: Status) -> tuple[str, str]:
    if not status.context_window:
        return f"{short_count(status.context_tokens)} context", "inactive"
    share = status.context_tokens / status.context_window
    shown = "<1%" if 0 < share < 0.01 else f"{share:.0%}"
    return f"{shown} context", "warning" if share >= CONTEXT_WARNING else "inactive"


def _cost(status: Status) -> str:
    if status.cost is None:
        return "cost unknown"
    return "<$0.01" if 0 < status.cost < 0.005 else f"{'~' * status.cost_estimated}${status.cost:.2f}"
