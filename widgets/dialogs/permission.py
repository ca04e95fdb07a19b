"""What a permission dialog shows: the whole command, the whole diff, the whole input, or the path."""

from __future__ import annotations

import re

from ...engine.events import PermissionAsked
from ..diff.unified import diff_counts
from ..diff.viewer import DiffViewer
from ..lines import Line, wrap
from ..subjects import short_path, subject_of, tool_label, value_text
from ..syntax import highlight
from ..viewport import Block, Drawn, Viewport
from .dialog import Form, fact, paragraph

LONGEST_TITLE_PATH = 50
NO_RULE = re.compile(r"no rule allows (?:it|this edit|`(.*?)…?`)")


def permission_form(question: PermissionAsked, cwd: str, viewer: DiffViewer | None, asker: str = "") -> Form:
    """`asker` names the subagent, if it is one that asks."""
    kind, target = question.access
    path = short_path(target, cwd)
    body: list[Block]
    cautions = [f"The subagent {asker} asks. Declining stops only this call."] * bool(asker)
    if kind == "run":
        title: Line = [("Run this command?", "bold")]
        if question.arguments.get("run_in_background"):
            title = [("Run this command in the background?", "bold")]
        body = [Drawn(lambda width: [row for line in highlight(target, "bash") for row in wrap(line, width)])]
        if description := question.arguments.get("description"):
            body.append(paragraph((description, "italic inactive"), gap=False))
    elif kind == "connect":
        title = [("Let the sandboxed command reach this host?", "bold")]
        body = [paragraph((target, ""), gap=False)]
    elif kind in ("use", "confirm"):
        title = [(f"Allow {tool_label(question.tool)}?", "bold")]
        body = [fact(name, value_text(value, indent=2)) for name, value in question.arguments.items()]
        body = body or [paragraph(("It takes no input.", "inactive"), gap=False)]
    elif viewer:
        verb = "Create" if viewer.diff.created else "Edit"
        is_long = len(path) > LONGEST_TITLE_PATH
        title = [(f"{verb} {'this file' if is_long else path}?", "bold"), (" ", ""), *diff_counts(viewer.diff)]
        body = []
        cautions += [f"The file is {path}."] * is_long
    else:
        title = [(f"Allow {question.tool}?", "bold")]
        body = [paragraph((subject_of(question.arguments, cwd, question.tool), ""), gap=False)]
    cautions += [f"This path leads to {question.leads_to}."] * bool(question.leads_to)
    cautions += [f"Asking because {question.reason}."] * _is_news(question.reason, target)
    cautions += [question.caution] * bool(question.caution)
    title = [("Subagent: ", "bold claude"), *title] if asker else title
    return Form(title, viewer or Viewport(body), caution=" ".join(cautions))


def _is_news(reason: str, target: str) -> bool:
    """That no rule allows the call goes without saying. Which later part of a command lacks one does not."""
    usual = NO_RULE.fullmatch(reason)
    return not target.lstrip().startswith(usual[1] or "") if usual else bool(reason)
