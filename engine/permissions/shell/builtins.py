"""The commands that change the shell itself: its folder and its variables."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .allowance import LONGEST_PATH
from .effects import Effects, Use
from .options import Options
from .scope import SAFE_TO_SET, SPECIAL, UNKNOWN, Scope, Word

# After these, later words may not mean what they say. Keywords are here for when tree-sitter takes one for a program.
UNFOLLOWED = re.compile(
    r"alias|trap|hash|enable|shopt|(un)?setopt|emulate|let|declare|typeset|local|readonly|integer|float|mapfile"
    r"|readarray|getopts|break|continue|coproc|repeat|foreach|function|select|if|then|elif|else|fi|for|while|until|do"
    r"|done|case|esac|[{}!-]"
)
NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)


class Change(NamedTuple):
    effects: Effects
    scope: Scope
    """The shell once the command has succeeded."""
    doubt: str | None = None


def is_own_variable(name: str, env: Mapping[str, str]) -> bool:
    """Whether to set it changes nothing but the script's later words."""
    return not SPECIAL.fullmatch(name) and (name not in env or SAFE_TO_SET.fullmatch(name) is not None)


def doubt_about(names: Sequence[str]) -> str | None:
    # PATH changes which program has a name, as an alias does, but not how words are read.
    odd = (
        name for name in names if not NAME.fullmatch(name) or (SPECIAL.fullmatch(name) and not _is_search_path(name))
    )
    return next((f"a change to the shell's variable {name}" for name in odd), None)


def change_by(name: str, arguments: Sequence[Word], scope: Scope, env: Mapping[str, str]) -> Change | None:
    if UNFOLLOWED.fullmatch(name) or (name == "printf" and arguments and arguments[0].text.startswith("-v")):
        return Change(Effects("other"), scope, f"the shell's own `{name}`")
    if name in ("cd", "pushd", "popd", "chdir"):
        target = _destination(arguments, scope, env) if name == "cd" or (name == "pushd" and arguments) else UNKNOWN
        effects = Effects("reads" if name == "cd" else "other", [Use("list", target)])
        return Change(effects, scope._replace(cwd=target.text if target.known else None))
    if name not in ("export", "unset", "read"):
        return None
    options = Options(arguments)
    names = [word.text.partition("=")[0] for word in options.operands]
    for variable, word in zip(names, options.operands, strict=True):
        is_plain = name == "export" and word.known and "=" in word.text and "~" not in word.text
        scope = scope.assign(variable, Word(word.text.partition("=")[2]) if is_plain else UNKNOWN)
    if name == "read":
        is_harmless = options.has_only("-r") and all(is_own_variable(variable, env) for variable in names)
    else:
        is_harmless = not options.given and all(map(SAFE_TO_SET.fullmatch, names))
    return Change(Effects("reads" if names and is_harmless else "other"), scope, doubt_about(names))


def _is_search_path(name: str) -> bool:
    return name.endswith("PATH") and name not in ("CDPATH", "FPATH", "MODULE_PATH")


def _destination(arguments: Sequence[Word], scope: Scope, env: Mapping[str, str]) -> Word:
    target = arguments[0] if arguments else scope.lookup("HOME", env)
    is_searched = env.get("CDPATH") and not re.match(r"/|\.\.?(/|$)", target.text)
    path = os.path.join(scope.cwd or "", target.text.replace("\0", ""))
    is_path = path[:1] == "/" and len(path) <= LONGEST_PATH and not target.text.startswith(("-", "+"))
    if not target.known or arguments[1:] or is_searched or not is_path:
        return target._replace(known=False)
    # Where `..` follows a link, the shell's options decide which parent is meant.
    is_clear = os.path.realpath(os.path.normpath(path)) == os.path.realpath(path)
    return Word(os.path.normpath(path), target.shown, known=is_clear)
