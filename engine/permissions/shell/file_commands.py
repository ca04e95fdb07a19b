"""The programs that make, copy, change and remove files."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from .effects import HERE, Effects, Kind, Sweep, Use, naming, using
from .options import Options
from .scope import UNKNOWN, Word


def _sed_regex(delimiter: str) -> str:
    # No delimiter or backslash inside brackets, where versions of sed differ on what they mean.
    return rf"(?:\\.|\[\^?+\]?+(?:\[:\w+:\]|[^\]\[\\\n{delimiter}])*+\]|[^\\\[\n{delimiter}])*+"


SED_ADDRESS = rf"(?:[+~]?\d+(?:~\d+)?|\$|/{_sed_regex('/')}/I?)"
SED_SUBSTITUTION = "|".join(
    rf"s{mark}{_sed_regex(mark)}{mark}(?:\\.|[^\\\n{mark}])*+{mark}[gpiImM\d]*" for mark in map(re.escape, "/|#,@:")
)
# Commands that only print, delete or substitute: none that reads or writes a file, or runs a program.
SED_SCRIPT = (
    rf"(?:[\s;]*+(?:{SED_ADDRESS}(?:, *{SED_ADDRESS})?)? *!? *"
    rf"(?:\{{|(?:[pPdDqQnNgGhHxl=}}]|{SED_SUBSTITUTION}) *(?=[;\n}}]|$)))*+[\s;]*"
)
SED_HARMLESS = "-n -E -r -s -u -z --quiet --silent --regexp-extended --null-data --separate --in-place"


def _edits_if(is_plain: bool) -> Kind:
    return "edits" if is_plain else "other"


def sed(arguments: Sequence[Word]) -> Effects:
    suffixes, rest = [], []
    for before, word in zip([UNKNOWN, *arguments], arguments, strict=False):
        if in_place := re.fullmatch(r"(-[nErsuz]*)i(.*)", word.text):
            suffixes.append(in_place[2])
            rest += [Word(in_place[1])] * (in_place[1] != "-")
        elif not (word.text == "" and before.text == "-i"):  # BSD's way to ask for no backup
            rest.append(word)
    options = Options(rest, "-e --expression")
    suffixes += [value.text if value else "" for name, value in options.given if name == "--in-place"]
    scripts = options.values("-e --expression")
    scripts, files = (scripts, options.operands) if scripts else (options.operands[:1], options.operands[1:])
    uses = using("read", files)
    for suffix in suffixes:
        uses += using("write", [*files, *(word._replace(text=word.text + suffix) for word in files if suffix)])
    is_plain = all(re.fullmatch(SED_SCRIPT, word.text) for word in scripts) and options.has_only(SED_HARMLESS)
    if not is_plain or re.search(r"[/*]", "".join(suffixes)):
        return Effects("other", uses + naming(arguments))
    return Effects("edits" if suffixes else "reads", uses)


def make(arguments: Sequence[Word]) -> Effects:
    """mkdir and touch."""
    options = Options(arguments)
    return Effects(_edits_if(options.has_only("-p -v -a -c --parents --verbose")), using("write", options.operands))


def remove(arguments: Sequence[Word]) -> Effects:
    options = Options(arguments)
    sweep = Sweep() if options.has("-r -R --recursive") else None
    is_plain = options.has_only("-r -R -f -v -d -i --recursive --force --verbose --dir --ignore-fail-on-non-empty")
    return Effects(_edits_if(is_plain), using("remove", options.operands, sweep))


def copy(arguments: Sequence[Word], moves: bool = False) -> Effects:
    options = Options(arguments, "-t --target-directory")
    folders = options.values("-t --target-directory")
    sources, targets = (options.operands, folders) if folders else (options.operands[:-1], options.operands[-1:])
    is_deep = moves or options.has("-r -R -a --recursive --archive")
    uses = using("read", sources, Sweep(options.has("-L --dereference")) if is_deep else None)
    uses += using("write", sources if moves else [], Sweep()) + using("write", targets)
    # The target may be a folder, and then each source keeps its name in it.
    uses += using(
        "write",
        (
            Word(os.path.join(target.text, os.path.basename(source.text.rstrip("/"))), known=target.known)
            for target in targets
            for source in sources
        ),
    )
    # `cp -r a/. b` pours a's files into b, under names that are not on the command line.
    pours = is_deep and any(os.path.basename(source.text) in (".", "..") for source in sources)
    is_plain = options.has_only("-r -R -a -p -f -n -v -i -u --recursive --archive --force --no-clobber --verbose")
    return Effects(_edits_if(is_plain and not pours), uses)


def move(arguments: Sequence[Word]) -> Effects:
    return copy(arguments, moves=True)


def tee(arguments: Sequence[Word]) -> Effects:
    options = Options(arguments)
    return Effects("reads", [Use("write", word, apart=True) for word in options.operands])


def tar(arguments: Sequence[Word]) -> Effects:
    if arguments and not arguments[0].text.startswith("-"):
        arguments = [Word(f"-{arguments[0].text}"), *arguments[1:]]
    options = Options(arguments, "-f -C -T -X --file --directory --files-from --exclude-from --exclude")
    uses = naming(arguments)
    if options.has("-c -r -u --create --append --update"):
        skipped = tuple(word.text.removeprefix("./") for word in options.values("--exclude"))
        sweep = Sweep(options.has("-h --dereference"), (), skipped, skipped)
        files = [
            Word(os.path.join(folder.text, word.text), known=folder.known and word.known)
            for folder in options.values("-C --directory") or [HERE]
            for word in options.operands
        ]
        uses += using("read", files + [UNKNOWN] * options.has("-T --files-from"), sweep)
        uses += using("write", options.values("-f --file"))
    return Effects("other", uses)


def zip_files(arguments: Sequence[Word]) -> Effects:
    count = next((at for at, word in enumerate(arguments) if word.text in ("-x", "--exclude")), len(arguments))
    options = Options(arguments[:count])
    skipped = tuple(word.text for word in arguments[count + 1 :])
    sweep = Sweep(True, (), skipped) if options.has("-r -R --recurse-paths") else None
    return Effects("other", using("write", options.operands[:1]) + using("read", options.operands[1:], sweep))


def send(arguments: Sequence[Word]) -> Effects:
    """rsync and scp."""
    options = Options(arguments, "--exclude")
    skipped = tuple(word.text.rstrip("/") for word in options.values("--exclude"))
    sweep = Sweep(False, (), skipped, skipped) if options.has("-r -a --recursive --archive") else None
    return Effects("other", using("read", options.operands[:-1], sweep) + naming(options.operands[-1:]))
