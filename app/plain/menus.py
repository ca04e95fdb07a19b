"""The commands that choose one thing from a list."""

from __future__ import annotations

import asyncio

from ...engine.context.styles import find_styles
from ...engine.data import PitonError
from ...engine.model.request import chosen_advisor
from ...engine.permissions.modes import MODES, find_mode, why_unavailable
from ...engine.session import Session
from ..commands.account import refuse_on_a_cloud, use_stored
from ..commands.advisor import able_advisors, switch_advisor
from ..commands.listings.model import models_in_words
from ..commands.listings.tasks import NO_TASKS, listed_tasks, task_line
from ..commands.memory import switch_style
from ..commands.model import switch_effort, use_model
from ..commands.permissions import SANDBOX_LABELS, switch_sandbox
from .dialogue import Dialogue
from .first_run import log_in


async def choose_mode(dialogue: Dialogue, session: Session, name: str) -> None:
    """The prompt names the new mode."""
    if name and not find_mode(name):
        raise PitonError(f"There is no mode {name}. /mode lists them.")
    choices = [(label, mode) for mode, label in MODES.items() if not why_unavailable(mode, session.config)]
    if mode := find_mode(name) or await dialogue.pick(f"Which mode? It is {session.status().mode_label}.", choices):
        session.set_mode(mode)


async def choose_model(dialogue: Dialogue, session: Session, _: str) -> None:
    await session.models.list_served()
    if name := await dialogue.pick("Which model?", [(about, name) for name, about in models_in_words(session).items()]):
        use_model(session, name, save=True)


async def choose_effort(dialogue: Dialogue, session: Session, _: str) -> None:
    if not session.model.efforts:
        raise PitonError(f"{session.model.name} has no effort levels.")
    question = f"Which effort? It is {session.status().effort or 'auto'}."
    if level := await dialogue.pick(question, [(level, level) for level in ("auto", *session.model.efforts)]):
        switch_effort(session, level)


async def choose_advisor(dialogue: Dialogue, session: Session, _: str) -> None:
    question = f"Which advisor? It is {chosen_advisor(session.config, session.choices) or 'off'}."
    if name := await dialogue.pick(question, [("Off", "off"), *((it.name, it.id) for it in able_advisors(session))]):
        switch_advisor(session, name)


async def choose_style(dialogue: Dialogue, session: Session, _: str) -> None:
    styles = await asyncio.to_thread(find_styles, session.config, session.policy, lambda problem: None)
    if name := await dialogue.pick("Which style?", [(f"{it.name}. {it.description}", it.name) for it in styles]):
        switch_style(session, name)


async def choose_sandbox(dialogue: Dialogue, session: Session, _: str) -> None:
    question = f"The sandbox is {'on' if session.gate.sandbox.enabled else 'off'}."
    if name := await dialogue.pick(question, [(label, name) for name, label in SANDBOX_LABELS.items()]):
        switch_sandbox(session, name)


async def stop_task(dialogue: Dialogue, session: Session, _: str) -> None:
    if not (tasks := listed_tasks(session)):
        raise PitonError(NO_TASKS)
    dialogue.read_out(("Ended", task_line(task)) for task in tasks if task.status != "running")
    running = [(task_line(task), task) for task in tasks if task.status == "running"]
    if running and (task := await dialogue.pick("Stop one of these?", running)):
        await task.stop(True)


async def store_login(dialogue: Dialogue, session: Session, _: str) -> None:
    refuse_on_a_cloud(session)
    await log_in(dialogue, session.config)
    use_stored(session)


MENUS = {
    "mode": choose_mode,
    "model": choose_model,
    "effort": choose_effort,
    "advisor": choose_advisor,
    "style": choose_style,
    "sandbox": choose_sandbox,
    "tasks": stop_task,
    "login": store_login,
}
