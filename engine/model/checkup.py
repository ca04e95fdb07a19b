"""Whether the key, the server and the model work, found out without spending tokens."""

from __future__ import annotations

from .catalogue import Model
from .learning import window_problem
from .link import Link
from .provider import ModelError


async def check(link: Link, model: Model) -> list[tuple[bool, str]]:
    if not (endpoint := link.endpoint):
        return [(False, "There is no API key. Store one with `piton auth login`.")]
    failure = None
    try:
        await (await link.api()).count_a_word(model.id)
    except ModelError as error:
        failure = error
    if failure and not failure.status:
        return [(False, str(failure))]
    found = [(True, f"{endpoint.label} answers.")]
    # Only the API itself is sure to count tokens, so elsewhere a refusal to do so says nothing of the model.
    cannot_count = failure and failure.status in (400, 404, 405, 501) and (endpoint.is_custom or endpoint.cloud)
    if failure and not cannot_count:
        return [*found, (False, str(failure))]
    if not failure:
        found.append((True, f"It accepts the key from {endpoint.key_source}."))
    served = await link.served() if failure else []
    if served and not {model.id, f"{model.id}:latest"} & set(served):
        found.append((False, f"It does not list the model {model.id}. It has {', '.join(served[:10])}."))
    elif failure and not served:
        found.append((True, f"It counts no tokens, so only a real request can try the key and {model.id}."))
    else:
        found.append((True, f"It serves {model.id}."))
    return found + [(False, problem) for problem in [window_problem(model)] if problem]
