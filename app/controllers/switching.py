"""Leaving this session for another: /resume, /branch, /cd and /restart."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ...engine.config.load import Config
from ...engine.config.offers import folder_offers
from ...engine.config.trust import save_trust
from ...engine.data import PitonError
from ...engine.history.listing import Summary, summary_of
from ...engine.keeping.resuming import locate
from ...engine.session import Session
from ...widgets.dialogs.first_run import trust_form
from ..commands.sessions import folder_named
from ..commands.table import View
from ..detached.moves import Moves
from ..launch import RESTART, Launch
from ..next_session import NextSession, branched, relocated, resumed
from ..relaunch import carry_into, config_in, without_session_flags
from .drafting import Drafting
from .picking import Picker, Picking, menu
from .session_picker import SessionPicker
from .stage import Stage
from .stopping_tasks import stop_question
from .summary_offer import summary_offer


class Switching:
    def __init__(self, stage: Stage, session: Session, launch: Launch, drafting: Drafting, picking: Picking) -> None:
        self._stage, self._session, self._launch = stage, session, launch
        self._drafting, self._picking = drafting, picking
        self._config = without_session_flags(session.config)
        moves = Moves(session, self._after_turn, lambda job: stage.app.exit(job.id if job else None))
        if moves.job:
            stage.detach = lambda: stage.run(asyncio.to_thread(moves.detach))
        self._openers: dict[str, Callable[[str], Picker | None]] = {
            **moves.openers,
            "resume": self._resume,
            "pick": partial(self._pick, first=True),
            "from-pr": lambda number: self._pick("", first=True, pull_request=number),
            "branch": self._branch,
            "cd": self._change_folder,
            "restart": lambda _: self._restart(),
            "rename": lambda _: stage.run(session.keeper.invent_name(), holds_keys=False),
        }

    def arrive(self, run_command: Callable[[str], object]) -> None:
        """At the start: take up what was carried here, and ask what is still to be decided."""
        session, carried = self._session, self._launch.carried
        if carried:
            carry_into(session, carried)
        is_same_conversation = carried and carried.model
        if self._launch.opens:
            self.open(View(*self._launch.opens))
        elif not (session.busy or is_same_conversation):
            if offer := summary_offer(session, run_command, self._drafting.type_text):
                self._picking.open(offer)
            self._stage.arrange()

    def has(self, view: View) -> bool:
        return view.name in self._openers

    def open(self, view: View) -> None:
        try:
            if self._launch.demo_model and view.name in ("cd", "restart", "background", "fork"):
                raise PitonError(f"The demo has no /{view.name}.")
            if picker := self._openers[view.name](view.argument):
                self._picking.open(picker)
        except PitonError as error:
            self._stage.warn(str(error))
        self._stage.arrange()

    def _resume(self, wanted: str) -> Picker | None:
        if path := locate(self._config, wanted):
            return self._go_to(summary_of(path), first=False)
        return self._pick(wanted, first=False)

    def _pick(self, words: str, *, first: bool, pull_request: str | None = None) -> Picker:
        """The `first` pick stands for the command line's session, so its flags apply."""
        take = partial(self._go_to, first=first)
        return SessionPicker(self._stage, self._session, self._picking, take, pull_request).picker(words)

    def _go_to(self, summary: Summary, *, first: bool) -> Picker | None:
        """A session goes on in the folder that it ran in, if that is still there."""
        config = self._session.config if first else self._config
        if summary.path == self._session.log.path:
            raise PitonError("That is this session.")

        def go(config: Config) -> None:
            self._switch("/resume", resumed(config, summary, forks=first and self._launch.forks))

        if summary.is_in(config.project.cwd) or not os.path.isdir(summary.folder):
            return go(config)
        return self._enter(config, folder_named(config, summary.folder), go)

    def _branch(self, name: str) -> None:
        self._switch("/branch", branched(self._config, self._session, name))

    def _change_folder(self, typed: str) -> Picker | None:
        def go(config: Config) -> None:
            self._switch(f"/cd {typed}", relocated(config, self._session))

        return self._enter(self._config, folder_named(self._config, typed), go)

    def _enter(self, old: Config, folder: Path, go: Callable[[Config], None]) -> Picker | None:
        """Trust is asked for while this session still runs, so that a no changes nothing."""
        config = config_in(old, folder)
        if config.trusted:
            return go(config)

        def trust() -> None:
            save_trust(config.paths, config.project)
            go(config_in(old, folder, trust=True))

        offers = folder_offers(config.paths, config.project, config.flags.setting_sources)
        form = trust_form(config.paths.abbreviate(config.project.main_root), offers)
        choices = {"Yes, trust this folder": trust, "No, stay here": lambda: None}
        return menu("Do you trust this folder?", choices, preview=form.body.blocks)

    def _switch(self, label: str, following: NextSession) -> None:
        def leave() -> None:
            self._stage.begin_again(partial(following.launch, self._session, self._launch, self._drafting.take()))

        self._after_turn(label, leave)

    def _restart(self) -> None:
        self._after_turn("/restart", lambda: self._stage.app.exit(RESTART))

    def _after_turn(self, label: str, leave: Callable[[], None]) -> None:
        """What was queued behind it returns to the draft."""
        session, at_stake = self._session, self._session.agent.tasks.at_stake

        def act() -> None:
            session.log.flush()
            if session.log.is_failing:
                self._stage.warn(f"{label} would lose this session, which cannot be saved just now.")
            elif not (session.models.endpoint or self._launch.demo_model):
                self._stage.warn(f"{label} needs a key. Give one with /login.")
            elif any(task not in at_stake for task in session.agent.tasks.at_stake):
                self._stage.warn(f"{label} was not run, as it would stop new background work. Send it again.")
            elif self._stage.editing:
                self._stage.warn(f"{label} was not run, as another program had the terminal. Send it again.")
            else:
                for queued in reversed(session.drain_queue()):
                    self._drafting.put(queued)
                leave()

        if at_stake:
            self._picking.open(stop_question(label.split()[0], at_stake, partial(session.after_turn, label, act)))
        else:
            session.after_turn(label, act)
