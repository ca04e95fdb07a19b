"""What can be said about a shell command without parsing it.

Only a plain command, one program with literal words, is understood. For anything else these functions give
guesses that are used to restrict and never to allow.
"""

from __future__ import annotations

import re
import shlex
from itertools import combinations

LONGEST_COMMAND = 10_000
# Literal words: bare characters, single quotes, and double quotes with nothing in them that the shell expands.
# No comments either, since a quote inside one is not a quote.
PLAIN = re.compile(r"""(?:[^;&|<>()$`\\'"{}#\x00-\x08\x0a-\x1f\x7f]|\\[ -~]|'[^']*'|"(?:[^"$`\\]|\\[ -~])*+")*+""")
ASSIGNMENTS = re.compile(r"^(?:\w+=\S*\s+)+")
# Given other arguments these do something else altogether, so a rule for them names the whole command.
UNBOUNDED = re.compile(
    r"(ba|z|da|k|fi)?sh|python[\d.]*|node|deno|ruby|perl|php|lua|[gm]?awk|sed|eval|exec|source|\.|env|xargs|find"
    r"|sudo|doas|su|ssh|scp|rsync|curl|wget|rm|rmdir|mv|cp|ln|dd|tee|chmod|chown|kill|pkill|killall"
    r"|time|timeout|nice|nohup|stdbuf|command|builtin|watch|setsid|ionice|flock"
)
WITH_SUBCOMMANDS = re.compile(
    r"git|gh|npm|npx|pnpm|yarn|bunx?|uvx?|pip3?|pipx|poetry|cargo|go|docker|podman|kubectl|helm|terraform|make|just"
    r"|dotnet|mvn|gradlew?|bundle|composer|brew|apt(-get)?|systemctl|aws|gcloud|az"
)
DESTRUCTIVE = ("push", "reset", "clean", "checkout", "restore", "rebase", "config", "delete", "destroy", "publish")
RUNNERS = ("run", "exec", "dlx", "x")
RUNS_ANOTHER = re.compile(r"(\S*/)?(watch|setsid|ionice|flock)\s|(\S*/)?find\s.*\s-(exec|ok|delete|fprint|fls|files0)")


def is_plain(command: str) -> bool:
    return len(command) <= LONGEST_COMMAND and PLAIN.fullmatch(command) is not None


def needs_exact_rule(command: str) -> bool:
    return RUNS_ANOTHER.match(" ".join(words(command))) is not None


def words(command: str) -> list[str]:
    """Every word that might be a program or a path, those inside quotes too."""
    return re.findall(r"[^\s;&|<>()`=]+", re.sub(r"""['"\\]""", "", command))


def quoted_words(command: str) -> list[str]:
    """The words of a plain command as its program gets them, so that a path with spaces is whole."""
    return shlex.split(command) if is_plain(command) and "\0" not in command else []


def evident_commands(command: str) -> list[str]:
    """The commands that it surely holds, as written and without leading variables, quotes and extra spaces."""
    if is_plain(command):
        parts = [command, " ".join(shlex.split(command))]
    else:
        unquoted = re.sub(r"""'[^']*'|"[^"]*\"""", "''", command.partition("<<")[0])
        parts = [command, *(" ".join(part.split()) for part in re.split(r"[;&|\n()`]", unquoted))]
    return [*parts, *(ASSIGNMENTS.sub("", part) for part in parts)]


def possible_commands(command: str) -> list[str]:
    """The commands that it might amount to: behind a wrapper or a full path, or with options before a subcommand."""
    found = words(command)
    programs = [word.rpartition("/")[2] for word in found]
    starts = [(at, at + 1) for at in range(len(found))]
    starts += combinations(range(min(len(found), 12)), 2)
    return [" ".join([programs[program], *found[rest : rest + 40]]) for program, rest in starts]


def lasting_pattern(command: str) -> str | None:
    """The specifier to save for "don't ask again", or None where no rule could match the command."""
    if not is_plain(command) or not (given := command.split()):
        return None
    program = given[0].rpartition("/")[2]
    length = 1
    if program.startswith("python") and given[1:2] == ["-m"]:
        length = 3
    elif UNBOUNDED.fullmatch(program) or "=" in given[0]:
        length = 0
    elif WITH_SUBCOMMANDS.fullmatch(program):
        length = 3 if (given[1:2] and given[1] in RUNNERS) or program in ("gh", "aws", "gcloud", "az") else 2
        if any(word.startswith("-") or word in DESTRUCTIVE or UNBOUNDED.fullmatch(word) for word in given[1:length]):
            length = 0
    prefix = " ".join(given[:length])
    if 0 < length <= len(given) and re.fullmatch(r"[\w./:@+ -]+", prefix) and f"{command} ".startswith(f"{prefix} "):
        return f"{prefix} *"
    return None if "*" in command or "\n" in command else command
