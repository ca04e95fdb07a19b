"""Programs that run another command."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from .effects import FOUND
from .options import Options
from .scope import SAFE_TO_SET, UNKNOWN, Word
from .searches import run_by_find

SHELLS = re.compile(r"(ba|z|da|k|a)?sh")


class Wrapper(NamedTuple):
    valued: str = ""
    harmless: str | None = None
    """With no options but these, it is allowed whenever its command is. None if it never is."""
    skips: int = 0
    """Operands of its own before the command."""
    moves: str = ""
    """Options with which the command runs in another folder."""


WRAPPERS = {
    "timeout": Wrapper(
        "-k -s --kill-after --signal", "-k -s -v --kill-after --signal --foreground --preserve-status", skips=1
    ),
    "time": Wrapper("-o -f --output --format", "-p"),
    "nice": Wrapper("-n --adjustment", "-n --adjustment"),
    "stdbuf": Wrapper("-i -o -e", "-i -o -e"),
    **dict.fromkeys(("nohup", "command", "builtin", "noglob"), Wrapper(harmless="")),
    "xargs": Wrapper("-a -d -E -I -J -L -n -P -s --arg-file --delimiter --max-args --max-procs", ""),
    "env": Wrapper("-u -C -S --unset --chdir --split-string", "", moves="-C --chdir"),
    "sudo": Wrapper("-u -g -h -p -C -D -R -T -U --user --group --chdir", moves="-D -i --chdir --login"),
    "doas": Wrapper("-u -C"),
    "exec": Wrapper("-a"),
    "watch": Wrapper("-n --interval"),
    "ionice": Wrapper("-c -n --class --classdata"),
    "flock": Wrapper("-w -E --timeout", skips=1),
    **dict.fromkeys(("setsid", "nocorrect", "busybox"), Wrapper()),
}
NEED_EXACT_RULE = ("watch", "setsid", "ionice", "flock")


class Inner(NamedTuple):
    """What a wrapper runs: words, or text for a shell."""

    command: list[Word] | Word
    stands_in: bool = False
    """Whether to allow it is to allow the wrapper."""
    moves: bool = False


def unwrap(name: str, arguments: Sequence[Word]) -> list[Inner]:
    if name == "find":
        moves = any(word.text.endswith("dir") for word in arguments)
        return [Inner(command, moves=moves) for command in run_by_find(arguments) if command]
    if name == "eval":
        return [Inner(_as_text(arguments))]
    if SHELLS.fullmatch(name) or name == "su":
        options = Options(arguments, "-o -O --rcfile" + " -c" * (name == "su"), in_front=name != "su")
        if options.has("-c"):
            return [Inner(_as_text(options.values("-c") or options.operands[:1]))]
        has_script = options.operands and options.operands[0].known and not options.has("-s")
        reads_input = not has_script or re.match(r"-$|/dev/", options.operands[0].text)
        return [Inner(UNKNOWN)] if reads_input and not options.has("--version") else []
    return _wrapped(name, WRAPPERS[name], arguments) if name in WRAPPERS else []


def _wrapped(name: str, wrapper: Wrapper, arguments: Sequence[Word]) -> list[Inner]:
    options = Options(arguments, wrapper.valued, in_front=True)
    command = options.operands[wrapper.skips :]
    if name == "env" and (split := options.values("-S --split-string")):
        return [Inner(_as_text(split + command))]
    variables: list[str] = []
    while name in ("env", "sudo", "time") and command and re.match(r"\w+=|-$", command[0].text):
        variables.append(command.pop(0).text.partition("=")[0])
    if not command or (name == "command" and options.has("-v -V")):
        return []
    if name == "watch" or (name == "flock" and command[0].text in ("-c", "--command")):
        return [Inner(_as_text(command[name == "flock" :]))]
    own = arguments[: len(arguments) - len(command)]
    stands_in = (
        wrapper.harmless is not None
        and all(option in wrapper.harmless.split() for option, _ in options.given)
        and all(word.known and not word.glob for word in own)
        and all(map(SAFE_TO_SET.fullmatch, variables))
    )
    if name == "xargs":
        marks = [word.text for word in options.values("-I -J")] or ["{}"]
        added = FOUND if options.has_only("-0 -r -t") and not options.has("-a -d --arg-file --delimiter") else UNKNOWN
        unknown = (added if word.text == marks[0] else word._replace(known=False) for word in command)
        command = [new if marks[0] in word.text else word for word, new in zip(command, unknown, strict=True)] + [added]
    return [Inner(command, stands_in, options.has(wrapper.moves))]


def _as_text(words: Sequence[Word]) -> Word:
    return Word(" ".join(word.text for word in words), known=all(word.known for word in words))
