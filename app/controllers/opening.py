"""What each view that a command names does on this screen."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from ...engine.config.json_files import save_setting
from ...engine.data import PitonError
from ...engine.events import FilesChanged, Notice
from ...engine.session import Session
from ...widgets.work_list import AGENT_COLOURS
from ..commands.status import status_rows
from ..commands.table import Command, View
from .config_panel import config_panel
from .copying import copy_reply, export_picker
from .doctor_page import open_doctor
from .drafting import Drafting
from .helping import Helping
from .history_search import history_search
from .login import open_login
from .memory_panel import memory_panel, style_picker
from .model_picker import advisor_picker, effort_picker, model_picker
from .picking import Picker, Picking
from .preferences import Preferences
from .reporting import Reporting
from .rules_panel import RulesPanel
from .sandbox_panel import sandbox_panel
from .stage import Stage
from .stopping_tasks import stop_question

LONGEST_WAIT_SECONDS = 60


class Opening:
    def __init__(
        self,
        stage: Stage,
        session: Session,
        preferences: Preferences,
        drafting: Drafting,
        picking: Picking,
        helping: Helping,
        others: Mapping[str, Callable[[], object]],
    ) -> None:
        self._stage, self._session, self._preferences, self._picking = stage, session, preferences, picking
        theme, keys, reporting = preferences.theme, preferences.keys, Reporting(stage, session, helping)
        self._drafting = drafting
        self._openers: dict[str, Callable[[str], object]] = {
            **{name: lambda _, act=act: act() for name, act in others.items()},
            "help": lambda _: helping.open(),
            "status": lambda _: helping.show_table("Status", status_rows(session)),
            "exit": lambda _: self._exit(),
            "vim": lambda _: self._toggle_vim(),
            "color": self._colour_prompt,
            "terminal": lambda command: stage.run(self._run_in_terminal(command)),
            "model": lambda _: model_picker(session),
            "effort": lambda _: effort_picker(session),
            "advisor": lambda _: advisor_picker(session),
            "history": lambda _: history_search(session, drafting.put_past),
            "palette": lambda _: keys.palette(self._start_command),
            "keybindings": lambda _: keys.picker(picking),
            "theme": lambda name: theme.choose(name) if name else theme.picker(self._edit_file),
            "config": lambda _: config_panel(session, drafting.put_command, self._edit_file, preferences.apply),
            "permissions": lambda _: RulesPanel(session, picking, drafting).listing(),
            "sandbox": lambda _: stage.run(self._open_sandbox()),
            "plan": lambda _: self._open_plan(),
            **{
                name: partial(self._open_panel, name)
                for name in ("skills", "agents", "tasks", "hooks", "mcp", "plugin")
            },
            "reload-plugins": lambda _: self._open_panel("plugin", "reload"),
            "reload-skills": lambda _: self._open_panel("skills", "reload"),
            "context": reporting.context,
            "usage": lambda _: reporting.usage(),
            "btw": reporting.side_question,
            "recap": lambda _: reporting.recap(),
            "memory": lambda _: memory_panel(stage, session, picking),
            "style": lambda _: style_picker(stage, session, picking),
            "doctor": lambda _: open_doctor(stage, session, picking),
            "login": lambda _: open_login(stage, session, picking),
            "copy": lambda number: copy_reply(stage, session, number),
            "export": lambda _: export_picker(stage, session),
        }

    def open(self, view: View) -> None:
        try:
            if isinstance(opened := self._openers[view.name](view.argument), Picker):
                self._picking.open(opened)
        except PitonError as error:
            self._stage.warn(str(error))
        self._stage.arrange()

    def _exit(self) -> Picker | None:
        stage, at_stake = self._stage, self._session.agent.tasks.at_stake
        if at_stake and not stage.detach:
            return stop_question("/exit", at_stake, stage.app.exit)
        return (stage.detach or stage.app.exit)()

    def _start_command(self, command: Command) -> None:
        if command.argument:
            self._drafting.put_command(f"/{command.name} ")
        else:
            self._drafting.run_command(f"/{command.name}")

    def _open_panel(self, name: str, argument: str) -> None:
        async def open_it() -> None:
            working = self._stage.views.working
            working.flash(f"Opening /{name}…", LONGEST_WAIT_SECONDS, "inactive")
            await self._session.warm_up()
            working.flash("")
            panel = importlib.import_module(f"..panels.{name}", __package__)
            await panel.open_panel(self._stage, self._session, self._picking, argument)

        self._stage.run(open_it())

    def _edit_file(self, path: Path) -> None:
        self._stage.run(self._stage.edit(path, 1))

    def _open_plan(self) -> None:
        if not self._session.planning.read():
            raise PitonError("There is no plan yet. Describe the task, and the agent will write one.")
        self._edit_file(self._session.planning.file)

    async def _open_sandbox(self) -> None:
        self._picking.open(await sandbox_panel(self._session))

    def _colour_prompt(self, name: str) -> None:
        tokens = AGENT_COLOURS | {"default": "promptBorder"}
        if name.lower() not in tokens:
            raise PitonError(f"/color takes one of {', '.join(tokens)}.")
        self._stage.views.prompt.rule_token = tokens[name.lower()]
        self._stage.views.prompt.redraw()

    def _toggle_vim(self) -> None:
        self._stage.vim_is_on = is_on = not self._stage.vim_is_on
        self._preferences.apply()
        self._session.notify(Notice(f"Vim keys are {'on' if is_on else 'off'}."))
        save_setting(self._session.config.paths, "editorMode", "vim" if is_on else "normal")

    async def _run_in_terminal(self, command: str) -> None:
        status = await self._stage.lend_terminal(command, pauses=True)
        self._session.tell(f"The user ran this in their terminal, and it ended with status {status}:\n{command}")
        self._session.notify(Notice(f"{command} ended with status {status}."))
        self._session.notify(FilesChanged())
