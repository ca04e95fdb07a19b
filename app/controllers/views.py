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
from ...widgets.working_line import WorkingLine


class Views(NamedTuple):
    transcript: Transcript
    pane: Pane
    working: WorkingLine
    dialog: Dialog
    prompt: Prompt
    status: StatusLine

    @classmethod
    def create(cls, theme: Theme, keymap: Keymap) -> Views:
        look = (theme, keymap)
        return cls(Transcript(*look), Pane(*look), WorkingLine(*look), Dialog(*look), Prompt(*look), StatusLine(*look))
