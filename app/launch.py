"""What a front end needs to start a session, and the process around it."""

from __future__ import annotations

import asyncio
import gc
import logging
import signal
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TextIO

from ..engine import VERSION
from ..engine.config.load import Config
from ..engine.data import PitonError
from ..engine.events import Notice
from ..engine.files import private_opener
from ..engine.history.log import SessionLog
from ..engine.history.prompts import Draft
from ..engine.model.provider import Provider
from ..engine.model.request import Choices
from ..engine.permissions.rules import Verdict
from ..widgets.safe_text import printable

logger = logging.getLogger("piton")

RESTART = "restart"
"""The App's result, when the process is to start again. Any other is the id of the background session to start."""
RESTART_VARIABLE = "PITON_RESTART"


class Carried(NamedTuple):
    """What goes along from the session that was left."""

    choices: Choices
    model: str = ""
    mode: str = ""
    uses_login: bool = False
    """Whether /login has put what is stored in the place of the environment's key."""
    plan_file: Path | None = None
    draft: Draft = Draft()
    notice: Notice | None = None
    rules: Sequence[tuple[Verdict, str]] = ()
    """Those that hold for this session only."""
    news: str = ""
    """A note that starts a turn."""
    used: tuple[int, float] = (0, 0.0)
    """Of --max-turns and --max-budget-usd."""


class Launch(NamedTuple):
    config: Config
    log: SessionLog | None = None
    prompt: str = ""
    """Sent at once."""
    draft: str = ""
    """Put in the prompt, unsent."""
    notice: str = ""
    """Shown under the banner."""
    tour: Mapping[str, tuple[str, str]] = {}
    """What to say, and to put in the prompt, the first time that a turn, a review or a rewind ends."""
    demo_model: Provider | None = None
    opens: tuple[str, str] | None = None
    """The view that picks the session, and its argument."""
    forks: bool = False
    """Whether the one that is picked goes on as a copy."""
    carried: Carried | None = None
    is_from_link: bool = False
    """Then the draft is a stranger's text: never a command, and shown with a warning."""


class _ErrorLog(logging.FileHandler):
    def _open(self) -> TextIO:  # pyright: ignore[reportIncompatibleMethodOverride]
        return open(self.baseFilename, "a", encoding="utf-8", errors="backslashreplace", opener=private_opener)

    def emit(self, record: logging.LogRecord) -> None:
        try:
            super().emit(record)
        except OSError:
            self.handleError(record)


def current_folder() -> Path:
    try:
        return Path.cwd()
    except FileNotFoundError:
        raise PitonError("The current folder no longer exists. Change to one that does.") from None


def own_command(*arguments: str, module: str = "") -> list[str]:
    """This same Piton. Without -P, Python would import files of the current folder."""
    return [sys.executable, "-P", "-m", f"piton.app.{module or '__main__'}", *arguments]


def error_log_path(config: Config) -> Path:
    return config.paths.logs / "errors.log"


def start_error_log(config: Config) -> None:
    """Send errors, the libraries' too, to a file that is made on first use. They must not land on the screen."""
    handler = _ErrorLog(error_log_path(config), delay=True)
    handler.setFormatter(logging.Formatter(f"%(asctime)s piton {VERSION} %(name)s: %(message)s"))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)


def report_crash(config: Config, error: BaseException) -> None:
    logger.error("crashed", exc_info=error)
    say(f"Piton crashed ({type(error).__name__}: {error}).\nThe details are in {error_log_path(config)}", sys.stderr)


def say(text: str, stream: TextIO) -> None:
    """Print text that may come from anywhere. A pipe gets it as it is; a terminal must not act on it."""
    print(printable(text) if stream.isatty() else text, file=stream, flush=True)


def on_signals(handle: Callable[[int], None]) -> None:
    for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            asyncio.get_running_loop().add_signal_handler(number, handle, number)


@contextmanager
def importing() -> Iterator[None]:
    """While libraries load: collect no garbage, as they make none, and hand the interpreter over often."""
    interval = sys.getswitchinterval()
    sys.setswitchinterval(0.001)
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
        sys.setswitchinterval(interval)
