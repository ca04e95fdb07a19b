"""A session's sandbox: whether it is on, what it allows, and a cell for each command."""

from __future__ import annotations

import asyncio
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import uuid4

from ..config.load import Config
from ..data import PitonError
from ..files import write_private
from .hosts import Hosts
from .options import Options
from .script_folder import claim, script_folder

if TYPE_CHECKING:
    from .cell import Cell
    from .layout import Layout
    from .patterns import Finder

TRIAL_SECONDS = 10


class Sandbox:
    def __init__(self, config: Config, ask_host: Callable[[str, int], Awaitable[bool]]) -> None:
        self.scratch: Path | None = None
        """The one part of Piton's own folder that commands can read."""
        self.inherited_scratch: list[Path] = []
        self.temporary = Path(tempfile.gettempdir(), f"piton-tmp-{uuid4().hex[:12]}")
        """Their $TMPDIR, made on first use."""
        self.warn: Callable[[str], None] = lambda problem: None
        self._config = config
        self._options = Options(config.settings)
        self._hosts = Hosts(self._options, ask_host)
        self._cells: list[Cell] = []
        self._trial: asyncio.Task[str | None] | None = None
        problems = config.settings.problems
        problems += [notice for notice in self._notices() if self.enabled and notice not in problems]

    @property
    def enabled(self) -> bool:
        return self._options.get("enabled")

    @property
    def auto_allows(self) -> bool:
        """A folder that is not trusted may turn the sandbox on, but must not win unasked commands by that."""
        layers = self._options.layers("enabled")
        vouched = [value for value, source in layers if self._config.trusted or source.scope != "folder"]
        return any(vouched[-1:]) and self._options.get("autoAllowBashIfSandboxed")

    @property
    def allows_escape(self) -> bool:
        own = [value for value, source in self._options.layers("allowUnsandboxedCommands") if source.scope != "folder"]
        return all(own[-1:]) and self._options.get("allowUnsandboxedCommands")

    @property
    def excluded_commands(self) -> list[str]:
        return [pattern for pattern, _ in self._options.entries("excludedCommands")]

    @property
    def must_start(self) -> bool:
        return self.enabled and self._options.get("failIfUnavailable")

    async def problem(self) -> str | None:
        """Why it cannot start and what to do about that, from one real try."""
        self._trial = self._trial or asyncio.create_task(self._try())
        return await asyncio.shield(self._trial)

    def describe(self) -> list[tuple[str, str]]:
        from .file_rules import file_rules

        paths, hosts = self._config.paths, self._hosts
        rules = file_rules(self._config, self._options)
        writable = [*rules.working, *rules.writable, *rules.editable]
        built_in = ["agent, editor, git and shell settings"] * bool(rules.watched)

        def names(places: Iterable[object]) -> list[str]:
            return [paths.abbreviate(Path(str(place))) for place in places]

        variables = [f"${name}" for name, _ in self._options.credentials("credentials.envVars")]
        proxies = [f"{kind} on port {port}" for kind in ("http", "socks") if (port := hosts.own_proxy(kind))]
        rows = {
            "Writable": [*names(writable), "$TMPDIR"],
            "Never writable": [*built_in, *names(rules.denied)],
            "Hidden": [*names([paths.piton_home, *rules.hidden]), *variables],
            **({"Readable again": names(rules.readable)} if rules.readable else {}),
            "Allowed hosts": [*(entry.text for entry in hosts.allowed), *sorted(hosts.approved)],
            "Denied hosts": [entry.text for entry in hosts.denied],
            "Other hosts": ["ask" if hosts.asks else "refused"],
            **({"Your proxy decides": proxies} if proxies else {}),
            "Excluded commands": self.excluded_commands,
        }
        described = [(label, ", ".join(dict.fromkeys(values)) or "none") for label, values in rows.items()]
        return described + [("Note", notice) for notice in self._notices()]

    async def confine(self, command: Sequence[str], cwd: Path, env: Mapping[str, str], record: Path) -> Cell:
        """Prepare a cell, or raise PitonError. The command can write the file `record`, and read what is beside it."""
        return await self._cell(command, cwd, env, lambda: self._lay_out(record))

    async def close(self) -> None:
        """Close the shell first: what still runs loses its network and its placeholders."""
        if self._trial:
            await asyncio.wait([self._trial])
        await asyncio.gather(*(cell.close() for cell in self._cells))
        if os.path.isdir(self.temporary):
            await asyncio.to_thread(shutil.rmtree, self.temporary, ignore_errors=True)

    async def _cell(
        self, command: Sequence[str], cwd: Path, env: Mapping[str, str], plan: Callable[[], Layout]
    ) -> Cell:
        from .cell import Cell

        try:
            program, layout = self._program, await asyncio.to_thread(plan)
            cell = Cell(self._options, self._hosts, env, self.temporary, self.warn)
            self._cells = [*(each for each in self._cells if not each.closed), cell]
            try:
                if sys.platform == "darwin":
                    cell.wrap_in_seatbelt(command, layout)
                else:
                    cell.wrap_in_bubblewrap(program, command, cwd, layout, self._stand_in)
            except BaseException:
                await cell.close()
                raise
        except OSError as error:
            raise PitonError(str(error)) from error
        return cell

    def _notices(self) -> list[str]:
        return [*self._options.credential_notices(), *self._hosts.notices()]

    @cached_property
    def _program(self) -> str:
        from . import bubblewrap, seatbelt

        if sys.platform == "darwin":
            return seatbelt.PROGRAM
        config = self._config
        if found := self._options.managed("bwrapPath") or bubblewrap.find_bubblewrap(
            config.env, config.working_folders
        ):
            return found
        raise PitonError("bubblewrap is not installed. Install it, with `apt install bubblewrap` or the like")

    @cached_property
    def _finder(self) -> Finder:
        from .patterns import Finder

        return Finder(self._config.paths.home)

    def _lay_out(self, record: Path) -> Layout:
        from .file_rules import file_rules
        from .layout import OwnFiles, lay_out

        claim(scripts := script_folder())
        claim(self.temporary)
        if not (ignore := self._stand_in / ".gitignore").exists():
            write_private(ignore, b"*\n")
        plugins = [self._config.paths.plugins / name for name in ("cache", "marketplaces", "data")]
        own = OwnFiles(
            hidden=[self._config.paths.piton_home, scripts],
            readable=[path for path in (self.scratch, *self.inherited_scratch, record.parent, *plugins) if path],
            writable=[self.temporary, record],
        )
        return lay_out(file_rules(self._config, self._options), own, self._finder)

    @property
    def _stand_in(self) -> Path:
        """A folder that git ignores. `git clean` and `git stash -u` would fail at an empty one that cannot go."""
        return self._config.paths.piton_home / "sandbox-placeholder"

    async def _try(self) -> str | None:
        """Without the file rules, or a repository could turn the sandbox off with a deny rule that breaks it."""
        from .layout import ROOT, Layout

        try:
            cell = await self._cell(
                ["/bin/sh", "-c", ":"], ROOT, self._config.env, lambda: Layout({ROOT: "read"}, set())
            )
        except PitonError as error:
            return f"{error}."
        try:
            done = await asyncio.to_thread(
                subprocess.run,
                cell.argv,
                env=cell.env,
                pass_fds=cell.descriptors,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=TRIAL_SECONDS,
                start_new_session=True,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            why = error.strerror if isinstance(error, OSError) else "no answer"
            return f"{cell.argv[0]}: {why}. Check that this program is installed and runs."
        finally:
            await cell.close()
        if not done.returncode:
            return None
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2] or f"exit code {done.returncode}"
        return f"{said.rstrip('.')}. {_remedy(said)}"


def _remedy(said: str) -> str:
    if "mount proc" in said:
        return "In a container, set sandbox.enableWeakerNestedSandbox."
    if any(sign in said for sign in ("namespace", "uid map", "RTM_NEW", "make / slave")):
        return "Let bubblewrap create user namespaces: an AppArmor rule, a sysctl or a container forbids that."
    return "Check that this program works by itself."
