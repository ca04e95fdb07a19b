"""The sandbox on macOS: a layout as a Seatbelt profile, in which the last rule that matches decides."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from .layout import Layout

PROGRAM = "/usr/bin/sandbox-exec"
BASE = """\
(version 1)
(deny default)
(allow process-exec process-fork sysctl-read ipc-posix-shm ipc-posix-sem user-preference-read pseudo-tty)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow signal process-info* (target same-sandbox))
(allow file-read-metadata)"""
DEVICES = r'(allow file-read* file-write-data file-ioctl (regex #"^/dev/(null|zero|u?random|tty|ptmx|fd/[0-9]+)$"))'
SERVICES = (
    "com.apple.system.opendirectoryd.libinfo",
    "com.apple.system.opendirectoryd.membership",
    "com.apple.system.notification_center",
    "com.apple.system.logger",
    "com.apple.logd",
    "com.apple.bsd.dirhelper",
)
RULES = {
    "write": "(allow file-read* file-write* {0})",
    "read": "(allow file-read* {0})\n(deny file-write* {0})",
    "none": "(deny file-read-data file-read-xattr file-write* {0})",
}


def profile(
    layout: Layout, proxy_port: int, *, sockets: Sequence[Path], local_ports: bool, services: Sequence[str]
) -> str:
    lines = [BASE]
    lines += [RULES[right].format(f"(subpath {_quoted(path)})") for path, right in layout.rights.items()]
    lines += [f"(deny file-write-unlink (literal {_quoted(path)}))" for path in layout.rights]
    lines += [f"(deny file-write* (subpath {_quoted(path)}))" for path in sorted(layout.watched)]
    lines += [DEVICES, f'(allow network-outbound (remote ip "localhost:{proxy_port}"))']
    if local_ports:
        lines.append('(allow network-bind network-inbound (local ip "localhost:*"))')
        lines.append('(allow network-outbound (remote ip "localhost:*"))')
    if sockets:
        lines.append("(allow system-socket (socket-domain AF_UNIX))")
    for path in sockets:
        lines.append(f"(allow network-bind (local unix-socket (subpath {_quoted(path)})))")
        lines.append(f"(allow network-outbound (remote unix-socket (subpath {_quoted(path)})))")
    for name in (*SERVICES, *services):
        kind = "global-name-prefix" if name.endswith("*") else "global-name"
        lines.append(f"(allow mach-lookup ({kind} {_quoted(name.removesuffix('*'))}))")
    return "\n".join(lines) + "\n"


def _quoted(text: Path | str) -> str:
    return '"' + str(text).replace("\\", "\\\\").replace('"', '\\"') + '"'
