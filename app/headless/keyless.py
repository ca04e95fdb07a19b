"""A session for a command that makes no request of its own."""

from __future__ import annotations

from ...engine.config.load import Config
from ...engine.model.link import LoggedOut, endpoint_now
from ...engine.session import Session


def keyless_session(config: Config) -> Session:
    """It needs no key, but uses one if there is one: a hook may ask a model."""
    return Session(config, provider=None if endpoint_now(config) else LoggedOut(), attended=False)
