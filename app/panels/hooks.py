"""/hooks: each hook with its source and, beside the list, its last runs."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator

from ...engine.data import PitonError, counted
from ...engine.hooks.declared import Hook
from ...engine.hooks.runs import Run
from ...engine.session import Session
from ...widgets.dialogs.dialog import fact, paragraph
from ...widgets.lines import Span
from ...widgets.subjects import value_text
from ...widgets.viewport import Block, Viewport
from ..commands.listings.hooks import NO_HOOKS, hook_remarks, in_order, runs_of
from ..controllers.picking import STAY, Option, Picker, Picking
from ..controllers.stage import Stage

SHOWN_CHARACTERS, SHOWN_LINES = 1200, 12
MAIN_FIELDS = ("type", "command", "args", "url", "server", "tool", "prompt", "name")


async def open_panel(stage: Stage, session: Session, picking: Picking, argument: str) -> None:
    hooks, remarks = session.agent.hooks, hook_remarks(session)
    if not hooks.all and not remarks:
        raise PitonError(NO_HOOKS)

    def options() -> list[Option]:
        return [
            *(_option(hook, runs_of(hooks, hook)) for hook in in_order(hooks)),
            *(Option([("! ", "warning"), (remark, "")], [], remark) for remark in remarks),
        ]

    def show(value: Hook | str) -> None:
        if picking.page:
            blocks = [_text(value)] if isinstance(value, str) else list(_details(value, runs_of(hooks, value)))
            picking.page.preview = Viewport(blocks)

    def edit(value: Hook | str | None) -> object:
        if not isinstance(value, Hook) or not (path := value.origin.source.path):
            return STAY
        return stage.run(stage.edit(path, 1))

    def title() -> str:
        return counted(len(hooks.all), "hook")

    hints = [("select:accept", "edit its file")]
    picking.open(Picker("Hooks", options, {"select:accept": edit}, hints, title=title, searchable=True, moved=show))
    show(options()[0].value)


def _option(hook: Hook, runs: list[Run]) -> Option:
    mark = ("· ", "inactive") if not runs else ("✗ ", "error") if runs[0].has_failed else ("✓ ", "success")
    label = [mark, (f"{hook.event} ", "bold"), (f"{hook.matcher} " * bool(hook.matcher), "suggestion")]
    return Option([*label, (" ".join(hook.action.split()), "")], [], hook, hook.origin.source.name)


def _details(hook: Hook, runs: list[Run]) -> Iterator[Block]:
    # Headers may hold a secret.
    extras = [f"{name} {value}" for name, value in hook.fields.items() if name not in (*MAIN_FIELDS, "headers")]
    yield _text(hook.action)
    yield _line((" · ".join([f"{hook.type} from {hook.origin.source.name}", *extras]), "inactive"))
    if not runs:
        yield paragraph(("It has not run in this session.", "inactive"))
    for run in runs:
        took = "" if run.seconds is None else f" · {run.seconds * 1000:,.0f} ms"
        ending = (run.ending, "error" if run.has_failed else "bold")
        yield paragraph((f"{_when(run)}{took} · ", "bold"), ending, gap=run is runs[0])
        for name, text in (("stdout", run.stdout), ("stderr", run.stderr)):
            if text.strip():
                yield fact(name, _shortened(text.strip()))
    for run in runs:
        yield paragraph((f"Input at {_when(run)}", "bold"))
        yield from (fact(name, _shortened(value)) for name, value in _fields(run.input))


def _when(run: Run) -> str:
    return time.strftime("%H:%M:%S", time.localtime(run.started))


def _fields(given: str) -> list[tuple[str, str]]:
    try:
        return [(name, value_text(value)) for name, value in json.loads(given).items()]
    except ValueError:  # only the start of a long one is kept
        return [("input", given)]


def _shortened(text: str) -> str:
    kept = " ⏎ ".join(text[:SHOWN_CHARACTERS].splitlines()[:SHOWN_LINES])
    return kept + "…" * (len(text) > SHOWN_CHARACTERS or text.count("\n") >= SHOWN_LINES)


def _text(text: str) -> Block:
    return _line((_shortened(text), ""))


def _line(*spans: Span) -> Block:
    return paragraph(*spans, gap=False)
