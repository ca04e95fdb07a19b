"""A real session that kills its own process. A fork server imports this once, so that no kill costs a launch."""

import asyncio
import os
import signal
import sys
import threading
from collections import Counter
from importlib import import_module
from typing import NamedTuple

from piton.engine.config import layers
from piton.engine.config.load import Flags, load_config
from piton.engine.events import TurnEnded
from piton.engine.model.link import trim_sdk
from piton.engine.rewind import Choice
from piton.engine.session import Session

trim_sdk()
for module in ("anthropic._client", "httpcore2", "anyio._backends._asyncio", "rapidfuzz", "yaml", "tree_sitter_bash"):
    import_module(module)
for module in ("model.anthropic_api", "tools.pipeline", "extensions.table", "permissions.command_calls"):
    import_module(f"piton.engine.{module}")

# The first that has a file on the stack is the phase.
PHASES = {
    "restores": ("engine/rewind.py",),
    "compaction": ("engine/compaction.py",),
    "checkpoints": ("engine/changes/",),
    "tools": ("engine/tools/",),
    "streaming": ("engine/model/", "engine/keeping/safety_net.py"),
}
FILE_CALLS = ("open", "os.rename", "os.remove", "os.chmod", "os.mkdir", "os.rmdir", "os.symlink", "os.truncate")


class Fate(NamedTuple):
    phase: str = ""
    moment: int = 0
    """Which of that phase's moments: each event is one, and so is each call that writes to the disk."""
    delay: float = 0
    """The seconds after it, which reach the places between moments."""


def live(project, env, managed, fate, trail):
    """The phase of each moment goes to the file `trail`."""
    layers.MANAGED_FOLDER, os.environ["TMPDIR"] = managed, env["HOME"]
    passed, trail = Counter(), os.open(trail, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND)

    def moment(_=None):
        files, frame = "", sys._getframe()
        while frame := frame.f_back:
            files += frame.f_code.co_filename
        if phase := next((name for name, parts in PHASES.items() if any(part in files for part in parts)), None):
            os.write(trail, f"{phase}\n".encode())
            passed[phase] += 1
            if (phase, passed[phase]) == fate[:2]:
                threading.Timer(fate.delay, die).start() if fate.delay else die()

    def audit(name, arguments):
        if name in FILE_CALLS and (name != "open" or arguments[2] & (os.O_WRONLY | os.O_RDWR)):
            moment()

    sys.addaudithook(audit)
    asyncio.run(work(load_config(project, env, Flags(allowed_tools=("Bash", "Edit"))), moment))
    if fate.phase:  # threads make the number of moments vary a little
        die()


def die():
    os.kill(os.getpid(), signal.SIGKILL)


async def work(config, listener):
    session = Session(config)
    session.listeners.append(listener)
    events, rewinder = session.events(), session.rewinder
    for job in (lambda: session.submit("case-first"), session.compact, lambda: session.submit("case-second")):
        job()
        while not isinstance(event := await anext(events), TurnEnded):
            pass
        assert event.reason == "completed", event
    assert not await rewinder.restore(next(it for it in rewinder.targets() if it.kind == "prompt"), Choice())
    assert not await rewinder.restore(rewinder.redo_target()[0], Choice(is_redo=True))
    await session.close()
