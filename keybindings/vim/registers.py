"""Which register a yank or a delete fills."""

from __future__ import annotations

from string import ascii_letters, digits

from .editor import Editor, check_size
from .model import Copy, Failed, Register

READ_ONLY = "./:"
NAMES = f'{ascii_letters}{digits}"-_+*{READ_ONLY}'


def read(ed: Editor, name: str) -> Register:
    if name == "/" and ed.search:
        return Register(ed.search.pattern)
    if name == "_":
        return Register("")
    if register := ed.registers.get("+" if name == "*" else name.lower() or '"'):
        return register
    raise Failed("Nothing in register " + (name or '"'))


def write(ed: Editor, name: str, content: Register) -> Register:
    """Returns all that the register now holds."""
    if name.isupper() and (old := ed.registers.get(name.lower())):
        shape = "line" if content.shape == "line" else old.shape
        content = Register(old.text + "\n" * (shape != "char") + content.text, shape, old.width)
        check_size(len(content.text))
    if name in "+*":
        name, ed.effects = "+", (*ed.effects, Copy(content.as_typed))
    ed.registers = {**ed.registers, name.lower(): content}
    return content


def yanked(ed: Editor, name: str, content: Register) -> None:
    if name != "_":
        write(ed, '"', write(ed, name.strip('"') or "0", content))


def deleted(ed: Editor, name: str, content: Register, *, numbered: bool) -> None:
    if name == "_":
        return
    if name:
        yanked(ed, name, content)
    small = content.shape != "line" and "\n" not in content.text
    if numbered or not small:
        older = {str(n + 1): ed.registers[str(n)] for n in range(1, 9) if str(n) in ed.registers}
        ed.registers = {**ed.registers, **older, "1": content}
    if not name:
        write(ed, '"', write(ed, "-", content) if small else content)


def from_clipboard(text: str) -> Register:
    return Register(text[:-1], "line") if text.endswith("\n") else Register(text)
