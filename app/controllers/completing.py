"""What the text before the cursor can be completed to: a command, a file, an earlier `!` line or an emoji."""

from __future__ import annotations

import asyncio
import json
import math
import re
import shlex
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from ...engine.background import load_in_background
from ...engine.data import PitonError, is_shell_line
from ...engine.file_index import MOST_FILES, FileIndex, folder_entries
from ...engine.mentions import as_mention
from ...engine.scripts import in_shell, run_script
from ...engine.session import Session
from ...keybindings.router import Layer
from ..commands.table import Command, all_commands, learn_commands, matching_commands
from .recall import Recall
from .stage import Stage

MOST_CHOICES = 30
LONGEST_TOKEN = 400
STALE_SECONDS = 3
COMMAND = re.compile(r"(?<!\S)/([\w:.-]{0,100})\Z")
FILE = re.compile(r'(?<![^\s(\[])@(?:"([^"\n]*)|([^\s"]*))\Z')
SHELL_PATH = re.compile(r"(?<=[\s!=])[^\s!=/'\"]*/[^\s'\"]*\Z")
EMOJI = re.compile(r"(?<!\S):([a-z0-9_+-]{2,40})(:?)\Z")


class Choice(NamedTuple):
    label: str
    description: str
    text: str
    """What replaces the token."""


class Menu(NamedTuple):
    start: int
    choices: list[Choice]
    on_enter: str = ""
    """`run` or `accept` the selected choice. Otherwise Enter sends the draft, unless the user has moved to one."""


