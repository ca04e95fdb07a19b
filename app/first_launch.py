"""Which session the command line asks for."""

from __future__ import annotations

import re
from argparse import Namespace

from ..engine.config.load import Config
from ..engine.data import PitonError
from ..engine.history.store import latest_log, new_log
from ..engine.keeping.resuming import locate, resume, take_up, with_name
from .launch import Launch

PULL_REQUEST = re.compile(r"(?:#|.*/(?:pull|merge_requests|pull-requests)/)?(\d*)(?:[/?#].*)?")


def first_launch(config: Config, arguments: Namespace, headless: bool, left_off: str = "") -> Launch:
    """`left_off` is what an earlier process handed over, and overrules the flags."""
    if left_off:
        from .relaunch import restarted

        return restarted(config, left_off)
    wanted, forks, prompt = arguments.resume, arguments.fork_session, arguments.prompt or ""
    if not arguments.latest and wanted is None and arguments.from_pr is None:
        if forks:
            raise PitonError("--fork-session needs --continue or --resume, to say which session to copy.")
        return Launch(config, with_name(config, new_log(config, config.flags.session_id)), prompt)
    if config.flags.session_id is not None and not forks:
        raise PitonError("A resumed session keeps its id. To give a copy the --session-id, add --fork-session.")
    if arguments.latest:
        return Launch(config, take_up(config, latest_log(config, drafts_count=not headless), forks=forks), prompt)
    if wanted and (path := locate(config, wanted)):
        return Launch(config, resume(config, path, forks=forks), prompt)
    if headless:
        cause = f"{wanted!r} is not the id or the name of one session" if wanted else "-p cannot show the picker"
        raise PitonError(f"{cause}. Use --resume with an id or a name, or --continue, or pick one without -p.")
    view = ("pick", wanted) if wanted is not None else ("from-pr", _number_in(arguments.from_pr))
    return Launch(config, draft=prompt, opens=view, forks=forks)


def _number_in(text: str) -> str:
    if not (found := PULL_REQUEST.fullmatch(text.strip())):
        raise PitonError(f"--from-pr needs the number or the address of a pull request, not {text!r}.")
    return found[1]
