"""/status"""

from __future__ import annotations

import platform

from ...engine import VERSION
from ...engine.config.settings_table import SETTINGS
from ...engine.session import Session


def status_rows(session: Session) -> list[tuple[str, str]]:
    config, status, endpoint = session.config, session.status(), session.models.endpoint
    sources = dict.fromkeys(source.name for key in SETTINGS for _, source in config.settings.layers(key))
    switches = [
        "opusplan" * session.models.has_planner,
        f"effort {status.effort}" * bool(status.effort),
        "fast" * status.fast,
        "no thinking" * status.thinking_off,
    ]
    window = f" of {status.context_window:,}" if status.context_window else ""
    rows = [
        ("Version", f"Piton {VERSION}, Python {platform.python_version()}"),
        ("Session", session.log.session_id),
        ("Folder", ", ".join(filter(None, [status.folder, status.branch, "not trusted" * (not config.trusted)]))),
        ("Model", ", ".join(filter(None, [session.model.id, *switches]))),
        ("Context", f"{status.context_tokens:,}{window} tokens"),
        ("Cost", "unknown" if status.cost is None else f"{'about ' * status.cost_estimated}${status.cost:.2f}"),
        ("Permissions", status.mode_label + ", sandboxed" * status.sandboxed),
        ("Server", endpoint.label if endpoint else "none"),
        ("Connection", session.connection),
        ("Key", f"from {endpoint.key_source}" if endpoint else "none"),
        ("Settings", ", ".join(sources) or "the defaults"),
    ]
    return rows + [("Problem", warning.text) for warning in session.warnings()]
