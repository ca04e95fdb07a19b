"""The narrowest useful rule for "don't ask again"."""

from __future__ import annotations

import os
import re

from .shell.git import OFTEN_READS
from .shell.parts import Part, as_written
from .shell.programs import FORMS, INERT, INTERPRETERS, PROGRAMS
from .shell.wrappers import WRAPPERS

# Given other arguments these do something else altogether, so a rule for them names the whole command.
UNBOUNDED = re.compile(
    rf"{INTERPRETERS.pattern}|{'|'.join(WRAPPERS)}|[gm]?awk|eval|su|ssh|curl|wget|ln|dd|chmod|chown|kill|pkill|killall"
    r"|export|unset|read|cd|pushd|printenv|sed|find|rm|rmdir|mv|cp|tee"
)
WITH_SUBCOMMANDS = re.compile(
    r"git|gh|npm|npx|pnpm|yarn|bunx?|uvx?|pip3?|pipx|poetry|cargo|go|docker|podman|kubectl|helm|terraform|make|just"
    r"|dotnet|mvn|gradlew?|bundle|composer|brew|apt(-get)?|systemctl|aws|gcloud|az"
)
DESTRUCTIVE = ("push", "reset", "clean", "checkout", "restore", "rebase", "config", "delete", "destroy", "publish")
RUNNERS = ("run", "exec", "dlx", "x")


def lasting_pattern(part: Part) -> str | None:
    """None where no rule could match the part and nothing wider."""
    words = part.layers[-1]
    given = [as_written([word]) for word in words]
    length = 0 if part.sets_unsafe_variable or not words else _prefix_length(part.program, given)
    prefix = " ".join(given[:length])
    if 0 < length <= len(given) and re.fullmatch(r"[\w./:@+ -]+", prefix):
        return f"{prefix} *"
    exact = part.written if part.sets_unsafe_variable else " ".join(given)
    is_fixed = words and all(word.known and "$" not in word.source for word in [*part.assignments, *words])
    return exact if is_fixed and not _runs_its_input(given) and not re.search(r"[*\n]", exact) else None


def _runs_its_input(given: list[str]) -> bool:
    """Whether it names an interpreter and no code for it. A rule cannot see a here-document or a pipe."""
    for at, word in enumerate(given):
        if INTERPRETERS.fullmatch(os.path.basename(word)) and (at == 0 or word != "."):
            rest = given[at + 1 :]
            return all(one.startswith("-") for one in rest) or not {"-", "-s", "/dev/stdin"}.isdisjoint(rest)
    return False


def _prefix_length(program: str, given: list[str]) -> int:
    if program.startswith("python") and given[1:2] == ["-m"]:
        return 3
    if WITH_SUBCOMMANDS.fullmatch(program):
        length = 3 if (given[1:2] and given[1] in RUNNERS) or program in ("gh", "aws", "gcloud", "az") else 2
        is_wide = any(word[0] == "-" or word in DESTRUCTIVE or UNBOUNDED.fullmatch(word) for word in given[1:length])
        return 0 if is_wide or (program == "git" and given[1:2] and given[1] in OFTEN_READS) else length
    # A program that is often read-only asks for a reason that its name alone does not cover.
    is_known = program in INERT or program in FORMS or (program in PROGRAMS and program not in ("mkdir", "touch"))
    return 0 if is_known or UNBOUNDED.fullmatch(program) else 1
