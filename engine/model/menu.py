"""The models that the settings let a session choose, and the one that it starts with."""

from __future__ import annotations

from contextlib import suppress

from ..config.credentials import Endpoint
from ..config.load import Config
from ..data import PitonError
from .catalogue import CUSTOM_OPTION, PINS, Model, family_of_alias, find_model, listed_models, plain_name

MOST_FALLBACKS = 3


class Menu:
    def __init__(self, config: Config) -> None:
        self._config, settings = config, config.settings
        managed = settings.managed("availableModels")
        entries = managed or [entry for entry, _ in settings.pooled("availableModels")]
        self._allowed: list[str] = [plain_name(entry) for entry in entries]

        def binding(key: str) -> dict[str, str]:
            """Under an administrator's list, only the administrator can say what an id stands for."""
            return dict(item for item, source in settings.pooled(key) if not managed or source.scope == "managed")

        self._overrides = binding("modelOverrides")
        self._vouching = binding("env") if managed else config.env

    def find(self, name: str) -> Model:
        """Raises PitonError if it is not allowed. A family's alias gives the newest version that is."""
        is_default, family = plain_name(name).lower() == "default", family_of_alias(name)
        if self._allows(model := self._lookup(name)):
            return model
        if is_default and not self._config.settings.get("enforceAvailableModels"):
            pinned = self._vouching.get(PINS[family or ""])
            return self._lookup(pinned or find_model(name, {}).id)
        for other in map(self._lookup, [*self._allowed, *listed_models()] if family else ()):
            if self._allows(other) and other.family == family:
                return other
        if is_default and (allowed := self.offered()):
            return allowed[0]
        raise PitonError(f"{name} is not among the availableModels of the settings ({', '.join(self._allowed)}).")

    def planner(self, name: str) -> Model | None:
        """The other model of `opusplan`, for plan mode."""
        return next(iter(self.among(["opus"])), None) if plain_name(name).lower() == "opusplan" else None

    def among(self, names: list[str]) -> list[Model]:
        """Those that are allowed, each once."""
        found: dict[str, Model] = {}
        for name in filter(str.strip, names):
            with suppress(PitonError):
                model = self.find(name)
                found.setdefault(model.id, model)
        return list(found.values())

    def offered(self) -> list[Model]:
        named = [entry for entry in self._allowed if not entry.lower().removeprefix("claude-").startswith((*PINS,))]
        return self.among([*PINS, *listed_models(), *named, self._config.env.get(CUSTOM_OPTION, "")])

    def fallbacks(self) -> list[Model]:
        names = self._config.flags.fallback_models or self._config.settings.get("fallbackModel")
        return self.among([name for entry in names for name in entry.split(",")])[:MOST_FALLBACKS]

    def first(self, resumed: str | None, endpoint: Endpoint | None) -> tuple[str, list[str]]:
        """The name to start with, and what to say of those that were passed over."""
        config, refusals = self._config, []
        usual = (endpoint and endpoint.model) or config.settings.get("model").strip() or "default"
        pinned = config.settings.managed("model"), config.flags.model, config.env.get("ANTHROPIC_MODEL")
        for name in filter(None, (*pinned, resumed and self._resumable(resumed, usual, endpoint), usual)):
            try:
                self.find(name)
            except PitonError as error:
                refusals.append(str(error))
            else:
                return name, refusals
        return "default", refusals

    def _resumable(self, resumed: str, usual: str, endpoint: Endpoint | None) -> str | None:
        """A log names the model that answered, which may be half of `opusplan` or another server's."""
        if resumed in (model.id for model in self.among([usual, "opus" if self.planner(usual) else ""])):
            return usual
        if endpoint and endpoint.model and self._lookup(resumed).listed:
            return None
        if endpoint and not endpoint.base_url and not endpoint.cloud and not resumed.startswith("claude-"):
            return resumed if family_of_alias(resumed) else self._lookup(resumed).version
        return resumed

    def _lookup(self, name: str) -> Model:
        return find_model(name, self._config.env, self._overrides)

    def _allows(self, model: Model) -> bool:
        return not self._allowed or any(self._covers(entry, model) for entry in self._allowed)

    def _covers(self, entry: str, model: Model) -> bool:
        if family := family_of_alias(entry):
            families = (family, "opus") if entry.lower() == "opusplan" else (family,)
            pins = (plain_name(self._vouching.get(PINS[name], "")) for name in families)
            return model.id in pins or (bool(model.version) and model.family in families)
        prefix = f"claude-{entry.lower().removeprefix('claude-')}-"
        return model.id in (entry, find_model(entry, self._vouching).id) or f"{model.version}-".startswith(prefix)
