"""Load a library without the hundreds of modules that it imports only to name them."""

from __future__ import annotations

import importlib
import re
import sys
import threading
from collections.abc import Collection, Sequence
from functools import cache, partial
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

# Parsing these files with `ast` would cost a good part of what is saved.
REEXPORT = re.compile(r"^from (\.+[\w.]*) import (?:\(([^)]*)\)|(.*))", re.MULTILINE)
NAME = re.compile(r"(\w+)(?:\s+as\s+(\w+))?")


class _LazyLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        @cache
        def origins() -> dict[str, tuple[str, str]]:
            statements = REEXPORT.findall(re.sub("#.*", "", Path(self.path).read_text(encoding="utf-8")))
            return {
                alias or name: (source, name)
                for source, several, one in statements
                for name, alias in NAME.findall(several or one)
            }

        def find(name: str) -> object:
            if name.startswith("__") and name not in origins():
                raise AttributeError(name)
            if name not in origins():  # defined there, or brought in by a star
                del module.__getattr__
                SourceFileLoader.exec_module(self, module)
                return getattr(module, name)
            source, original = origins()[name]
            if not source.strip("."):
                return importlib.import_module(source + original, module.__name__)
            value = getattr(importlib.import_module(source, module.__name__), original)
            setattr(module, name, value)
            return value

        module.__getattr__ = find


class _Finder:
    def __init__(self, packages: str) -> None:
        self._packages = re.compile(packages)

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if self._packages.fullmatch(name) else None
        if spec and spec.origin and spec.submodule_search_locations:
            spec.loader = _LazyLoader(name, spec.origin)
        return spec


@cache
def import_lazily(packages: str) -> None:
    """From now on, each name that a matching package re-exports is imported when it is first used."""
    sys.meta_path.insert(0, _Finder(packages))


def import_when_called(module: str, *functions: str) -> None:
    """From now on, importing these from the module costs nothing. It is loaded for a call, or for any other name."""
    stand_in, replacing = ModuleType(module), threading.Lock()

    def real(name: str) -> Any:
        if name.startswith("__"):  # the import system's own questions
            raise AttributeError(name)
        with replacing:
            if sys.modules.get(module) is stand_in:
                del sys.modules[module]
        return getattr(importlib.import_module(module), name)

    def call(name: str, /, *given: Any, **named: Any) -> Any:
        return real(name)(*given, **named)

    vars(stand_in).update({name: partial(call, name) for name in functions}, __getattr__=real)
    sys.modules.setdefault(module, stand_in)


def use_lazy_imports(libraries: Collection[str]) -> None:
    """Where Python has them, an import by one of these libraries waits for the first use of its name.

    So does one of Piton's on the main thread. What another thread imports was sent there to spare the event loop.
    """

    def may_wait(importer: str | None, *_: object) -> bool:
        package = (importer or "").partition(".")[0]
        return package in libraries or (package == "piton" and threading.current_thread() is threading.main_thread())

    if sys.version_info >= (3, 15):
        sys.set_lazy_imports_filter(may_wait)
        sys.set_lazy_imports("all")
