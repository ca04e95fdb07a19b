"""What a permission dialog shows: the whole command, the whole diff, or the path."""

from __future__ import annotations

from ...engine.events import PermissionAsked
from ..diff.unified import diff_blocks, diff_counts
from ..lines import Line, wrap
from ..subjects import short_path, subject_of
from ..syntax import highlight
from ..viewport import Block, Drawn, Viewport
from .dialog import Form, paragraph

LONGEST_TITLE_PATH = 50


def permission_form(question: PermissionAsked, cwd: str) -> Form:
    kind, target = question.access
    path = short_path(target, cwd)
    body: list[Block]
    if kind == "run":
        title: Line = [("Run this command?", "bold")]
        if question.arguments.get("run_in_background"):
            title = [("Run this command in the background?", "bold")]
        body = [Drawn(lambda width: [row for line in highlight(target, "bash") for row in wrap(line, width)])]
        if description := question.arguments.get("description"):
            body.append(paragraph((description, "inactive"), gap=False))
    elif diff := question.diff:
        verb = "Create" if diff.created else "Edit"
        is_long = len(path) > LONGEST_TITLE_PATH
        title = [(f"{verb} {'this file' if is_long else path}?", "bold"), (" ", ""), *diff_counts(diff)]
        body = [paragraph((path, "bold"), gap=False)] if is_long else []
        body += [paragraph((diff.note, "warning"), gap=False)] if diff.note else []
        body += diff_blocks(diff) or [paragraph(("No lines change.", "inactive"), gap=False)]
    else:
        title = [(f"Allow {question.tool}?", "bold")]
        body = [paragraph((subject_of(question.arguments, cwd), ""), gap=False)]
    if question.leads_to:
        body.insert(0, paragraph((f"This path leads to {question.leads_to}", "warning"), gap=False))
    return Form(title, Viewport(body), caution=f"Asking because {question.reason}." if question.reason else "")
