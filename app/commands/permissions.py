"""/plan and /sandbox, and explaining a decision."""

from __future__ import annotations

import re
from typing import Literal

from ...engine.config.load import Config
from ...engine.data import Access, AccessKind, PitonError, Submission
from ...engine.events import Notice
from ...engine.gate import Ruling
from ...engine.mentions import mentions_in
from ...engine.session import Session
from .config import change_setting

KINDS: dict[str, AccessKind] = {
    "Bash": "run",
    **dict.fromkeys(("Read", "Grep", "Glob"), "read"),
    **dict.fromkeys(("Edit", "Write", "NotebookEdit"), "write"),
}
OUTCOMES = {"allow": "Runs unasked", "ask": "Asks", "deny": "Is refused", "classify": "Goes to the classifier"}
SANDBOX_CHOICES = {
    "on": {"sandbox.enabled": True, "sandbox.autoAllowBashIfSandboxed": True},
    "ask": {"sandbox.enabled": True, "sandbox.autoAllowBashIfSandboxed": False},
    "off": {"sandbox.enabled": False},
}
SANDBOX_LABELS = {
    "on": "Confine commands, and run them unasked",
    "ask": "Confine commands, and ask as usual",
    "off": "No sandbox",
}


def plan(session: Session, description: str) -> Literal["plan"] | None:
    if description == "open" or (session.planning.is_on and not description):
        return "plan"
    if not session.planning.is_on:
        session.set_mode("plan")
    if description:
        return session.submit(Submission(description, mentions=mentions_in(description)))
    return session.notify(Notice("Plan mode is on: nothing changes until you approve a plan."))


def switch_sandbox(session: Session, choice: str) -> Literal["sandbox"] | None:
    if not choice:
        return "sandbox"
    if choice.lower() not in SANDBOX_CHOICES:
        raise PitonError("/sandbox takes on, ask or off.")
    said = [change_setting(session.config, key, value)[0] for key, value in SANDBOX_CHOICES[choice.lower()].items()]
    return session.notify(Notice(" ".join(said)))


def parse_call(written: str, config: Config) -> tuple[str, Access]:
    found = re.fullmatch(r"(\w+)\((.+)\)", written.strip(), re.DOTALL)
    tool = next((name for name in KINDS if found and name.lower() == found[1].lower()), None)
    if not found or not tool or "\0" in written:
        raise PitonError(f"Write the call as Bash(COMMAND), or as TOOL(PATH) for one of {', '.join(list(KINDS)[1:])}.")
    if tool == "Bash":
        return tool, Access("run", found[2])
    return tool, Access(KINDS[tool], str(config.paths.expand(found[2], config.project.cwd)))


def explained(ruling: Ruling) -> str:
    where = " It runs in the sandbox." if ruling.confined else f" {ruling.caution}".rstrip()
    decision = ruling.decision
    return f"{OUTCOMES[decision.verdict]}, because {decision.reason}.{where * (decision.verdict != 'deny')}"
