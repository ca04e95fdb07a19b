"""The programs that Piton knows: when each is read-only, and which paths it uses."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from . import file_commands, searches
from .effects import HERE, Effects, How, Use, naming, using
from .git import git
from .options import Options
from .scope import UNKNOWN, Word

Program = Callable[[Sequence[Word]], Effects]

# Whatever these are given, they only print it or ignore it.
INERT = {"echo", "true", "false", ":", "basename", "dirname", "tr", "seq", "expr"}
# An option of theirs writes or runs something, and a glob could expand to that option.
WARY_OF_GLOBS = {"find", "sort", "sed", "git", "rg", "tree", "file", "uniq", "cp", "mv", "printf", "test", "["}
# Read-only when their arguments, joined by spaces, have this form.
FORMS = {
    **dict.fromkeys(("pwd", "whoami", "uname", "nproc", "arch", "uptime", "free"), r"(-\w+ ?)*"),
    **dict.fromkeys(("which", "type", "id", "groups"), r"[\w.+ -]*"),
    **dict.fromkeys(("python", "python3", "node", "ruby", "gcc", "make", "uv"), r"--version"),
    "command": r"-[vV] [\w.+ -]+",
    "hostname": r"(-[sf])?",
    "sleep": r"[\d.]+[smh]?",
    "exit": r"\d*",
    "set": r"([-+][eux]+ ?|[-+][eux]*o pipefail ?)+",
    "date": r"(-u ?|-R ?|-I\w* ?|--iso-8601(=\w+)? ?)*(\+[^ ]*( [^ -][^ ]*)*)?",
    # Not the options that show environments: e without a dash, and on macOS -E.
    "ps": r"([auxwf]+ ?|-[Aaefluxw]+ ?|-[Aae]?[opu] (?!\S*env)[\w,%=]+ ?|--sort[= ][\w%+-]+ ?)*",
    "docker": r"(ps|images|version)( -[aqs]+| --all| --quiet| --no-trunc)*",
}
TEST_OF_PATH = re.compile(r"-[abcdefghkprsuwxLOGS]")


def _plain(how: How, valued: str = "", unsafe: str = "", reading: str = "", writing: str = "") -> Program:
    """A program whose operands are files. The values of the options in `reading` and `writing` are files too."""

    def effects(arguments: Sequence[Word]) -> Effects:
        options = Options(arguments, f"{valued} {reading} {writing}")
        uses = using(how, options.operands or [HERE] * (how == "list")) + using("read", options.values(reading))
        if options.is_unclear or options.has(f"{unsafe} {writing} --files0-from"):
            return Effects("other", uses + using("write", options.values(writing)) + naming(arguments))
        return Effects("reads", uses)

    return effects


def _uniq(arguments: Sequence[Word]) -> Effects:
    files = Options(arguments, "-f -s -w", in_front=True).operands
    return Effects("other" if files[1:] else "reads", using("read", files[:1]) + using("write", files[1:]))


def _jq(arguments: Sequence[Word]) -> Effects:
    options = Options(arguments)
    program, *files = options.operands or [HERE]
    is_plain = options.has_only("-r -c -e -s -n -j -S -M -C -R --raw-output --compact-output --slurp --sort-keys --tab")
    if is_plain and not re.search(r"(?<![.\w])(env|ENV|import|include|modulemeta)\b", program.text):
        return Effects("reads", using("read", files))
    return Effects("other", using("read", files) + naming(arguments))


def _printf(arguments: Sequence[Word]) -> Effects:
    form, *values = arguments or [UNKNOWN]
    conversions = set(re.findall(r"%[-+ #\d.]*(.?)", form.text))
    # -v and %n assign, and zsh evaluates what a numeric conversion is given.
    are_numbers = all(value.known and re.fullmatch(r"[\d.]+", value.text) for value in values)
    is_plain = form.known and not re.match(r"-\w", form.text) and conversions <= set("sbq%" + "dfx" * are_numbers)
    return Effects("reads" if is_plain else "other", using("list", (word for word in values if word.glob)))


def _test(arguments: Sequence[Word]) -> Effects:
    words = [word for word in arguments if word.text not in ("]", "]]", "!")]
    texts = [word.text if word.known else "" for word in words]
    # Unquoted, a value could bring operators of its own, and some of those evaluate their operand.
    if all(word.known or re.fullmatch(r'"[^"@]*"', word.source) for word in words):
        if len(words) == 2 and TEST_OF_PATH.fullmatch(texts[0]):
            return Effects("reads", [Use("list", words[1])])
        compares_text = texts[:-1] in (["-n"], ["-z"]) or (len(words) == 3 and texts[1] in ("=", "==", "!="))
        if compares_text or re.fullmatch(r"\d+ -(eq|ne|[lg][te]) \d+", " ".join(texts)):
            return Effects("reads")
    return Effects("other")


PROGRAMS: dict[str, Program] = {
    **dict.fromkeys(("cat", "head", "tail", "wc", "nl", "tac", "rev", "cmp", "comm", "od", "fold"), _plain("read")),
    **dict.fromkeys(("md5sum", "sha1sum", "sha256sum", "shasum", "cksum"), _plain("read", unsafe="-c --check")),
    **dict.fromkeys(("stat", "readlink", "df"), _plain("list")),
    **dict.fromkeys(("grep", "egrep", "fgrep"), searches.grep),
    **dict.fromkeys(("mkdir", "touch"), file_commands.make),
    **dict.fromkeys(("rm", "rmdir"), file_commands.remove),
    **dict.fromkeys(("rsync", "scp"), file_commands.send),
    **dict.fromkeys(("test", "[", "[["), _test),
    "ls": _plain("list", unsafe="-L --dereference"),
    "realpath": _plain("list"),
    "du": _plain("list", unsafe="-L --dereference", reading="-X --exclude-from"),
    "tree": _plain("list", unsafe="-o -R -l --fromfile --fromtabfile --gitfile --infofile --hintro --houtro"),
    "cut": _plain("read", "-d --delimiter"),
    "paste": _plain("read", "-d --delimiters"),
    "column": _plain("read", "-s"),
    "base64": _plain("read", reading="-i --input", writing="-o --output"),
    "file": _plain(
        "read", unsafe="-m -M -f -C -z -Z -p --magic-file --files-from --compile --uncompress --preserve-date"
    ),
    "sort": _plain("read", "-t -k", "-T --compress-program --temporary-directory", "--random-source", "-o --output"),
    "uniq": _uniq,
    "jq": _jq,
    "printf": _printf,
    "rg": searches.ripgrep,
    "diff": searches.diff,
    "find": searches.find,
    "git": git,
    "sed": file_commands.sed,
    "cp": file_commands.copy,
    "mv": file_commands.move,
    "tee": file_commands.tee,
    "tar": file_commands.tar,
    "zip": file_commands.zip_files,
}
INTERPRETERS = re.compile(r"(ba|z|da|k|fi)?sh|python[\d.]*|node|deno|bun|ruby|perl|php|lua|source|\.")


def effects_of(name: str, arguments: Sequence[Word]) -> Effects:
    """The arguments are those that the program gets, with globs expanded."""
    if name in INERT:
        return Effects("reads", using("list", (word for word in arguments if word.glob)))
    unknown = [word for word in arguments if not word.known]
    if name in FORMS and not unknown and re.fullmatch(FORMS[name], " ".join(word.text for word in arguments)):
        return Effects("reads")
    if name not in PROGRAMS:
        runs_script = INTERPRETERS.fullmatch(name) and arguments and not arguments[0].text.startswith("-")
        script = arguments[:1] if runs_script and arguments[0].known else []
        return Effects("other", using("read", script) + naming(arguments[len(script) :]))
    effects = PROGRAMS[name](arguments)
    if unknown and PROGRAMS[name] not in (_printf, _test):
        # Even where it stands for no file, such a word could turn out to be an option that names one.
        reads_files = effects.kind == "reads" and name not in ("ls", "stat", "du", "find", "git", "tee")
        return effects._replace(kind="other", uses=[*effects.uses, *using("read", unknown * reads_files)])
    if name in WARY_OF_GLOBS and any(word.glob and word.glob[0] in "*?[-" for word in arguments):
        return effects._replace(kind="other")
    return effects