class Completing:
    def __init__(self, stage: Stage, session: Session, recall: Recall, changed: Callable[[], None]) -> None:
        self._stage, self._config, self._recall, self._changed = stage, session.config, recall, changed
        self._session = session
        self._learnt_at = -math.inf
        self._prompt, self._buffer = stage.views.prompt, stage.views.prompt.field.buffer
        self._menu = Menu(0, [])
        self._made_for = ("", 0)
        self._index: FileIndex | None = None
        self._indexed_at: float | None = None
        self._asked: tuple[str, asyncio.Task[None]] | None = None
        self._suggested: tuple[str, list[str]] = ("", [])

    def key_layers(self) -> list[Layer]:
        if not self._menu.choices:
            return []
        handlers = {
            "autocomplete:accept": self.accept,
            "autocomplete:dismiss": self.dismiss,
            "autocomplete:previous": lambda: self._select(-1),
            "autocomplete:next": lambda: self._select(1),
        }
        return [Layer("Autocomplete", handlers)]

    def update(self) -> None:
        """Only typing opens a menu. One that opened under a moving cursor would take the next arrow."""
        buffer, vim = self._buffer, self._prompt.field.vim
        if vim and vim.state.mode != "insert" and not COMMAND.match(buffer.text):
            self.dismiss()
        elif buffer.text != self._made_for[0]:
            self._open()
        elif buffer.cursor != self._made_for[1]:
            self.dismiss()

    def dismiss(self) -> None:
        self._show(Menu(0, []))

    def accept(self, index: int | None = None) -> None:
        choice = self._menu.choices[(self._prompt.selected or 0) if index is None else index]
        self._buffer.replace_before_cursor(self._menu.start, choice.text)

    def takes_enter(self) -> bool:
        """Whether Enter was for the menu alone. A command is completed, and then sent."""
        menu, selected = self._menu, self._prompt.selected
        if not menu.choices or selected is None:
            return False
        is_typed_out = self._buffer.text[menu.start : self._buffer.cursor] == menu.choices[selected].text.rstrip()
        if not is_typed_out:
            self.accept()
        return not is_typed_out and menu.on_enter != "run"

    async def index_files(self) -> None:
        config, self._indexed_at = self._config, float("inf")
        respects = config.settings.get("respectGitignore")
        started = time.monotonic()
        self._index = await load_in_background(lambda: FileIndex.scan(config.project.cwd, config.env, respects))
        self._indexed_at = (now := time.monotonic()) + 10 * (now - started)  # one that was slow to make lasts longer
        self._reopen()

    def _select(self, step: int) -> None:
        selected = self._prompt.selected
        self._prompt.selected = (min(step, 0) if selected is None else selected + step) % len(self._menu.choices)

    def _show(self, menu: Menu) -> None:
        self._menu, self._made_for = menu, (self._buffer.text, self._buffer.cursor)
        self._prompt.completions = [(choice.label, choice.description) for choice in menu.choices]
        self._prompt.selected = 0 if menu.on_enter else None

    def _reopen(self) -> None:
        """More is known now. A menu that the user has closed or moved in stays as it is."""
        if self._menu.on_enter and not self._prompt.selected:
            self._open()
            self._changed()

    def _open(self) -> None:
        text, cursor = self._buffer.text, self._buffer.cursor
        span, settings = (max(0, cursor - LONGEST_TOKEN), cursor), self._config.settings
        if is_shell_line(text):
            self._show(self._shell_menu(SHELL_PATH.search(text, *span)))
        elif found := FILE.search(text, *span):
            self._show(Menu(found.start(), self._mentions(found[1] or found[2] or ""), "accept"))
        elif (found := COMMAND.search(text, *span)) and (found[1] or not found.start()):
            commands = self._commands(found[1])
            choices = [
                Choice(c.short_usage if commands[1:] else c.usage, c.description, f"/{c.name} ") for c in commands
            ]
            self._show(Menu(found.start(), choices, "run" if not found.start() and cursor == len(text) else ""))
        elif settings.get("emojiCompletionEnabled") and (found := EMOJI.search(text, *span)):
            self._emoji(found)
        else:
            self.dismiss()

    def _commands(self, typed: str) -> list[Command]:
        if time.monotonic() - self._learnt_at > STALE_SECONDS:
            self._learnt_at = math.inf
            self._stage.app.run_worker(self._learn_commands())
        return matching_commands(typed, all_commands(self._session))

    async def _learn_commands(self) -> None:
        with suppress(PitonError):  # the next turn reports it
            await learn_commands(self._session)
        self._learnt_at = time.monotonic()
        self._reopen()

    def _mentions(self, query: str) -> list[Choice]:
        # A folder is left open, to go on typing in.
        files = [
            Choice(path, "", as_mention(path).rstrip('"') if path.endswith("/") else f"{as_mention(path)} ")
            for path in self._files(query)
        ]
        offered = (pair for extension in self._session.agent.extensions for pair in extension.mentions())
        others = [
            Choice(name, " ".join(what.split()), f"{as_mention(name)} ")
            for name, what in offered
            if all(part in name.lower() for part in query.lower().split(":"))
        ]
        # Before the files that merely have these letters somewhere.
        choices = [*files, *others[:MOST_CHOICES]]
        return sorted(choices, key=lambda choice: query.lower() not in choice.label.lower()) if others else files

    def _shell_menu(self, path: re.Match[str] | None) -> Menu:
        if path:
            entries = folder_entries(path[0], self._config.project.cwd, self._config.paths.home)[:MOST_CHOICES]
            quoted = (
                "~/" + shlex.quote(entry[2:]) if entry.startswith("~/") else shlex.quote(entry) for entry in entries
            )
            return Menu(path.start(), [Choice(entry, "", text) for entry, text in zip(entries, quoted, strict=True)])
        typed = self._buffer.text
        plain = (entry.display for entry in reversed(self._recall.entries) if not entry.row.get("pastedContents"))
        lines = dict.fromkeys(line for line in plain if line.startswith(typed) and line != typed)
        is_open = len(typed) > 1 and self._buffer.cursor == len(typed)
        return Menu(0, [Choice(line, "", line) for line in lines][: MOST_CHOICES * is_open])

    def _emoji(self, found: re.Match[str]) -> None:
        from rich._emoji_codes import EMOJI as CODES

        name, typed_key = found[1], self._stage.router.text
        if found[2] and name in CODES and typed_key == ":":
            self._buffer.replace_before_cursor(found.start(), CODES[name])
        names = [] if found[2] else sorted((code for code in CODES if code.startswith(name)), key=len)[:MOST_CHOICES]
        self._show(Menu(found.start(), [Choice(f":{code}:", CODES[code], CODES[code]) for code in names]))

    def _files(self, query: str) -> list[str]:
        config = self._config
        if (command := config.settings.get("fileSuggestion.command")) and not config.settings.get("disableAllHooks"):
            if not self._asked or self._asked[0] != query:
                if self._asked:
                    self._asked[1].cancel()
                self._asked = (query, asyncio.create_task(self._ask(command, query)))
            return self._suggested[1] if self._suggested[0] == query else []
        if self._indexed_at is None or (len(query) <= 1 and time.monotonic() - self._indexed_at > STALE_SECONDS):
            self._indexed_at = float("inf")
            self._stage.app.run_worker(self.index_files())
        entries = folder_entries(query, config.project.cwd, config.paths.home)[:MOST_CHOICES]
        if not self._index or query.endswith("/") or query.startswith(("/", "~/", "./", "../")) or not query:
            return [query] * bool(entries and query.endswith("/")) + entries
        # The index may lack a file that is new or ignored. Typed out in full, it still comes first.
        first = entries if self._index.is_cut else [query] * (query in entries)
        found = list(dict.fromkeys(first + self._index.find(query, MOST_CHOICES)))
        if self._index.is_cut and len(found) < MOST_CHOICES:
            self._stage.views.working.flash(
                f"Only {MOST_FILES:,} files are searched. Type the path to reach the others."
            )
        return found

    async def _ask(self, command: str, query: str) -> None:
        cwd = self._config.project.cwd
        env, asked = {**self._config.env, "CLAUDE_PROJECT_DIR": str(cwd)}, json.dumps({"query": query, "cwd": str(cwd)})
        try:
            printed = await run_script(in_shell(command), env, cwd=cwd, stdin=asked.encode())
        except PitonError as error:
            self._stage.views.working.flash(f"fileSuggestion {error}")
            return
        paths = filter(None, map(str.strip, printed[:100_000].decode("utf-8-sig", "replace").splitlines()))
        self._suggested = (query, list(paths)[:MOST_CHOICES])
        self._reopen()
