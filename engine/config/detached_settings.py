"""The settings for background sessions and links."""

from __future__ import annotations

from .setting import Setting

DETACHED_SETTINGS: dict[str, Setting] = {
    "disableAgentView": Setting(bool, False, "`true` turns [background sessions](detached.md) off.", strict=True),
    "disableDeepLinkRegistration": Setting(str, "", "`disable` forbids `piton open --register`."),
}
