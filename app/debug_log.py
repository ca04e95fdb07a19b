"""`--debug`: what happened and when, in a file that can be shared.

It holds no prompt, reply, tool input or tool output, and whatever looks like a secret is taken out of the rest.
"""

from __future__ import annotations

import logging
import os
import platform
import re
import sys
import time
from contextlib import suppress
from pathlib import Path

from ..engine import VERSION, events
from ..engine.config.load import Config
from ..engine.config.settings_table import SETTINGS
from ..engine.data import PitonError
from ..engine.environment import is_on
from ..engine.files import private_opener
from ..widgets.safe_text import printable
from .launch import say

LEVELS = {"info": logging.INFO, "warn": logging.WARNING, "error": logging.ERROR}
SECRET_NAME = r"key|token|secret|passw|credential|auth|cookie|signature|headers"
SHORTEST_SECRET = 6
SECRET_SHAPES = (
    r"\b(?:sk-|gh[pousr]_|github_pat_|xox[a-z]-|AKIA|ASIA|eyJ)[\w.-]{8,}",
    r"(?<=bearer )\S+",
    r"(?<=://)[^/\s]+(?=@)",
    r"(?<=\?)[\w-]+=[^\s\"]*",
)
NAMED_SECRET = re.compile(rf"""((?:{SECRET_NAME})\w{{0,20}}(?:=|["']: ?["']))[^\s"']+""", re.IGNORECASE)
# Each event's category, and those of its fields that say nothing of the user's work.
EVENTS: dict[type, tuple[str, tuple[str, ...]]] = {
    events.TurnStarted: ("turn", ()),
    events.TurnEnded: ("turn", ("reason", "stop_reason", "api_status", "requests", "seconds", "usage")),
    events.RequestStarted: ("api", ()),
    events.ReplyFinished: ("api", ("model",)),
    events.ReplyDiscarded: ("api", ()),
    events.Retrying: ("api", ("attempt", "delay", "cause")),
    events.ToolCalled: ("tools", ("call_id", "tool")),
    events.ToolStarted: ("tools", ("call_id",)),
    events.ToolFinished: ("tools", ("call_id", "outcome")),
    events.PermissionAsked: ("permissions", ("tool",)),
    events.Notice: ("notices", ("level", "text")),
}
# Of all that the HTTP libraries log, only this one's line for each response is free of headers and bodies.
HTTP_LOGGER = "httpx2"


def start_debug_log(config: Config, wanted: str | None, file: str | None) -> None:
    """`wanted` lists categories to keep, or with `!` to leave out."""
    for other in logging.getLogger().handlers:
        other.setLevel(logging.WARNING)  # ANTHROPIC_LOG would put whole requests in the error log
    if wanted is None and not file and not is_on(config.env, "DEBUG"):
        return
    say(f"piton: the debug log is {_open(config, wanted or '', file)}", sys.stderr)


def debug_log_news(config: Config) -> str:
    """Turn the log on if it is off, and tell the model where it is."""
    if running := next((other for other in logging.getLogger().handlers if isinstance(other, _DebugLog)), None):
        return f"The debug log is {running.path}."
    return f"The debug log is {_open(config, '', None)}. It was off until now, so it has nothing of what came before."


def _open(config: Config, wanted: str, file: str | None) -> Path:
    named = file or config.env.get("CLAUDE_CODE_DEBUG_LOGS_DIR")
    usual = config.paths.logs / f"debug-{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}.log"
    path = Path(os.path.expanduser(named)).absolute() if named else usual
    logging.getLogger().addHandler(handler := _DebugLog(config, path, wanted))
    handler.setLevel(LEVELS.get(config.env.get("CLAUDE_CODE_DEBUG_LOG_LEVEL", "").strip().lower(), logging.DEBUG))
    logging.getLogger("piton").setLevel(logging.DEBUG)
    logging.getLogger(HTTP_LOGGER).setLevel(logging.INFO)
    _log_start(config)
    return path


class _DebugLog(logging.Handler):
    def __init__(self, config: Config, path: Path, wanted: str) -> None:
        super().__init__()
        self.path = path
        try:
            self._file = open(path, "a", 1, "utf-8", "backslashreplace", opener=private_opener)  # noqa: SIM115
        except OSError as error:
            raise PitonError(f"The debug log {path} cannot be written: {error.strerror}.") from error
        self._wanted = set(wanted.lower().replace(",", " ").split())
        self._secrets = re.compile("|".join([*map(re.escape, _secrets(config)), *SECRET_SHAPES]), re.IGNORECASE)

    def emit(self, record: logging.LogRecord) -> None:
        category, text = self._describe(record)
        kept = {name for name in self._wanted if not name.startswith("!")}
        if text and f"!{category}" not in self._wanted and (category in kept or not kept):
            text = NAMED_SECRET.sub(r"\1[redacted]", self._secrets.sub("[redacted]", text))
            when = f"{time.strftime('%H:%M:%S', time.localtime(record.created))}.{int(record.msecs):03}"
            with suppress(OSError):  # a full disk must not end the session
                self._file.write(f"{when} {record.levelname} [{category}] {printable(text)}\n")

    def close(self) -> None:
        self._file.close()
        super().close()

    def _describe(self, record: logging.LogRecord) -> tuple[str, str]:
        if isinstance(event := record.msg, events.Event):
            category, fields = EVENTS.get(type(event), ("", ()))
            values = (f"{name}: {getattr(event, name)}" for name in fields)
            return category, category and ", ".join([type(event).__name__, *values])
        if record.name.partition(".")[0] == "piton":
            return record.name.rpartition(".")[2], self.format(record)
        if record.name == HTTP_LOGGER and record.levelno == logging.INFO:
            return "api", self.format(record)
        return "libraries", self.format(record) if record.levelno >= logging.WARNING else ""


def _secrets(config: Config) -> list[str]:
    """The longest first, as one may hold another."""
    variables = [*config.launch_env.items(), *(variable for variable, _ in config.settings.pooled("env"))]
    values = [value for name, value in variables if re.search(SECRET_NAME, name, re.IGNORECASE)]
    values += [line.partition(":")[2] for value in values for line in value.splitlines()]
    values += [config.endpoint.key] if config.endpoint else []
    return sorted((value for value in map(str.strip, values) if len(value) >= SHORTEST_SECRET), key=len, reverse=True)


def _log_start(config: Config) -> None:
    log, settings = logging.getLogger("piton.startup"), config.settings
    log.info("Piton %s, Python %s, %s", VERSION, platform.python_version(), platform.platform())
    log.info(
        "%s, trusted: %s, safe: %s, bare: %s", config.project.cwd, config.trusted, config.is_safe_mode, config.is_bare
    )
    for key in SETTINGS:
        if sources := ", ".join(source.name for _, source in settings.layers(key)):
            log.debug("%s is set by %s", key, sources)
    for problem in (*settings.broken, *settings.problems):
        log.info("%s", problem)
