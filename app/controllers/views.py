"""The widgets of the screen, from top to bottom."""

from __future__ import annotations

from typing import NamedTuple

from ...keybindings.keymap import Keymap
from ...themes.theme import Theme
from ...widgets.dialogs.dialog import Dialog
from ...widgets.pane import Pane
from ...widgets.prompt.view import Prompt
from ...widgets.status_line import StatusLine
from ...widgets.transcript.view import Transcript
from ...widgets.work_list import WorkList
from ...widgets.working_line import WorkingLine


class Views(NamedTuple):
    transcript: Transcript
    pane: Pane
    working: WorkingLine
    work: WorkList
    dialog: Dialog
    prompt: Prompt
    status: StatusLine

    @classmethod
    def create(cls, theme: Theme, keymap: Keymap) -> Views:
        kinds = (Transcript, Pane, WorkingLine, WorkList, Dialog, Prompt, StatusLine)
        return cls._make(kind(theme, keymap) for kind in kinds)
