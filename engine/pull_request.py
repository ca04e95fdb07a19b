"""The branch's open pull request, as `gh` reports it."""

from __future__ import annotations

import json
import re
import shutil

from .config.load import Config
from .data import PitonError
from .environment import is_on
from .events import PullRequest
from .scripts import run_script

SECONDS = 10
ADDRESS = re.compile(r"\w+://(?P<host>[^/]+)/(?P<owner>.+)/(?P<repo>[^/]+)/pull/(?P<number>\d+)")


async def find_pull_request(config: Config) -> PullRequest | None:
    program = shutil.which("gh", path=config.env.get("PATH"))
    if not (program and config.trusted and config.project.git_dir):
        return None
    if is_on(config.env, "PITON_DISABLE_PULL_REQUESTS"):
        return None
    argv = [program, "pr", "view", "--json", "number,url,state,isDraft,reviewDecision"]
    try:
        # gh takes a tenth of a second to find that there is no remote, after every turn.
        if not (config.env.get("GH_REPO") or await run_script(["git", "remote"], config.env, cwd=config.project.cwd)):
            return None
        found = json.loads(await run_script(argv, config.env, cwd=config.project.cwd, seconds=SECONDS))
        number, url, decision = int(found["number"]), str(found["url"]), found.get("reviewDecision")
    except (PitonError, ValueError, KeyError, TypeError):  # most often there is none, or gh is not signed in
        return None
    if found.get("state", "OPEN") != "OPEN":
        return None
    if (template := config.settings.get("prUrlTemplate")) and (parts := ADDRESS.match(url)):
        values = parts.groupdict() | {"url": url}
        url = re.sub(r"\{(\w+)\}", lambda name: values.get(name[1], name[0]), template)
    if found.get("isDraft"):
        return PullRequest(number, url, "draft")
    if decision == "APPROVED":
        return PullRequest(number, url, "approved")
    return PullRequest(number, url, "changes_requested" if decision == "CHANGES_REQUESTED" else "pending")
