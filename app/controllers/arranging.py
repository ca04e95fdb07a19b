"""Which of the open pages and dialogs is shown, and which has the keys and the clicks."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from ...keybindings.keystroke import Chord, label
from ...keybindings.router import CHORD_SECONDS, Layer
from .approvals import Approvals
from .footer import Footer
from .helping import Helping
from .layers import observed
from .picking import Picking
from .reading import Reading
from .reviewing import Reviewing
from .rewinding import Rewinding
from .stage import Overlay, Stage

WAITING = "Piton is waiting for your approval. Close this to answer."


@dataclass
class Arranging:
    _stage: Stage
    _helping: Helping
    _picking: Picking
    _reading: Reading
    _approvals: Approvals
    _rewinding: Rewinding
    _reviewing: Reviewing
    _footer: Footer

    def __post_init__(self) -> None:
        stage, self._views = self._stage, self._stage.views
        stage.arrange, stage.router.on_chord = self.arrange, self._show_chord
        stage.views.pane.clicked, stage.clicked_beside_pane = self._clicked, self._clicked_beside_pane

    @property
    def overlay(self) -> Overlay | None:
        """Whichever has the keys: the first of these that is open."""
        candidates = (self._picking, self._reading, self._approvals.edit, self._rewinding, self._reviewing)
        return next((overlay for overlay in candidates if overlay and overlay.has_keys), None)

    def arrange(self) -> None:
        """What the user opened stays on top of the agent's question until they close it."""
        views, overlay = self._views, self.overlay
        self._approvals.update()
        shown, has_keys = overlay or self._reviewing, overlay is not None
        page = shown.page
        docked = page is not None and page is self._reviewing.page and self._reviewing.docked
        covers = page is not None and not docked
        if page or has_keys:
            shown.update()
            waits = has_keys and self._approvals.form and overlay is not self._approvals.edit
            (page or self._reading.foot).standing_message = (WAITING, "warning") if waits else None
        views.pane.page, views.pane.docked, views.pane.display = page, docked, page is not None
        views.transcript.display = views.working.display = views.work.display = not covers
        views.prompt.display = not covers and overlay is not self._reading
        form = self._helping.form or (None if has_keys else self._approvals.form)
        views.dialog.open(form)
        views.prompt.has_keys = not has_keys and not (form and (form.active or not views.prompt.field.buffer.text))
        views.working.covered = views.work.covered = form is not None or overlay is self._reading
        views.prompt.makes_room = form is not None
        views.dialog.is_above_draft = bool(views.prompt.field.buffer.text or views.prompt.queued)
        self._footer.look_around()
        self._stage.redraw()

    def key_layers(self, scrolling: Layer, everywhere: Layer) -> list[Layer] | None:
        """Those of what covers the prompt, if anything does."""
        stage, views = self._stage, self._views
        if self._helping.form:
            return [*self._helping.key_layers(), scrolling, everywhere]
        if stage.wheel_at and views.pane.docked:  # the wheel turns what it is over, whoever has the keys
            if not views.pane.region.contains_point(stage.wheel_at):
                return [scrolling, everywhere]
            if not self._reviewing.has_keys:
                return [observed(self._reviewing.wheel_layer(), views.pane.redraw)]
        if overlay := self.overlay:
            (overlay.page or self._reading.foot).message = None
            return [*(observed(layer, self.arrange) for layer in overlay.key_layers()), everywhere]
        return None

    def toggle_diff(self) -> None:
        self.toggle(self._reviewing, self._reviewing.open)

    def toggle(self, overlay: Overlay, open_it: Callable[[], None]) -> None:
        if overlay.has_keys:
            overlay.close()
        elif not self.overlay:
            open_it()
        self.arrange()

    def _clicked(self, x: int, y: int, extends: bool) -> None:
        (self.overlay or self._reviewing).click(x, y, extends)
        self.arrange()

    def _clicked_beside_pane(self) -> None:
        if self._views.pane.docked and self._reviewing.has_keys:
            self.toggle_diff()

    def _show_chord(self, pending: Chord, continuations: list[tuple[Chord, str]]) -> None:
        ways = " · ".join(f"{label(rest)} {action.partition(':')[2]}" for rest, action in continuations)
        text = f"{label(pending)}: {ways}" if pending else ""
        self._views.working.flash(text, CHORD_SECONDS)
        if self.overlay and (page := self.overlay.page) and text:
            page.message = (text, "warning")
        self._views.pane.redraw()
