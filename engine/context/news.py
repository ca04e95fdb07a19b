"""The note that brings the system prompt up to date. It names only what has changed."""

from __future__ import annotations

from collections.abc import Iterator

from ..data import Json
from .memory_files import Memory, sections
from .styles import Style
from .system_prompt import auto_memory_guide, prompt_part, style_section
from .told import Told, entries

# What a session that was stored without these facts had been told.
UNSTATED = {"folders": [], "style": "", "coding": True, "memoryFolder": ""}


def news(told: Told, facts: Json, memory: Memory, style: Style) -> tuple[str, Json]:
    """Its text, and the `memoryFiles` of its row."""
    changed = [file for file in memory.files if not told.has(file)]
    gone = sorted(told.files.keys() - {file.name for file in memory.files})
    parts = [*_fact_news(UNSTATED | told.facts, facts, style), *(f"{name} no longer applies." for name in gone)]
    if instructions := sections(file for file in changed if file.scope != "auto"):
        parts.append(f"These instructions of the user's are new, or replace what the file said:\n\n{instructions}")
    if index := sections(file for file in changed if file.scope == "auto"):
        parts.append(f"The index of your memory now reads:\n\n{index}")
    return "\n\n".join(parts), entries(changed) | dict.fromkeys(gone)


def _fact_news(old: Json, new: Json, style: Style) -> Iterator[str]:
    changed = {name for name in new if new[name] != old.get(name)}
    if "date" in changed:
        yield f"Today's date is now {new['date']}."
    if "cwd" in changed:
        yield f"The working directory is now {new['cwd']}."
    yield from (f"Also open to you now: {folder}" for folder in new["folders"] if folder not in old["folders"])
    closed = (folder for folder in old["folders"] if folder not in (new["cwd"], *new["folders"]))
    yield from (f"No longer a working directory: {folder}" for folder in closed)
    if "memoryFolder" in changed:
        yield auto_memory_guide(new["memoryFolder"]) or "Your memory is now turned off. Save no more notes to it."
    if "style" in changed:
        yield "The user has changed the output style, and any earlier one no longer applies."
        yield from filter(None, [style_section(style)])
    if "coding" in changed:
        yield prompt_part("coding.md") if new["coding"] else 'The section "How to work" no longer applies.'
