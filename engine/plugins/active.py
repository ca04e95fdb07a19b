"""The plugins that are on."""

from __future__ import annotations

import threading
from contextlib import suppress
from weakref import WeakKeyDictionary

from ..config.load import Config
from ..config.settings import Settings
from ..files import make_private_folder
from .plugin import Plugin

# By the settings, which a session's agents share even where their folders differ.
_loaded: WeakKeyDictionary[Settings, tuple[list[Plugin], list[str]]] = WeakKeyDictionary()
_first_read = threading.Lock()


def active_plugins(config: Config) -> list[Plugin]:
    """The same list until the plugins are reloaded. The first call reads files, so make that in a thread."""
    return _loaded_for(config)[0]


def plugin_problems(config: Config) -> list[str]:
    return _loaded_for(config)[1]


def reload_plugins(config: Config) -> None:
    from .inventory import Inventory

    inventory = Inventory(config)
    for plugin in inventory.active:
        with suppress(OSError):  # only a plugin that stores something will mind
            make_private_folder(plugin.data)
    _loaded[config.settings] = inventory.active, inventory.problems


def _loaded_for(config: Config) -> tuple[list[Plugin], list[str]]:
    with _first_read:
        if config.settings not in _loaded:
            reload_plugins(config)
    return _loaded[config.settings]
