"""The prompt cache: what a request reads, what it writes, and the usage that reports both."""

from collections.abc import Callable
from itertools import accumulate

from tests.rig.prompt import Json, Part, Prompt, canonical, digest

LIFETIMES = {"5m": 300, "1h": 3600}
LOOK_BACK = 20


def is_web_search(part: Part) -> bool:
    return part.section == "tools" and (part.block.get("type") or "").startswith("web_search")


def prefix_keys(prompt: Prompt) -> list[str]:
    """A key for the prefix that ends at each part. It includes the settings that its section depends on."""
    system = [prompt.fast, [part.digest for part in prompt.parts if is_web_search(part)]]
    choice = prompt.body.get("tool_choice") or {"type": "auto"}
    messages = [choice, prompt.thinking, prompt.effort or prompt.model.default_effort, bool(prompt.of_type("image"))]
    settings = {"tools": "", "system": canonical(system), "messages": canonical([system, messages])}
    keys, key = [], prompt.name
    for part in prompt.parts:
        if not is_web_search(part):
            key = digest(key, settings[part.section], part.digest)
        keys.append(key)
    return keys


class Cache:
    def __init__(self, clock: Callable[[], float]) -> None:
        self.clock = clock
        self._entries: dict[str, tuple[float, int]] = {}  # key -> (last used, lifetime)

    def use(self, prompt: Prompt) -> Json:
        now = self.clock()
        keys = prefix_keys(prompt)
        sizes = list(accumulate(part.tokens for part in prompt.parts))
        marked = [n for n, part in enumerate(prompt.parts) if part.ttls and sizes[n] >= prompt.model.min_cached]

        def alive(n: int) -> bool:
            used, lifetime = self._entries.get(keys[n], (now, 0))
            return now - used < lifetime

        hits = [max(filter(alive, range(max(0, n - LOOK_BACK + 1), n + 1)), default=None) for n in marked]
        read = max((sizes[hit] for hit in hits if hit is not None), default=0)
        written = dict.fromkeys(LIFETIMES, 0)
        for n, hit in zip(marked, hits, strict=True):
            ttl = prompt.parts[n].ttls[0]
            written[ttl] += max(0, sizes[n] - read - sum(written.values()))
            if hit is not None:
                self._entries[keys[hit]] = (now, self._entries[keys[hit]][1])
            if hit != n:
                self._entries[keys[n]] = (now, LIFETIMES[ttl])
        return {
            "input_tokens": prompt.tokens - read - sum(written.values()),
            "cache_creation_input_tokens": sum(written.values()),
            "cache_read_input_tokens": read,
            "cache_creation": {f"ephemeral_{ttl}_input_tokens": count for ttl, count in written.items()},
        }
