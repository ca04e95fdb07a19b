"""Tells when exit code 1 is an answer, as from `grep`, and not a failure."""

from __future__ import annotations

import re

MEANINGS = {
    **dict.fromkeys(("grep", "rg", "egrep", "fgrep", "git grep"), "No matches found"),
    **dict.fromkeys(("diff", "git diff"), "Files differ"),
    **dict.fromkeys(("test", "["), "Condition is false"),
    "find": "Some paths could not be searched",
}
COMMENT_OR_DATA = re.compile(r"""((?<!\S)#[^\n]*|\\\n)|\\.|'[^']*'|"(?:\\.|[^"\\])*"|\$\([^()]*\)|[<>]&|&>""", re.S)
PROGRAM = re.compile(r"\s*(?:\w+=\S*\s+)*(?:\S*/)?(?:(git)\s+(?:-[Cc]\s+\S+\s+|--\S+\s+)*)?(\S*)")


def meaning_of_exit_one(command: str, output: str) -> str | None:
    """None where the code may have come from another command. This only labels a result, so a rough parse will do."""
    bare = COMMENT_OR_DATA.sub(lambda match: " " if match[1] else "_", command)
    bare = re.sub(r"(&&|\|)\s+", r"\1", bare).strip("; \t\n")
    if re.search(r"\b(set\s+-\w*e|errexit|pipefail|exit\s)", bare):
        return None
    *earlier, last = map(_last_program, re.split(r"[;\n]", bare)[-1].split("&&"))
    if all(name in MEANINGS or name == "echo" or (name == "cd" and "cd:" not in output) for name in earlier):
        return MEANINGS.get(last)
    return None


def _last_program(pipeline: str) -> str:
    match = PROGRAM.match(pipeline.rpartition("|")[2])
    return " ".join(filter(None, match.groups())) if match else ""
