"""Output styles: how the agent writes, and whether it is a programmer at all."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ..config import layers
from ..config.frontmatter import Document
from ..config.load import Config
from ..data import PitonError
from ..permissions.policy import Policy
from ..plugins.active import active_plugins
from .markdown_files import markdown_below, read_text


class Style(NamedTuple):
    name: str
    description: str
    text: str
    keeps_coding: bool = True
    is_forced: bool = False
    """Whether its plugin puts it in the place of the user's choice."""


DEFAULT = Style("Default", "Does the work and reports briefly", "")
BUILT_IN = (
    DEFAULT,
    Style(
        "Concise",
        "The result, in as few words as will do",
        "Give the result and stop. Write nothing between calls, no preamble and no recap. Work as thoroughly as ever, "
        "and still report in full any failure, risk or thing left undone. Go into detail when the user asks for it.",
    ),
    Style(
        "Proactive",
        "Decides the details itself and keeps going",
        "Start on the work at once, without proposing a plan first. Settle routine questions yourself, and list your "
        "assumptions at the end. This changes nothing about approvals, or about asking before what is hard to undo.",
    ),
    Style(
        "Explanatory",
        "Says why, as it works",
        "The user wants to understand this codebase, not only to have it changed. At each real decision, explain in a "
        "few sentences what you chose, what else would have worked, and which of the project's patterns it follows. "
        "Keep to what is particular to this code, and put it in your replies rather than in comments.",
    ),
    Style(
        "Learning",
        "Leaves small parts for you to write",
        "The user is learning by doing. Write the routine parts yourself, but where a task has a piece of a few lines "
        "that takes judgement, leave one TODO(human) comment in its place. Say what the piece must do and what to "
        "weigh, then end your turn and wait. When they have written it, review it honestly and explain what matters.",
    ),
)


def find_styles(config: Config, policy: Policy, warn: Callable[[str], None]) -> list[Style]:
    """Of two with one name, the later counts."""
    styles = {style.name.lower(): style for style in BUILT_IN}
    own = (file for folder in _folders(config) for file in markdown_below(folder / "output-styles", warn))
    prefixes = {file: f"{plugin.name}:" for plugin in active_plugins(config) for file in plugin.styles}
    for file in filter(os.path.isfile, (*prefixes, *own)):
        try:
            if file != Path(os.path.realpath(file)) and policy.hides(file):
                raise PitonError("it links to a file that may not be read")
            document = Document(read_text(file))
        except PitonError as error:
            warn(f"{file} is not loaded: {error}.")
            continue
        name = prefixes.get(file, "") + (document.text("name") or file.stem)
        keeps_coding = document.switch("keep-coding-instructions")
        is_forced = file in prefixes and document.switch("force-for-plugin")
        styles[name.lower()] = Style(name, document.text("description"), document.body, keeps_coding, is_forced)
    return list(styles.values())


def chosen_style(config: Config, policy: Policy, warn: Callable[[str], None]) -> Style:
    name = config.settings.get("outputStyle").strip() or DEFAULT.name
    for style in sorted(find_styles(config, policy, warn), key=lambda style: not style.is_forced):
        if style.is_forced or style.name.lower() == name.lower():
            return style
    warn(f"There is no output style {name}, so the default one is used. /output-style lists them.")
    return DEFAULT


def name_for_scripts(name: str) -> str:
    return "default" if name.strip() in ("", DEFAULT.name) else name


def _folders(config: Config) -> list[Path]:
    project, managed = config.project, layers.MANAGED_FOLDER / ".claude"
    if config.is_safe_mode or config.is_bare:
        return [managed]
    own = [folder / ".claude" for folder in project.up_to_root]
    return [config.paths.claude_dir, *(reversed(own) if config.trusted else ()), managed]
