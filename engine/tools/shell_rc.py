"""Runs the user's rc file once, and keeps what commands need of it in a form that is cheap to load."""

from __future__ import annotations

import asyncio
import os
import re
import shlex
import signal
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL
from typing import NamedTuple

from ..files import make_private_folder

TIMEOUT_SECONDS = 10.0

# Each prints fields that end in NUL: options, PATH, set-up code, aliases, then every function's name and text.
BASH_DUMP = r"""
builtin shopt -p; builtin shopt -po noclobber physical pipefail;
builtin printf '\0%s\0shopt -s extglob\0' "$PATH"; builtin alias -p; builtin printf '\0';
builtin compgen -A function | while IFS= builtin read -r name; do
builtin printf '%s\0' "$name"; builtin declare -f -- "$name"; builtin printf '\0'; done;
"""
ZSH_DUMP = r"""
builtin unsetopt kshoptionprint; builtin printf 'setopt %s\n' $(builtin setopt); builtin emulate -R zsh;
builtin printf '\0%s\0FPATH=%q\0' "$PATH" "$FPATH"; builtin alias -rL; builtin printf '\0';
for name in ${(k)functions}; do builtin printf '%s\0' $name; builtin functions -- $name; builtin printf '\0'; done;
"""
UNWANTED_OPTION = re.compile(
    r"shopt -u |set \+o |.* (login_shell|restricted_shell|extdebug|huponexit"
    r"|interactive|login|monitor|zle|shinstdin|xtrace|verbose|errexit|errreturn|printexitvalue)$"
)
PROMPT_HOOK = re.compile(r"chpwd|zshexit|TRAP[A-Z]+|command_not_found_handler?")
PRIVATE_NAME = re.compile(r"(?<![\w-])_[\w:.+-]*")


class Snapshot(NamedTuple):
    script: str = ""
    path: str = ""


def is_zsh(program: str) -> bool:
    return "zsh" in Path(program).name


async def capture(program: str, env: Mapping[str, str], folder: Path) -> Snapshot:
    """The snapshot is empty if there is no rc file, or if it hangs, exits or starts another program."""
    home = Path(env.get("HOME") or "/")
    if is_zsh(program):
        candidates = [Path(env.get("ZDOTDIR") or home) / ".zshrc", home / ".zshenv"]
    else:
        candidates = [home / ".bashrc", home / ".bash_profile"]
    rc = next(filter(os.path.isfile, candidates), None)
    if rc is None:
        return Snapshot()
    make_private_folder(folder)
    dump = folder / "rc-dump"
    if is_zsh(program):
        options, script = [], f"{{ {ZSH_DUMP} }}"
    else:
        options, script = ["--norc"], f". {shlex.quote(str(rc))}; builtin set +eu; {{ {BASH_DUMP} }}"
    # On one line, which bash parses before any alias exists. Interactive, or most rc files return at once.
    script = script.replace("\n", " ") + f" >| {shlex.quote(str(dump))}; builtin unset HISTFILE"
    process = await asyncio.create_subprocess_exec(
        *(program, *options, "-i", "-c", script),
        cwd=home,
        env=env,
        stdin=DEVNULL,
        stdout=DEVNULL,
        stderr=DEVNULL,
        start_new_session=True,
    )
    try:
        async with asyncio.timeout(TIMEOUT_SECONDS):
            await process.wait()
        return await asyncio.to_thread(lambda: _condense(os.fsdecode(dump.read_bytes())))
    except (TimeoutError, FileNotFoundError):
        return Snapshot()
    finally:
        if process.returncode is None:
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
            await process.wait()


def _condense(dump: str) -> Snapshot:
    fields = dump.split("\0")[:-1]
    if len(fields) < 4:
        return Snapshot()
    options, path, setup, aliases, *rest = fields
    functions = dict(zip(rest[::2], rest[1::2], strict=False))
    # Names with a leading underscore are mostly completions, and most of the text: keep only those in use.
    kept = [name for name in functions if not name.startswith("_") and not PROMPT_HOOK.fullmatch(name)]
    texts = [aliases, *(functions.pop(name) for name in kept)]
    for text in texts:
        texts.extend(functions.pop(name) for name in PRIVATE_NAME.findall(text) if name in functions)
    # One eval each, so that a function that does not parse costs only itself.
    definitions = [f"builtin eval {shlex.quote(text)}" for text in texts[1:]]
    wanted = [line for line in options.splitlines() if not UNWANTED_OPTION.match(line)]
    return Snapshot("\n".join([setup, *definitions, "{ :", aliases, *wanted, "}\n"]), path)
