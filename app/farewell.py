"""What a front end that has a terminal does once its session is closed."""

from __future__ import annotations

import shlex
import shutil
import sys
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..engine.session import Session


def resume_command(session: Session) -> str:
    """It starts with `piton`, or with its path where that name would not find it, as after `make run`."""
    script = Path(sys.argv[0])
    by_path = [str(script.absolute())] if script.name == "piton" else [sys.executable, "-m", "piton.app"]
    program = ["piton"] if shutil.which("piton", path=session.config.env.get("PATH")) else by_path
    return shlex.join([*program, "--resume", session.log.session_id])


def settle_worktrees(session: Session, *, may_ask: bool) -> None:
    if session.agent.extensions:
        from ..engine.extensions.worktrees.extension import Worktrees
        from .leaving_worktree import leave_worktrees

        leave_worktrees(session.agent.extension(Worktrees), may_ask=may_ask)
