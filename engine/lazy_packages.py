"""Load a library without the hundreds of modules that it imports only to name them."""

from __future__ import annotations

import importlib
import re
import sys
from collections.abc import Callable, Sequence
from functools import cache, partial
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

# Parsing these files with `ast` would cost a good part of what is saved.
REEXPORT = re.compile(r"^from (\.+[\w.]*) import (?:\(([^)]*)\)|(.*))", re.MULTILINE)
NAME = re.compile(r"(\w+)(?:\s+as\s+(\w+))?")


@cache
def import_lazily(packages: str) -> None:
    """From now on, each name that a matching package re-exports is imported when it is first used."""
    sys.meta_path.insert(0, _Finder(packages, _LazyPackage))


@cache
def import_when_called(module: str, function: str) -> None:
    """From now on, importing that function from the module costs nothing until it is called."""
    sys.meta_path.insert(0, _Finder(re.escape(module), partial(_LazyFunction, function=function)))


class _Finder:
    def __init__(self, names: str, loader: Callable[[str, str], SourceFileLoader]) -> None:
        self._names, self._loader = re.compile(names), loader

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if self._names.fullmatch(name) else None
        if spec and spec.origin:
            spec.loader = self._loader(name, spec.origin)
        return spec


class _LazyPackage(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        if not self.is_package(self.name):
            return super().exec_module(module)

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
            setattr(module, name, value := getattr(importlib.import_module(source, module.__name__), original))
            return value

        module.__getattr__ = find
        return None


class _LazyFunction(SourceFileLoader):
    def __init__(self, name: str, path: str, function: str) -> None:
        super().__init__(name, path)
        self._function = function

    def exec_module(self, module: ModuleType) -> None:
        @cache
        def real() -> ModuleType:
            spec = spec_from_file_location(self.name, self.path)
            assert spec
            SourceFileLoader.exec_module(self, loaded := module_from_spec(spec))
            return loaded

        def find(name: str) -> Any:
            if name == self._function:
                return lambda *given, **named: getattr(real(), name)(*given, **named)
            if name.startswith("__"):
                raise AttributeError(name)
            return getattr(real(), name)

        module.__getattr__ = find
