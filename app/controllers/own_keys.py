"""The user's keybindings files, /keybindings and the command palette."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ...engine.config.json_files import read_object, update_object
from ...engine.config.load import Config
from ...engine.data import Json, PitonError
from ...keybindings.actions import ACTIONS
from ...keybindings.keymap import Keymap, default_places
from ...keybindings.keystroke import label
from ...keybindings.user_file import RESERVED, Entry, apply_file
from ...widgets.dialogs.help import KEYS_COLUMN, key_names
from ..commands.foreign import Bindable
from .picking import Option, Picker, Picking, Stay
from .stage import Stage

if TYPE_CHECKING:
    from ..commands.table import Command

NAME_COLUMN = 17
TYPING_CONTEXTS = ("Chat", "Global", "TextField", "Scroll", "Autocomplete")


class OwnKeys:
    def __init__(self, stage: Stage, config: Config) -> None:
        self._stage, self._paths, self._is_safe_mode = stage, config.paths, config.is_safe_mode
        self.files = [folder / "keybindings.json" for folder in (config.paths.claude_dir, config.paths.piton_home)]
        self._last_good: dict[Path, Json] = {}
        self._entries: list[Entry] = []
        self._problems: list[str] = []
        self.commands: Callable[[], Sequence[Command]] = _own_commands

    def load(self) -> None:
        if self._is_safe_mode:
            return
        contents, problems = dict(self._last_good), []
        for file in self.files:
            try:
                contents[file] = read_object(file)
            except PitonError as error:
                problems.append(
                    f"{error} {'Its last good bindings stay.' if contents.get(file) else 'It is left out.'}"
                )
        if any(contents.values()) or any(self._last_good.values()):
            keymap, self._entries = Keymap.default(), []
            names = Bindable(command.name for command in self.commands())
            for file in self.files:
                self._entries += (entries := apply_file(keymap, contents.get(file, {}), names))
                name = self._paths.abbreviate(file)
                problems += [f"{name}, {entry.text}: {entry.why}." for entry in entries if entry.outcome == "refused"]
            self._stage.keymap.contexts, self._stage.keymap.own = keymap.contexts, keymap.own
        for problem in problems:
            if problem not in self._problems:
                self._stage.warn(problem)
        self._last_good, self._problems = contents, problems

    def palette(self, start: Callable[[Command], None]) -> Picker:
        """Every command, and every action that the screen beneath can take. `start` is for an extension's."""
        router = self._stage.router
        active = {action for layer in router.layers() for action in layer.handlers} - {"app:palette"}
        commands = {f"command:{c.name}": c for c in self.commands()}
        theirs = {action: c for action, c in commands.items() if c not in _own_commands() and "command:help" in active}
        active |= theirs.keys()
        labels = {
            a: [(f"/{c.name} ".ljust(NAME_COLUMN), "suggestion"), (c.description, "")] for a, c in commands.items()
        }
        labels |= {action: [(what, "")] for action, what in ACTIONS.items()}
        options = [Option(line, self._keys_of(action), action) for action, line in labels.items() if action in active]

        def run(action: str | None) -> None:
            if action in theirs:
                start(theirs[action])
            elif action:
                router.run(action, router.layers())

        return Picker("Palette", lambda: options, {"select:accept": run}, [("select:accept", "run")], searchable=True)

    def picker(self, picking: Picking) -> Picker:
        def on_next_key(prompt: str, then: Callable[[str], str]) -> object:
            def captured(keystroke: str) -> None:
                try:
                    picking.say(then(keystroke), "success")
                except PitonError as error:
                    picking.say(str(error))
                self._stage.arrange()

            self._stage.router.capture = captured
            return Stay((prompt, "warning"))

        def rebind(place: tuple[str, str] | None) -> object:
            if not place:
                raise PitonError("Only Piton's own actions can be bound here.")
            return on_next_key(
                f"Press the key for {place[1]}, or Esc to keep it as it is.", lambda key: self._bind(*place, key)
            )

        actions = {"select:accept": rebind, "keys:identify": lambda _: on_next_key("Press any key.", self._explain)}
        hints = [("select:accept", "bind a key"), ("keys:identify", "what does a key do?")]
        return Picker("Keys", self._options, actions, hints, "KeyList", searchable=True, is_preview_short=True)

    def _options(self) -> list[Option]:
        keymap = self._stage.keymap
        options = [Option([("✗ ", "error"), (problem, "")], [], None) for problem in self._problems]
        for context, chord, other in keymap.clashes():
            options.append(Option([("! ", "warning"), (f"{label(chord)} in {context} clashes: {other}", "")], [], None))
        bound = [(context, action) for context, bindings in keymap.contexts.items() for action in bindings.values()]
        for context, action in dict.fromkeys(default_places() + bound):
            if action:
                options.append(_key_option(context, action, keymap.keys(action, context)))
        ignored = [entry for entry in self._entries if entry.outcome == "ignored"]
        return options + [Option([(f"Not used: {entry.text}", "inactive")], [], None) for entry in ignored]

    def _keys_of(self, action: str) -> list[tuple[str, str]]:
        return [(key_names(self._stage.keymap.keys(action)), "suggestion")]

    def _explain(self, keystroke: str) -> str:
        keymap, chord = self._stage.keymap, (keystroke,)
        uses = [f"{action} in {context}" for context in keymap.contexts if (action := keymap.action(context, chord))]
        uses += [
            f"the start of a chord in {context}" for context in keymap.contexts if keymap.continuations(context, chord)
        ]
        return f"{label(chord)} is {', '.join(uses) or 'not bound'}."

    def _bind(self, context: str, action: str, keystroke: str) -> str:
        if keystroke == "escape":
            return "Nothing was changed."
        if self._is_safe_mode:
            raise PitonError("Safe mode uses the default keys.")
        if keystroke in RESERVED:
            raise PitonError(f"{keystroke} is reserved.")
        # One slip here could take away the very keys that are needed to put it right.
        in_way = self._stage.keymap.action(context, (keystroke,))
        types = len(keystroke.removeprefix("shift+")) == 1 or keystroke == "space"
        if in_way or (types and context in TYPING_CONTEXTS):
            used = f"is {in_way}" if in_way else "types text"
            raise PitonError(f"{label((keystroke,))} {used} in {context}. To take it anyway, edit keybindings.json.")

        def add(content: Json) -> None:
            blocks = content.setdefault("bindings", [])
            if not isinstance(blocks, list):
                raise PitonError(f'{self.files[-1]} needs a list named "bindings".')
            blocks.append({"context": context, "bindings": {keystroke: action}})

        update_object(self.files[-1], add, self._paths)
        self.load()
        return f"{label((keystroke,))} is now {action}, saved in {self._paths.abbreviate(self.files[-1])}."


def _own_commands() -> Sequence[Command]:
    from ..commands.table import COMMANDS  # with the whole engine, which the first paint does not wait for

    return COMMANDS


def _key_option(context: str, action: str, keys: Sequence[str]) -> Option:
    every, what = ", ".join(keys), (ACTIONS.get(action, action), "")
    about = [what, (f"\n{action} in {context}\n", "inactive"), (every, "suggestion")]
    line = [(f"{key_names(keys) or '–'} ".ljust(KEYS_COLUMN), "suggestion"), what]
    return Option(line, [(context, "inactive")], (context, action), f"{context} {action} {every}", about)
