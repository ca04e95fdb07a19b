"""What may stand between `piton` and the prompt: a missing key, trust, a broken file, a risky mode."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ...engine import VERSION
from ...engine.config.credentials import save_key, save_server, server_address
from ...engine.config.load import Flags
from ...engine.config.offers import folder_offers
from ...engine.data import PitonError
from ...engine.model.link import endpoint_now, models_at
from ...keybindings.router import Layer
from ...widgets.dialogs import first_run
from ...widgets.dialogs.dialog import Form
from ...widgets.transcript.blocks import banner_block
from ..consent import needs_bypass_warning, reloaded, remember_bypass, remember_trust
from ..detached.job import report_waiting
from ..launch import Launch
from .layers import form_layers, observed
from .stage import Stage


class Onboarding:
    def __init__(self, launch: Launch, stage: Stage, begin: Callable[[Launch], None]) -> None:
        self._launch, self._stage, self._views, self._begin = launch, stage, stage.views, begin
        self._leave = leave = stage.app.exit
        self._goes_on_broken = self._accepts_bypass = False
        self._accept = self._back = leave
        self.wants_demo = self._typed_ahead = False

    def advance(self) -> None:
        config = self._launch.config
        # A folder that waits for trust may be the one that supplies the key.
        needs_key = not self._launch.demo_model and not endpoint_now(config)
        if needs_key and (config.trusted or not {"env", "apiKeyHelper"} & set(config.settings.withheld)):
            self._offer_ways()
        elif not config.trusted:
            self._ask_for_trust()
        elif config.settings.broken and not self._goes_on_broken:
            self._ask_about_broken_file()
        elif needs_bypass_warning(config) and not self._accepts_bypass:
            self._warn_of_bypass()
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
        report_waiting(self._launch.config.launch_env)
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
        self._caution("What you typed is kept for the prompt. Answer this first.")

    def _try_to_accept(self) -> None:
        if self._typed_ahead:
            self._typed_ahead = False
            return
        try:
            self._accept()
        except PitonError as error:
            self._caution(str(error))

    def _ask_for_trust(self) -> None:
        config = self._launch.config
        offers = folder_offers(config.paths, config.project, config.flags.setting_sources)
        form = first_run.trust_form(config.paths.abbreviate(config.project.main_root), offers)

        def trust() -> None:
            self._launch = self._launch._replace(notice=remember_trust(config) or self._launch.notice)
            self._reload(config.flags._replace(trust=True))

        self._show(form, lambda: (trust, self._leave)[form.selected](), self._leave)

    def _reload(self, flags: Flags) -> None:
        self._launch = self._launch._replace(config=reloaded(self._launch.config, flags))
        self.advance()

    def _ask_about_broken_file(self) -> None:
        config = self._launch.config
        sources = list(config.settings.unread.values())

        def go_on(*, without_it: bool) -> None:
            self._goes_on_broken = True
            if without_it:
                config.settings.broken.clear()
            self.advance()

        async def edit(path: Path) -> None:
            await self._stage.edit(path, 1)
            self._reload(config.flags)

        ways: dict[str, Callable[[], None]] = {"Go on, and ask before every call": lambda: go_on(without_it=False)}
        if all(source.scope != "managed" for source in sources):
            if path := sources[0].path:
                ways = {"Edit it": lambda: self._stage.run(edit(path), self._caution), **ways}
            ways["Go on without it"] = lambda: go_on(without_it=True)
        ways["Quit"] = self._leave
        form = first_run.broken_settings_form(config.settings.broken, list(ways))
        self._show(form, lambda: list(ways.values())[form.selected](), self._leave)

    def _warn_of_bypass(self) -> None:
        def accept() -> None:
            self._accepts_bypass = True
            remember_bypass(self._launch.config)
            self.advance()

        form = first_run.bypass_form()
        self._show(form, lambda: (self._leave, accept)[form.selected](), self._leave)

    def _caution(self, text: str) -> None:
        if form := self._views.dialog.form:
            form.caution = text

    def _offer_ways(self) -> None:
        form = first_run.ways_form()
        self._show(form, lambda: (self._ask_for_key, self._ask_for_server, self._demo)[form.selected](), self._leave)

    def _ask_for_key(self) -> None:
        paths = self._launch.config.paths
        form = first_run.key_form(paths.abbreviate(paths.credentials))
        self._show(form, lambda: self._store(lambda: save_key(paths, form.typed)), self._offer_ways)

    def _ask_for_server(self) -> None:
        def go_on() -> None:
            self._ask_for_model(address := server_address(form.typed), [])
            self._stage.run(self._offer_served(address), self._caution, holds_keys=False)

        form = first_run.server_form(self._launch.config.env.get("ANTHROPIC_BASE_URL", ""))
        self._show(form, go_on, self._offer_ways)

    async def _offer_served(self, address: str) -> None:
        """Unless the user has begun to type a name meanwhile."""
        asking, served = self._views.dialog.form, await models_at(self._launch.config, address)
        if asking and asking is self._views.dialog.form and not asking.typed:
            self._ask_for_model(address, served)
            self._caution("" if served else "It lists no models. Is it running?")

    def _ask_for_model(self, address: str, served: list[str]) -> None:
        def save() -> None:
            save_server(self._launch.config.paths, address, served[form.selected] if form.choices else form.typed)

        form = first_run.model_form(address, served)
        self._show(form, lambda: self._store(save), self._ask_for_server)

    def _store(self, save: Callable[[], None]) -> None:
        save()
        config = self._launch.config
        self._launch = self._launch._replace(config=replace(config, endpoint=endpoint_now(config)))
        self.advance()

    def _demo(self) -> None:
        self.wants_demo = True
        self._leave()
