"""Which forms of git only read, and which files they show."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from .effects import HERE, Effects, Sweep, Use, naming, using
from .options import Options
from .scope import Word

GLOBAL_VALUED = "-C -c --git-dir --work-tree --namespace --config-env"
GLOBAL_HARMLESS = ("-C", "-P", "--no-pager", "--no-optional-locks", "--literal-pathspecs", "--version")
# Options that write a file, run a program or read a file that is named in passing.
UNSAFE = (
    "-O --output --ext-diff --open-files-in-pager --help --contents --ignore-revs-file --exclude-from --stdin "
    "--exclude-per-directory --pathspec-from-file --alternate-refs --resolve-git-dir"
)
# Those that show no file's content, each with the options that would make it.
LISTING = {
    **dict.fromkeys(("rev-parse", "rev-list", "merge-base", "ls-tree", "show-ref", "for-each-ref", "name-rev"), ""),
    **dict.fromkeys(
        ("shortlog", "show-branch", "count-objects", "check-ignore", "check-attr", "cherry", "version"), ""
    ),
    "describe": "--dirty --broken",
    "status": "-v --verbose",
    "ls-files": "-X",
}
HISTORY_VALUED = "-n -S -G -L --grep --author --since --until --max-count"
SUMMARIES = re.compile(r"--((short|num)?stat|name-only|name-status|quiet|no-patch|summary|raw)|-s")
PATCHES = "-p -u -U -c -W --patch --unified --cc --patch-with-stat --patch-with-raw --word-diff --color-words --check "
PATCHES += "--binary --diff-merges --remerge-diff --dd --function-context"
LAYOUT = re.compile(r"--(oneline|graph|format|pretty|relative|line-prefix|color|exit-code|check)(=.*)?", re.DOTALL)
REF_FILTERS = "--contains --no-contains --merged --no-merged --points-at"
REF_LISTING = f"-l -a -r -v -i -n --list --all --remotes --verbose --show-current --color --no-color {REF_FILTERS}"
# The words that may follow, for subcommands that also have forms that write.
READING_FORMS = {
    "remote": r"(-v|--verbose)?|get-url( --(push|all))* \w[\w.-]*",
    "stash": r"list( --oneline)?|show( --stat| --name-only)?( stash@\{\d+\})?",
    "worktree": r"list( --porcelain| -v)?",
    "reflog": r"(show ?)?(HEAD ?)?((-n ?|-)\d+ ?|--oneline ?|--date=\w+ ?)*",
    # Not the whole configuration, which may hold tokens.
    "config": r"(--(local|global) )?(--get |get )?(user|core|init|branch|pull|push|remote)\.[\w./-]+",
}
OFTEN_READS = {*LISTING, *READING_FORMS, "branch", "tag", "diff", "log", "show", "grep", "blame", "cat-file"}


def subcommand(arguments: Sequence[Word]) -> list[Word]:
    """The arguments without git's own options in front."""
    return Options(arguments, GLOBAL_VALUED, in_front=True).operands


def git(arguments: Sequence[Word]) -> Effects:
    own = Options(arguments, GLOBAL_VALUED, in_front=True)
    moves = own.values("-C")
    folder = Word(os.path.join(".", *(word.text for word in moves)), known=all(word.known for word in moves))
    name, *rest = own.operands or [Word("version")]
    reads, uses = _subcommand(name.text, rest)
    reads = reads and all(option in GLOBAL_HARMLESS for option, _ in own.given)
    uses = [use._replace(word=_within(folder, use.word)) if moves else use for use in uses]
    lister = ("git", "ls-files", "-z", *(word.text for word in rest))
    lists_names = reads and name.text == "ls-files" and not moves and Options(rest).has_only("-z -c -m")
    finds = [Use("read", HERE, Sweep(lister=lister))] * lists_names
    return Effects("reads" if reads else "other", [Use("list", folder), *uses], git_folder=folder, finds=finds)


def _within(folder: Word, word: Word) -> Word:
    return Word(os.path.join(folder.text, word.text), known=folder.known and word.known)


def _subcommand(name: str, arguments: list[Word]) -> tuple[bool, list[Use]]:
    if name in READING_FORMS:
        reads = re.fullmatch(READING_FORMS[name], " ".join(word.text for word in arguments)) is not None
        return reads, [] if reads else naming(arguments)
    if name in ("branch", "tag"):
        options = Options(arguments, "--sort --format")
        lists = not options.operands or options.has(f"-l --list {REF_FILTERS}")
        return lists and options.has_only(REF_LISTING), []
    if name in LISTING:
        options = Options(arguments)
        reads, uses = not options.has(LISTING[name]), using("list", options.operands)
    elif name in ("diff", "log", "show"):
        options = Options(arguments, HISTORY_VALUED)
        reads, uses = not options.has("-L"), _history(name, arguments, options)
    elif name == "grep":
        options = Options(arguments, "-A -B -C -e -f -m --max-count --max-depth")
        reads, uses = not options.has("-f"), _grep(options, arguments)
    elif name in ("blame", "cat-file"):
        options = Options(arguments, "-L")
        reads, uses = not options.has("-S --batch --batch-command"), using("read", map(_path, options.operands))
    else:
        # A message is not a path, and to stage a protected file does not change it.
        operands = Options(arguments, "-m --message").operands if name in ("add", "commit") else None
        return False, naming(arguments) if operands is None else using("read" if name == "add" else "name", operands)
    if options.has(UNSAFE) or not reads:
        return False, uses + using("write", options.values("--output")) + naming(arguments)
    return True, uses


def _path(word: Word) -> Word:
    """The path in `revision:path`."""
    return word._replace(text=word.text.rpartition(":")[2])


def _history(name: str, arguments: list[Word], options: Options) -> list[Use]:
    if options.has("--no-index"):
        return using("read", options.operands, Sweep())
    objects = [word for word in options.operands if re.fullmatch(r"(:\d)?[^:]*:[^!^(/].*", word.text)]
    others = [word for word in options.operands if word not in objects]
    uses = using("read", map(_path, objects))
    is_summary = name == "log" or any(SUMMARIES.fullmatch(option) for option, _ in options.given)
    if (is_summary and not options.has(PATCHES)) or (objects and not others):
        return uses + using("list", others)
    kept = [word.text for word in arguments if not LAYOUT.fullmatch(word.text) and word not in objects]
    lister = ("git", name, "--name-only", "-z", "--no-renames", "--no-relative", "--format=", *kept)
    return [*uses, *using("read", others), Use("read", HERE, Sweep(lister=lister, lists_from_top=True))]


def _grep(options: Options, arguments: list[Word]) -> list[Use]:
    places = options.operands if options.has("-e -f") else options.operands[1:]
    if options.has("--no-index --untracked --recurse-submodules"):
        return using("read", [*places, HERE], Sweep())
    # A word that is not evidently a path may be a revision, and then every file is searched.
    texts = [word.text for word in arguments]
    are_marked = texts[-len(places) - 1 :][:1] == ["--"] and texts[-len(places) - 2 :][:1] != ["-e"]
    narrows = are_marked or all(re.search(r"[*:]|/$|\.[A-Za-z]+$", word.text) for word in places)
    lister = ("git", "ls-files", "-z", "--", *(word.text for word in places if narrows))
    return [*using("read", places), Use("read", HERE, Sweep(lister=lister))]
