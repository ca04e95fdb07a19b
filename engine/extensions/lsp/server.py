"""One language server: started on first use, restarted after a crash, and kept in step with the files it was shown."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit

from ...config.load import Config
from ...data import Json, PitonError, with_texts
from ...plugins.plugin import Plugin
from .connection import Connection
from .diagnostics import Diagnostics

START_MS, STOP_MS, LONGEST_STOP_MS, RESTARTS = 30_000, 500, 5_000, 3
REQUEST_SECONDS = 30
LARGEST_FILE_BYTES, MOST_OPEN_FILES = 2_000_000, 100
CREATED = 1
CAPABILITIES = {
    "workspace": {"configuration": True, "workspaceFolders": True, "symbol": {}},
    "textDocument": {
        **{feature: {} for feature in ("definition", "references", "implementation", "callHierarchy")},
        "synchronization": {"didSave": True},
        "publishDiagnostics": {"versionSupport": True},
        "hover": {"contentFormat": ["markdown", "plaintext"]},
        "documentSymbol": {"hierarchicalDocumentSymbolSupport": True},
    },
}


class Document(NamedTuple):
    text: str
    version: int


class Server:
    def __init__(self, name: str, plugin: Plugin, config: Config, warn: Callable[[str], None]) -> None:
        self.name, self._warn = name, warn
        entry = with_texts(plugin.language_servers[name], lambda text: plugin.expand(text, config, secrets=True))
        self._entry = entry
        self._env = {**config.env, **plugin.variables(config), **{k: str(v) for k, v in entry.get("env", {}).items()}}
        self._root = config.project.cwd / entry.get("workspaceFolder", "")
        self._starts_left = 1 + max(entry.get("maxRestarts", RESTARTS), 0) * entry.get("restartOnCrash", True)
        self._starting: asyncio.Task[None] | None = None
        self._connection: Connection | None = None
        self._failure = ""
        self._unchecked: dict[Path, asyncio.Event] = {}
        self._in_order = asyncio.Lock()
        self.documents: dict[Path, Document] = {}
        self.diagnostics, self.gives_diagnostics = Diagnostics(), entry.get("diagnostics", True)

    async def request(self, method: str, params: Json) -> Any:
        return await (await self._running()).request(method, params, REQUEST_SECONDS)

    async def show(self, paths: Collection[Path], edited: Collection[Path] = ()) -> None:
        """Open these files, and send the changes to all that are open, whoever made them."""
        async with self._in_order:
            connection = await self._running()
            wanted = list(dict.fromkeys([*reversed(list(paths)), *reversed(self.documents)]))
            texts = await asyncio.to_thread(lambda: {path: _read(path) for path in wanted[:MOST_OPEN_FILES]})
            for path in reversed(wanted):
                self._send_text(connection, path, texts.get(path), path in edited)

    async def checked(self, paths: Collection[Path]) -> None:
        """Wait for their diagnostics, which may never come."""
        for path in paths:
            if event := self._unchecked.get(path):
                await event.wait()

    async def close(self) -> None:
        self._starts_left, self._warn, self._failure = 0, lambda problem: None, "was stopped"
        if self._starting and self._starting.cancel():
            await asyncio.wait([self._starting])
        if connection := self._connection:
            seconds = min(self._entry.get("shutdownTimeout", STOP_MS), LONGEST_STOP_MS) / 1000
            try:
                with suppress(PitonError):
                    await connection.request("shutdown", None, seconds)
                    connection.notify("exit")
                    await asyncio.wait([connection.ended], timeout=seconds)
            finally:
                connection.end(self._failure)
            await connection.ended

    async def _running(self) -> Connection:
        if self._starts_left and (not self._starting or (self._starting.done() and self._failure)):
            self._starts_left, self._failure = self._starts_left - 1, ""
            self._starting = asyncio.create_task(self._start())
        if self._starting:
            await asyncio.wait([self._starting])
        if self._failure or not self._connection:
            raise PitonError(self._failure)
        return self._connection

    async def _start(self) -> None:
        entry, self._connection, self.documents = self._entry, None, {}
        argv = [entry["command"], *map(str, entry.get("args", ()))]
        try:
            process = await asyncio.create_subprocess_exec(
                *argv, cwd=self._root, env=self._env, stdin=PIPE, stdout=PIPE, stderr=PIPE, start_new_session=True
            )
        except (OSError, ValueError) as error:
            self._starts_left = 0
            return self._fail(f"could not be started ({error}). Its plugin does not install it")
        self._connection = connection = Connection(process, self._receive)
        connection.ended.add_done_callback(lambda _: self._fail(connection.failure))
        folder = {"uri": self._root.as_uri(), "name": self._root.name}
        greeting = {"processId": os.getpid(), "rootUri": folder["uri"], "workspaceFolders": [folder]}
        greeting |= {"capabilities": CAPABILITIES, "initializationOptions": entry.get("initializationOptions", {})}
        try:
            await connection.request("initialize", greeting, entry.get("startupTimeout", START_MS) / 1000)
        except PitonError as error:
            connection.end(str(error))
            return await asyncio.shield(connection.ended)
        connection.notify("initialized", {})
        connection.notify("workspace/didChangeConfiguration", {"settings": entry.get("settings", {})})
        return None

    def _fail(self, why: str) -> None:
        self._failure = why
        while self._unchecked:
            self._unchecked.popitem()[1].set()
        self._warn(f"The language server {self.name} {why}.")

    def _send_text(self, connection: Connection, path: Path, text: str | None, is_edited: bool) -> None:
        old, named = self.documents.pop(path, None), {"uri": path.as_uri()}
        if text is None:
            if old:
                connection.notify("textDocument/didClose", {"textDocument": named})
            return
        if old and old.text == text:
            self.documents[path] = old  # at the end, as the latest to be used
            return
        self.documents[path] = new = Document(text, old.version + 1 if old else 1)
        self._unchecked.setdefault(path, asyncio.Event())
        versioned = named | {"version": new.version}
        if old:
            connection.notify("textDocument/didChange", {"textDocument": versioned, "contentChanges": [{"text": text}]})
        else:
            opened = versioned | {"text": text, "languageId": language_of(self._entry, path)}
            connection.notify("textDocument/didOpen", {"textDocument": opened})
        if not (old or is_edited):
            self.diagnostics.as_found.add(path)
            return
        self.diagnostics.as_found.clear()
        if not old:  # or imports of a new file would stay unresolved
            connection.notify("workspace/didChangeWatchedFiles", {"changes": [named | {"type": CREATED}]})
        connection.notify("textDocument/didSave", {"textDocument": named})

    def _receive(self, method: str, params: Any) -> Any:
        if method == "workspace/configuration":
            return [_section(self._entry.get("settings"), item.get("section")) for item in params["items"]]
        if method == "textDocument/publishDiagnostics":
            document = self.documents.get(path := path_of(params["uri"]))
            if document and params.get("version") in (None, document.version):
                self.diagnostics.publish(path, params["diagnostics"])
                self._unchecked.pop(path, asyncio.Event()).set()
        return None


def language_of(entry: Json, path: Path) -> str | None:
    languages = entry["extensionToLanguage"].items()
    return next((str(name) for end, name in languages if path.name.lower().endswith(end.lower())), None)


def path_of(uri: str) -> Path:
    return Path(unquote(urlsplit(uri).path, errors="surrogateescape"))


def _read(path: Path) -> str | None:
    with suppress(OSError):
        if path.is_file() and path.stat().st_size <= LARGEST_FILE_BYTES:
            return path.read_text(encoding="utf-8-sig", errors="replace")
    return None


def _section(settings: Any, name: str | None) -> Any:
    for key in name.split(".") if name else ():
        settings = settings.get(key) if isinstance(settings, dict) else None
    return settings
