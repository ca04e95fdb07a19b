"""/login: store an API key or a local server, and use it at once."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from ...engine.config.credentials import save_key, save_server, server_address
from ...engine.model.link import models_at
from ...engine.session import Session
from ..commands.account import refuse_on_a_cloud, use_stored
from .picking import STAY, Picker, Picking, menu
from .stage import Stage


def open_login(stage: Stage, session: Session, picking: Picking) -> Picker:
    config = session.config
    refuse_on_a_cloud(session)

    def ask_for_key() -> Picker:
        def store() -> None:
            save_key(config.paths, picking.typed.strip())
            use_stored(session)

        return _menu("API key", {"Use this key": store}, "from platform.claude.com", entry="", is_secret=True)

    def ask_for_server() -> Picker:
        def look() -> object:
            stage.run(ask_for_model(server_address(picking.typed.strip())))
            return STAY

        return _menu(
            "Address", {"List its models": look}, "llama.cpp: localhost:8080, Ollama: localhost:11434", entry=""
        )

    async def ask_for_model(address: str) -> None:
        def store(model: str) -> None:
            save_server(config.paths, address, model)
            use_stored(session)

        asking, served = picking.page, await models_at(config, address)
        if picking.page is not asking:
            return
        if served:
            picking.open(_menu("Model", {name: lambda name=name: store(name) for name in served}, address))
        else:
            typed = {"Use this name": lambda: store(picking.typed.strip())}
            picking.open(_menu("Model", typed, f"{address} lists none. Is it running?", entry=""))

    ways = {"Paste an API key": ask_for_key, "Use a local server": ask_for_server}
    return _menu("Log in", ways, "A claude.ai subscription cannot be used.")


def _menu(name: str, choices: Mapping[str, Callable[[], object]], title: str, **more: Any) -> Picker:
    return menu(name, choices, "go on", title=lambda: title, is_step=True, **more)
