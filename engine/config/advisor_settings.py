"""The setting for the advisor."""

from __future__ import annotations

from .setting import Setting

ADVISOR_SETTINGS = {
    "advisorModel": Setting(str, "", "A model that the agent may [consult](unattended.md#the-advisor).", live=True),
}
