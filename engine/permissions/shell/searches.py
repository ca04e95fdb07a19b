"""The programs that go through folders: grep, ripgrep, diff and find."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import pairwise, takewhile

from .effects import FOUND, HERE, Effects, Sweep, Use, using
from .options import Options
from .scope import UNKNOWN, Word

GREP_VALUED = (
    "-A -B -C -D -d -e -f -m --after-context --before-context --devices --directories --regexp --file --max-count "
    "--include --exclude --exclude-dir --exclude-from --label --binary-files"
)
RG_CHOOSES = "-g -t -T -d --glob --iglob --type --type-not --type-add --max-depth --max-filesize --ignore-file"
RG_VALUED = (
    f"{RG_CHOOSES} -A -B -C -E -M -e -f -j -m -r --after-context --before-context --context --regexp --file --color "
    "--colors --max-count --max-columns --replace --sort --sortr --encoding --engine --threads"
)
RG_WIDENS = re.compile(r"-[u.L]|--(no-)?(hidden|follow|unrestricted|ignore[\w-]*|require-git|glob-case-insensitive)")
FIND_PLAIN = re.compile(
    r"[!(),]|-(a|and|o|or|not|print0?|ls|prune|quit|true|false|empty|depth|xdev|mount|daystart|noleaf|nouser|nogroup"
    r"|readable|writable|executable)"
)
FIND_VALUED = re.compile(
    r"-(i?(l?name|path|wholename|regex)|x?type|m(ax|in)depth|size|[acm](time|min)|perm|user|group|[ug]id|links|inum"
    r"|printf|regextype|fstype|newer[acm]t)"
)
FIND_COMPARES = re.compile(r"-([ac]?newer|samefile)")
FIND_RUNS = ("-exec", "-execdir", "-ok", "-okdir")
FIND_WRITES = ("-fprint", "-fprint0", "-fprintf", "-fls")


def grep(arguments: Sequence[Word]) -> Effects:
    options = Options(arguments, GREP_VALUED)
    files = options.operands if options.has("-e -f --regexp --file") else options.operands[1:]
    uses = using("read", options.values("-f --file --exclude-from"))
    sweep = None
    if options.has("-r -R -d --recursive --dereference-recursive --directories"):
        only, skipped, folders = (
            tuple(word.text for word in options.values(name)) for name in ("--include", "--exclude", "--exclude-dir")
        )
        if only and (skipped or options.has("--exclude-from")):  # together, their order decides
            only = skipped = ()
        sweep = Sweep(options.has("-R -S --dereference-recursive"), only, skipped, folders)
        files = files or [HERE]
    return Effects("other" if options.is_unclear else "reads", uses + using("read", files, sweep))


def ripgrep(arguments: Sequence[Word]) -> Effects:
    options = Options(arguments, RG_VALUED)
    lists = ("--files", None) in options.given
    files = options.operands if lists or options.values("-e -f --regexp --file") else options.operands[1:]
    chosen = [
        text
        for name, value in options.given
        if name in RG_CHOOSES.split() or RG_WIDENS.fullmatch(name)
        for text in ([name, value.text] if value else [name])
    ]
    sweep = Sweep(options.has("-L --follow"), lister=("rg", "--files", "--null", *chosen, "--"))
    uses = using("read", options.values("-f --file --ignore-file"))
    uses += [
        Use("list", word) if lists else Use("read", word, sweep._replace(lister=(*sweep.lister, word.text)))
        for word in files or [HERE]
    ]
    return Effects("other" if options.has("-z --pre --hostname-bin --search-zip") else "reads", uses)


def diff(arguments: Sequence[Word]) -> Effects:
    options = Options(arguments, "-x -X -I --exclude --exclude-from --from-file --to-file --label")
    skipped = tuple(word.text for word in options.values("-x --exclude"))
    sweep = Sweep(True, (), skipped, skipped if options.has("-r --recursive") else ("*",))
    files = options.operands + options.values("-X --exclude-from --from-file --to-file")
    return Effects(
        "other" if options.is_unclear or options.has("-l --paginate") else "reads", using("read", files, sweep)
    )


def find(arguments: Sequence[Word]) -> Effects:
    count = next((at for at, word in enumerate(arguments) if word.text.startswith(tuple("-!("))), len(arguments))
    uses = using("list", arguments[:count] or [HERE])
    rest, reads = iter(arguments[count:]), True
    for word in rest:
        if FIND_VALUED.fullmatch(word.text):
            next(rest, None)
        elif FIND_COMPARES.fullmatch(word.text):
            uses.append(Use("list", next(rest, UNKNOWN)))
        elif not FIND_PLAIN.fullmatch(word.text):
            reads = False
            if word.text in FIND_WRITES:
                uses.append(Use("write", next(rest, UNKNOWN)))
            elif word.text == "-delete":
                uses += using("write", [*arguments[:count], FOUND])
    acts = any(
        not word.known or word.text in (*FIND_RUNS, *FIND_WRITES, "-delete", "-files0-from") for word in arguments
    )
    finds = _found(arguments[:count] or [HERE], [word.text for word in arguments[count:]])
    return Effects("reads" if reads else "other", uses, needs_exact_rule=acts, finds=finds)


def _found(folders: Sequence[Word], tests: list[str]) -> list[Use]:
    if {"-L", "-H", "-follow", "-printf", "-ls", "-files0-from", "-execdir", "-okdir"} & set(tests):
        return []
    # Only a name that every match must have narrows the search: one before any action, negation or alternative.
    plain = list(takewhile(lambda test: test not in ("!", "-not", "-delete", "-print", "-print0", *FIND_RUNS), tests))
    names = [name for test, name in pairwise(plain) if test == "-name" and not re.search(r"[\[\\]", name)]
    return using("read", folders, Sweep(only=() if {"-o", "-or", ","} & set(tests) else tuple(names[:1])))


def run_by_find(arguments: Sequence[Word]) -> list[list[Word]]:
    commands: list[list[Word]] = []
    is_open = False
    for word in arguments:
        if not is_open:
            is_open = word.text in FIND_RUNS
            commands += [[]] * is_open
        elif word.text == ";" or (word.text == "+" and commands[-1] and not commands[-1][-1].known):
            is_open = False
        else:
            commands[-1].append(word._replace(known=False) if "{}" in word.text else word)
    return commands
