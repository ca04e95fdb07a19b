"""Import a package without the thousands of modules that its `__init__` only re-exports."""

from __future__ import annotations

import importlib
import re
import sys
from collections.abc import Sequence
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

# Parsing these files with `ast` would cost a good part of what is saved.
REEXPORT = re.compile(r"^from (\.+[\w.]*) import (?:\(([^)]*)\)|(.*))", re.MULTILINE)
NAME = re.compile(r"(\w+)(?:\s+as\s+(\w+))?")


class _LazyLoader(SourceFileLoader):
    def __init__(self, name: str, path: str, functions: Sequence[str]) -> None:
        super().__init__(name, path)
        self._functions = functions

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

            def load() -> Any:
                return getattr(importlib.import_module(source, module.__name__), original)

            value = (lambda *given, **named: load()(*given, **named)) if name in self._functions else load()
            setattr(module, name, value)
            return value

        module.__getattr__ = find


class _Finder:
    def __init__(self, packages: str, functions: Sequence[str]) -> None:
        self._packages, self._functions = re.compile(packages), functions

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if self._packages.fullmatch(name) else None
        if spec and spec.origin and spec.submodule_search_locations:
            spec.loader = _LazyLoader(name, spec.origin, self._functions)
        return spec


@cache
def import_lazily(packages: str, *functions: str) -> None:
    """From now on, each name of the packages that match is imported when it is first used, or first called if
    it is among the `functions`.
    """
    sys.meta_path.insert(0, _Finder(packages, functions))
