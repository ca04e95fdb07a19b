"""/logout, and what /login and `piton auth` do with what is stored."""

from __future__ import annotations

from ...engine.config.credentials import forget_stored, stored_endpoint
from ...engine.config.load import Config
from ...engine.data import PitonError
from ...engine.events import Notice
from ...engine.model.link import endpoint_now, env_with_secrets
from ...engine.session import Session


def log_out(session: Session, _: str) -> None:
    said = remove_stored(session.config)
    session.models.use(endpoint_now(session.config))
    session.notify(Notice(said))


def refuse_on_a_cloud(session: Session) -> None:
    if (endpoint := session.models.endpoint) and endpoint.cloud:
        raise PitonError(f"This session uses {endpoint.cloud.name}. To use a key, unset {endpoint.cloud.switch}.")


def use_stored(session: Session) -> None:
    config = session.config
    session.models.use(stored_endpoint(env_with_secrets(config), config.paths))
    session.notify(Notice(f"This session uses it now. {where_stored(config)}"))


def remove_stored(config: Config) -> str:
    place = config.paths.abbreviate(config.paths.credentials)
    said = f"Removed {place}." if forget_stored(config.paths) else "Nothing was stored."
    endpoint = endpoint_now(config)
    return f"{said} Piton still has a key, from {endpoint.key_source}." if endpoint else said


def where_stored(config: Config) -> str:
    said = f"It is stored in {config.paths.abbreviate(config.paths.credentials)}."
    endpoint, stored = endpoint_now(config), stored_endpoint(env_with_secrets(config), config.paths)
    if not endpoint or not stored or endpoint == stored:
        return said
    rival = "ANTHROPIC_BASE_URL" if endpoint.key_source == stored.key_source else endpoint.key_source
    return f"{said} At the next start, {endpoint.cloud.switch if endpoint.cloud else rival} outranks it."
