"""Claude Code's commands that Piton lacks. Someone who types one is told so, not offered a look-alike."""

from collections.abc import Iterable

from ...engine.config.differences import why_lacking


class Bindable:
    """The names that a key may run. Skills load later, and can take any, so only Claude Code's own are doubted."""

    def __init__(self, known: Iterable[str] = ()) -> None:
        self._known = set(known)

    def __contains__(self, name: object) -> bool:
        return name in self._known or not refusal(str(name))


def refusal(name: str) -> str | None:
    why = why_lacking("commands", name)
    return why and f"Piton has no command /{name}: {why}."
