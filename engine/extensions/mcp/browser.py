"""Opens a web page that the user has agreed to see."""

from __future__ import annotations

import shlex
import subprocess
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress


def open_page(url: str, env: Mapping[str, str]) -> None:
    """Not `webbrowser`, which would give the terminal to a text browser. The address is always shown as well."""

    def run() -> None:
        with suppress(OSError, ValueError):
            opener = shlex.split(env.get("BROWSER") or ("open" if sys.platform == "darwin" else "xdg-open"))
            quiet = subprocess.DEVNULL
            subprocess.run([*opener, url], env=env, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)

    if url.startswith(("https://", "http://")):
        threading.Thread(target=run, name="piton-browser", daemon=True).start()
