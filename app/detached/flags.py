"""--bg, --exec and --tmux. The same command line runs again in the background, where they do nothing."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace

from ...engine.config.load import Config, Flags
from ...engine.data import PitonError
from .job import Job, Order, own_job


def add_background_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--bg", "--background", dest="background", action="store_true", help="start in the background; print its id")
    add("--exec", metavar="COMMAND", help="with --bg: run a shell command in the place of a session")
    # As an optional value, "classic" would make the flag swallow a prompt.
    add("--tmux", "--tmux=classic", action="store_true", help="with --worktree: start in the background, and attach")


def start_elsewhere(config: Config, arguments: Namespace) -> int | None:
    """The exit status, or None if the session is to run in this process."""
    if own_job(config.launch_env) or not (arguments.background or arguments.tmux or arguments.exec is not None):
        return None
    from .running import check_available, start
    from .subcommands import announce, attach, check_attachable

    _check(config, arguments)
    check_available(config)
    if not arguments.background:
        check_attachable("--tmux")
    name = arguments.name or arguments.exec or arguments.prompt or arguments.worktree or ""
    job = Job.create(config.paths, Order(str(config.origin.cwd), sys.argv[1:], arguments.exec or "", name))
    start(job, config.launch_env)
    return announce(job) if arguments.background else attach(job)


def _check(config: Config, arguments: Namespace) -> None:
    """What is wrong is better said here than in a pane that nobody watches."""
    from ...engine.history.store import latest_log
    from ...engine.keeping.resuming import locate

    flag = "--bg" if arguments.background else "--tmux"
    if arguments.exec is not None and not (arguments.background and arguments.exec.strip()):
        raise PitonError("--exec needs --bg and a command: piton --bg --exec 'make test'.")
    has_session_flags = config.flags._replace(name=None, bare=False, safe_mode=False) != Flags()
    if arguments.exec and (arguments.prompt or has_session_flags):
        raise PitonError(
            "--exec starts no session, so it takes no prompt and no flag but --name. Quote the whole command."
        )
    if arguments.print:
        raise PitonError(f"{flag} and --print conflict. Leave out -p: {flag} takes the prompt as it is.")
    if arguments.demo:
        raise PitonError("The demo cannot run in the background.")
    if arguments.tmux and arguments.worktree is None:
        raise PitonError("--tmux needs --worktree. Without one, use --bg and `piton attach`.")
    if arguments.latest:
        latest_log(config, drafts_count=True)
    elif arguments.resume:
        locate(config, arguments.resume)
