"""What a session finds out about models that are not listed, and the warnings that follow from it."""

from __future__ import annotations

from ..config.load import Config
from ..data import Json
from ..environment import number
from ..events import Emit, Notice, StatusChanged
from .catalogue import Model, with_description
from .fitting import estimated_tokens, rejected_part
from .link import Link
from .local import LLAMA_CPP, OLLAMA
from .provider import ModelError
from .usage import Usage

SMALLEST_USEFUL_WINDOW = 32_000
# A server that counts less than this share of the estimate has not read it all.
LEAST_SHARE_READ = 0.55
HOW_TO_RAISE = {
    LLAMA_CPP: "Start llama-server with a larger window, such as -c 65536.",
    OLLAMA: "Start Ollama with a larger window, such as OLLAMA_CONTEXT_LENGTH=65536.",
    "": "Raise the context length in the server's settings.",
}
LOSSES = {
    "tools": "takes no tools on this server, so it can only talk. Choose a model that can call tools",
    "image": "takes no images, so they are left out",
    "document": "takes no PDF files, so they are left out",
}


class Learning:
    def __init__(self, config: Config, link: Link, emit: Emit) -> None:
        self._config, self._link, self._emit = config, link, emit
        self._described: dict[str, Json] = {}
        self._asked: set[str] = set()
        self._rejected: dict[str, set[str]] = {}
        self._said: set[str] = set()

    def known(self, model: Model) -> Model:
        """With all that has been learned of it."""
        if model.listed:
            return model._replace(rejects=model.rejects | self._rejected.get(model.id, set()))
        told = dict(item for item, _ in self._config.settings.pooled("contextWindows"))
        description = self._described.get(model.id, {})
        window = number(self._config.env, "CLAUDE_CODE_MAX_CONTEXT_TOKENS") or description.get("max_input_tokens")
        model = with_description(model, description | {"max_input_tokens": window or number(told, model.id)})
        return model._replace(rejects=model.rejects | self._rejected.get(model.id, set()))

    def doubt(self, model: Model) -> None:
        """Ask again before the next request, since its server may have been started anew."""
        self._asked.discard(model.id)

    async def described(self, model: Model) -> Model:
        """The server is asked once."""
        if model.listed or model.id in self._asked:
            return self.known(model)
        self._described[model.id] = await (await self._link.provider()).describe(model.id) or {}
        self._asked.add(model.id)
        model = self.known(model)
        self._emit(StatusChanged())
        if "tools" in model.rejects:
            self._warn(f"{model.name} {LOSSES['tools']}.")
        if problem := window_problem(model):
            self._warn(problem)
        return model

    def without_rejected(self, model: Model, error: ModelError) -> Model | None:
        """The model to try again with, if the server refused something that can be left out."""
        if not (part := rejected_part(model, error)):
            return None
        self._rejected.setdefault(model.id, set()).add(part)
        if part == "advisor":
            self._warn(f"The server refused the advisor, so {model.name} goes on without. {error.cause}")
        if part in LOSSES:
            self._warn(f"{model.name} {LOSSES[part]}.")
        return self.known(model)

    def check_fit(self, model: Model, request: Json) -> None:
        """Ollama would drop the start of a prompt that is too long, and say nothing."""
        if model.server == OLLAMA and model.context and (size := estimated_tokens(request)) > model.context:
            self.doubt(model)
            cause = f"The prompt is too long: about {size:,} tokens, and {model.name} has room for {model.context:,}"
            raise ModelError(cause, HOW_TO_RAISE[OLLAMA], too_long=True)

    async def review(self, model: Model, request: Json, reported: Json) -> None:
        """Look for signs that the server read only part of the prompt."""
        if model.listed or not (endpoint := self._link.endpoint) or not endpoint.is_local:
            return
        if not model.context:  # the model may not have been loaded, or the server up, when it was asked
            self.doubt(model)
            model = await self.described(model)
        sent, read = estimated_tokens(request), Usage.from_json(reported).prompt_tokens
        is_cut = sent > model.context if model.context else 0 < read < sent * LEAST_SHARE_READ
        if is_cut and model.server != LLAMA_CPP:
            self._warn(
                f"The server seems to have cut the prompt short, so {model.name} may miss its instructions and "
                f"tools. {HOW_TO_RAISE.get(model.server, '')}"
            )
        if not model.context:
            self._warn(
                f"The server does not say how large the window of {model.name} is. "
                f"Tell Piton, which remembers it: /model {model.id} 32k"
            )

    def _warn(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self._emit(Notice(text, "warning"))


def window_problem(model: Model) -> str | None:
    if not model.context or model.context >= SMALLEST_USEFUL_WINDOW:
        return None
    return (
        f"The window of {model.name} holds {model.context:,} tokens, and coding needs {SMALLEST_USEFUL_WINDOW:,} "
        f"or more. {HOW_TO_RAISE.get(model.server, '')}"
    )
