"""Slow loading, kept off the event loop."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


def load_in_background(load: Callable[[], T]) -> asyncio.Future[T]:
    """Like `asyncio.to_thread`, but in a thread that quitting does not wait for."""
    loaded: Future[T] = Future()
    loaded.set_running_or_notify_cancel()

    def run() -> None:
        try:
            loaded.set_result(load())
        except BaseException as error:
            loaded.set_exception(error)

    threading.Thread(target=run, name="piton-load", daemon=True).start()
    return asyncio.wrap_future(loaded)
