"""What may stand between `piton` and the prompt: a missing key, and a folder that is not trusted yet."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from ...engine import VERSION
from ...engine.config.credentials import find_endpoint, save_key, save_server, server_address
from ...engine.config.load import load_config
from ...engine.config.trust import save_trust
from ...engine.data import PitonError
from ...keybindings.router import Layer
from ...widgets.dialogs import first_run
from ...widgets.dialogs.dialog import Form
from ...widgets.transcript.blocks import banner_block
from ..launch import Launch
from .layers import form_layers, observed
from .views import Views


class Onboarding:
    def __init__(
        self, launch: Launch, views: Views, begin: Callable[[Launch], None], leave: Callable[[], None]
    ) -> None:
        self._launch, self._views, self._begin, self._leave = launch, views, begin, leave
        self._accept = self._back = leave
        self.wants_demo = self._typed_ahead = False

    def advance(self) -> None:
        config = self._launch.config
        # A folder that waits for trust may be the one that supplies the key.
        needs_key = not config.endpoint and not self._launch.demo_model
        if needs_key and (config.trusted or "env" not in config.settings.withheld):
            self._offer_ways()
        elif not config.trusted:
            self._ask_for_trust()
        else:
            self._views.dialog.open(None)
            self._begin(self._launch)

    def key_layers(self) -> list[Layer]:
        form = self._views.dialog.form
        layers = form_layers(form, {"confirm:yes": self._try_to_accept, "confirm:no": self._back}) if form else []
        if form and not form.field:
            layers.append(Layer("", {}, self._type_ahead))
        leaving = Layer("Global", {"app:interrupt": self._leave, "app:exit": self._leave})
        return [*(observed(layer, self._views.dialog.redraw) for layer in layers), leaving]

    def _show(self, form: Form, accept: Callable[[], None], back: Callable[[], None]) -> None:
        self._accept, self._back = accept, back
        form.hints = self._views.dialog.keymap.hints(
            ("confirm:yes", "confirms"), ("confirm:no", "quits" if back == self._leave else "goes back")
        )
        self._views.transcript.begin(banner_block(VERSION, ["A coding agent for your terminal", ""]), "")
        self._views.dialog.open(form)

    def _type_ahead(self, text: str) -> None:
        """Someone who expected the prompt is typing. Their words are kept, and their Enter is not an answer."""
        self._launch = self._launch._replace(draft=self._launch.draft + text)
        self._typed_ahead = True
        if form := self._views.dialog.form:
            form.caution = "What you typed is kept for the prompt. Answer this first."

    def _try_to_accept(self) -> None:
        if self._typed_ahead:
            self._typed_ahead = False
            return
        try:
            self._accept()
        except PitonError as error:
            if form := self._views.dialog.form:
                form.caution = str(error)

    def _ask_for_trust(self) -> None:
        config = self._launch.config
        form = first_run.trust_form(config.paths.abbreviate(config.project.main_root), config.settings.withheld)

        def trust() -> None:
            try:
                save_trust(config.paths, config.project)
            except PitonError as error:
                self._launch = self._launch._replace(notice=f"{error} The folder is trusted for this run only.")
            trusted = load_config(config.project.cwd, config.env, config.flags._replace(trust=True))
            self._launch = self._launch._replace(config=trusted)
            self.advance()

        self._show(form, lambda: (trust, self._leave)[form.selected](), self._leave)

    def _offer_ways(self) -> None:
        form = first_run.ways_form()
        self._show(form, lambda: (self._ask_for_key, self._ask_for_server, self._demo)[form.selected](), self._leave)

    def _ask_for_key(self) -> None:
        paths = self._launch.config.paths
        form = first_run.key_form(paths.abbreviate(paths.credentials))
        self._show(form, lambda: self._store(lambda: save_key(paths, form.typed)), self._offer_ways)

    def _ask_for_server(self) -> None:
        form = first_run.server_form(self._launch.config.env.get("ANTHROPIC_BASE_URL", ""))
        self._show(form, lambda: self._ask_for_model(server_address(form.typed)), self._offer_ways)

    def _ask_for_model(self, address: str) -> None:
        form, paths = first_run.model_form(address), self._launch.config.paths
        self._show(form, lambda: self._store(lambda: save_server(paths, address, form.typed)), self._ask_for_server)

    def _store(self, save: Callable[[], None]) -> None:
        save()
        config = self._launch.config
        self._launch = self._launch._replace(config=replace(config, endpoint=find_endpoint(config.env, config.paths)))
        self.advance()

    def _demo(self) -> None:
        self.wants_demo = True
        self._leave()
