"""`piton attach`, `logs`, `stop`, `respawn` and `rm`."""

from __future__ import annotations

import os
import sys

from ...engine.config.load import Flags, load_config
from ...engine.config.paths import Paths
from ...engine.data import PitonError
from ..launch import current_folder, say
from ..parser import Parser
from . import running
from .job import Job, Order
from .listing import find, standings

ID_HELP = "its id, the start of that, or its name"
LAST_LINES = 20
ABOUT = {
    "attach": "Show a background session in this terminal. One that has ended is started again.",
    "logs": "Print a background session's screen, or what it left there when it ended.",
    "stop": "End background sessions. They stay in the list.",
    "rm": "End background sessions and take them off the list. Their conversations stay.",
    "respawn": "Start a background session again, in its conversation and with this shell's variables.",
}


def parser_for(name: str) -> Parser:
    parser = Parser(f"piton {name}", description=ABOUT[name])
    if name == "respawn":
        which = parser.add_mutually_exclusive_group(required=True).add_argument
        which("id", nargs="?", help=ID_HELP)
        which("--all", action="store_true", help="every running session, but no --exec command")
    else:
        parser.add_argument("id", nargs="+" if name in ("stop", "rm") else 1, help=ID_HELP)
    return parser


def run_attach(argv: list[str]) -> int:
    (job,) = _jobs(argv)
    check_attachable("piton attach")
    if not running.is_running(job):
        if job.read(Order).command:
            raise PitonError(f"It has ended. `piton logs {job.id}` has its output, and `piton respawn` runs it again.")
        _check_available()
        running.start(job, os.environ)
    return attach(job)


def run_logs(argv: list[str]) -> int:
    (job,) = _jobs(argv)
    say(running.output_of(job), sys.stdout)
    return 0


def run_stop(argv: list[str]) -> int:
    for job in _jobs(argv):
        running.stop(job)
        say(f"Stopped {job.id}.", sys.stdout)
    return 0


def run_rm(argv: list[str]) -> int:
    for job in _jobs(argv):
        running.remove(job)
        say(f"Removed {job.id}.", sys.stdout)
    return 0


def run_respawn(argv: list[str]) -> int:
    arguments, paths = parser_for(argv[0]).parse_args(argv[1:]), Paths.from_env(os.environ)
    _check_available()
    sessions = (each for each in standings(paths) if each.is_running and not each.order.command)
    for each in sessions if arguments.all else [find(paths, arguments.id)]:
        running.respawn(each.job, os.environ)
        say(f"Started {each.job.id} again.", sys.stdout)
    return 0


def check_terminal(what: str) -> None:
    if not (os.isatty(0) and os.isatty(1)):
        raise PitonError(f"{what} needs a terminal. Over SSH, use ssh -t.")


def check_attachable(what: str) -> None:
    check_terminal(what)
    if os.environ.get("TERM", "").lower() == "dumb":
        raise PitonError(f"{what} cannot work with TERM=dumb. Use `piton logs`, or `piton stop` and then --resume.")


def attach(job: Job) -> int:
    status = running.server_of(job).attach(job.id)
    if running.is_running(job):
        say(_way_back(job), sys.stderr)
    else:  # its last words went with the pane
        say("\n".join(running.output_of(job).split("\n")[-LAST_LINES:]), sys.stdout)
    return status


def send_off(job: Job) -> int:
    """For a session that has just closed here."""
    try:
        running.start(job, os.environ)
    except PitonError as error:
        raise PitonError(f"{error}\nNothing is lost: `piton respawn {job.id}` tries again.") from error
    return announce(job)


def announce(job: Job) -> int:
    """Standard output has the id alone, for scripts."""
    say(job.id, sys.stdout)
    say(_way_back(job), sys.stderr)
    return 0


def _way_back(job: Job) -> str:
    return f"It runs in the background. `piton attach {job.id}` opens it, and `piton agents` lists all."


def _check_available() -> None:
    running.check_available(load_config(current_folder(), os.environ, Flags(), offline=True))


def _jobs(argv: list[str]) -> list[Job]:
    arguments, paths = parser_for(argv[0]).parse_args(argv[1:]), Paths.from_env(os.environ)
    return list(dict.fromkeys(find(paths, wanted).job for wanted in arguments.id))
