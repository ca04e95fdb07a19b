"""The YAML header of a Markdown file, as people really write it.

Many headers are not valid YAML, mostly for an unquoted colon or bracket. So each key is parsed by itself, and one
that YAML refuses keeps its text.
"""

from __future__ import annotations

import json
import re
from itertools import accumulate, islice
from typing import Any

HEADER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
KEY = re.compile(r"""^["']?(\w[\w-]*)["']?[ \t]*:(?!//)""", re.MULTILINE)
ITEM = re.compile(r"^[ \t]*-[ \t]+(.*)", re.MULTILINE)
MOST_PIECES = 100_000
SWITCHES = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


class Document:
    """Keys are found in any letter case."""

    def __init__(self, text: str) -> None:
        header = HEADER.match(text)
        self.body = text[header.end() if header else 0 :].strip()
        _, *parts = KEY.split(header[1] if header else "")
        self._written = {key.lower(): value for key, value in zip(parts[::2], parts[1::2], strict=True)}
        self.keys = list(self._written)
        self._values: dict[str, Any] = {}

    def value(self, key: str) -> Any:
        """What YAML makes of it, or None if it is absent."""
        if (key := key.lower()) in self._written and key not in self._values:
            self._values[key] = _parsed(self._written[key])
        return self._values.get(key)

    def text(self, key: str) -> str:
        """Also where YAML sees something else, as in `[file]` or `1.10`."""
        value = self.value(key)
        return "" if value is None else value.strip() if isinstance(value, str) else self._written[key.lower()].strip()

    def switch(self, key: str, default: bool = False) -> bool:
        value = self.value(key)
        return SWITCHES.get(str(value).lower(), default) if isinstance(value, str | int) else default

    def entries(self, key: str) -> list[str]:
        """A list, or a text that is split at the commas outside brackets."""
        if not isinstance(value := self.value(key), list):
            text = self.text(key)
            value = _split(text[1:-1] if text.startswith("[") and text.endswith("]") else text)
        texts = (str(entry).strip() for entry in value if isinstance(entry, str | int | float))
        return list(filter(None, texts))


def _parsed(written: str) -> Any:
    import yaml

    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)  # six times as fast, where PyYAML was built with libyaml
    try:
        return _bounded(yaml.load(f"key: {written}", loader)["key"])
    except Exception:  # PyYAML's tags and escapes let KeyError, OverflowError and others through
        is_list = ITEM.match(written.lstrip()) and not written.partition("\n")[0].strip()
        return list(map(_unquoted, ITEM.findall(written))) if is_list else _unquoted(written)


def _bounded(value: Any) -> Any:
    """Raises ValueError where aliases make a few lines stand for something endless or vast."""
    if any(islice(json.JSONEncoder(default=str, skipkeys=True).iterencode(value), MOST_PIECES, None)):
        raise ValueError("too large")
    return value


def _unquoted(written: str) -> str:
    text = written.strip()
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] in "\"'" and text[0] not in text[1:-1] else text


def _split(text: str) -> list[str]:
    depths = accumulate((character in "([{") - (character in ")]}") for character in text)
    cuts = [-1, *(at for at, depth in enumerate(depths) if text[at] == "," and depth <= 0)]
    return [_unquoted(text[start + 1 : end]) for start, end in zip(cuts, [*cuts[1:], len(text)], strict=True)]
