"""Keeps other programs from reaching anything but the scripted API."""

import os
import socket
import sys


def leave_the_network() -> None:
    """Start this script again in a private network namespace, unless it is in one."""
    if len(socket.if_nameindex()) > 1 and "RACE_ISOLATED" not in os.environ:
        isolate = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else [])]
        os.execvpe(
            "unshare",
            [*isolate, "sh", "-c", 'ip link set lo up && exec "$@"', "sh", sys.executable, *sys.orig_argv[1:]],
            os.environ | {"RACE_ISOLATED": "1"},
        )
