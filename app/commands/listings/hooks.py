"""/hooks"""

from __future__ import annotations

from ....engine.hooks.declared import Hook
from ....engine.hooks.hooks import Hooks
from ....engine.hooks.occasions import OCCASIONS
from ....engine.hooks.runs import Run
from ....engine.hooks.sources import why_off
from ....engine.session import Session

NO_HOOKS = 'There are no hooks. They go under "hooks" in a settings file.'


async def as_text(session: Session, _: str) -> str:
    hooks, lines = session.agent.hooks, []
    for hook in in_order(hooks):
        last = "".join(f" Last run: {run.outcome}." for run in runs_of(hooks, hook)[:1])
        occasion = f"{hook.event} {hook.matcher}".rstrip()
        lines.append(f"{occasion}: {' '.join(hook.action.split())} ({hook.origin.source.name}).{last}")
    return "\n".join([*lines, *hook_remarks(session)]) or NO_HOOKS


def in_order(hooks: Hooks) -> list[Hook]:
    return sorted(hooks.all, key=lambda hook: list(OCCASIONS).index(hook.event))


def runs_of(hooks: Hooks, hook: Hook) -> list[Run]:
    return list(hooks.runner.runs.get(hook.key, ()))


def hook_remarks(session: Session) -> list[str]:
    declared, config = session.agent.hooks.configured(), session.config
    remarks = [*declared.problems, *declared.unsupported]
    remarks += [f"Hooks are turned off by {switch}."] if (switch := why_off(config)) else []
    return remarks + ["This folder is not trusted, so its hooks are ignored."] * ("hooks" in config.settings.withheld)
