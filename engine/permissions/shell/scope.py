"""What is known of the shell at one point of a script: its folder and its variables."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

# Set in front of a command, these change neither which program runs nor which files it opens.
SAFE_TO_SET = re.compile(
    r"CI|DEBUG|VERBOSE|NODE_ENV|LANG|LANGUAGE|LC_[A-Z]+|TZ|TERM|COLORTERM|COLUMNS|LINES|NO_COLOR|FORCE_COLOR"
    r"|CLICOLOR(_FORCE)?|RUST_(LOG|BACKTRACE)|CARGO_TERM_COLOR|GOOS|GOARCH|GO111MODULE|CGO_ENABLED"
    r"|PYTHON(UNBUFFERED|DONTWRITEBYTECODE|HASHSEED|UTF8)|PYTEST_DISABLE_PLUGIN_AUTOLOAD"
)
# Any other variable of the environment may hold a secret.
SAFE_TO_SHOW = re.compile(
    r"[?$#!\d@*-]|PIPESTATUS|OLDPWD|PATH|USER|LOGNAME|HOSTNAME|SHELL|TMPDIR|E?UID|RANDOM|OSTYPE|EDITOR|(BASH|ZSH)_VERSION"
    rf"|VIRTUAL_ENV|CONDA_PREFIX|PYTHONPATH|GOPATH|JAVA_HOME|{SAFE_TO_SET.pattern}"
)
# The shell itself acts on these, or evaluates what they are given. zsh has the lower-case ones.
SPECIAL = re.compile(
    r"(BASH|ZSH|HIST|COMP|ZLE_|zsh_|dis_)\w*|\w*(PATH|IGNORE|NULLCMD|PROMPT\w*)|R?PS\d|IFS|ENV|HOME|(OLD)?PWD|SHELLOPTS"
    r"|POSIXLY_CORRECT|S?RANDOM|SECONDS|OPTIND|LINENO|MAILCHECK|TMOUT|TMPPREFIX|E?[UG]ID|USERNAME|SHLVL|FUNCNEST|ARGV0"
    r"|STTY|SAVEHIST|KEYTIMEOUT|LISTMAX|ERRNO|TRY_BLOCK_\w+|COLUMNS|LINES|_|(cd|f|man|mail|module_)?path|argv|options"
    r"|commands|functions|[gs]?aliases|nameddirs|dirstack|histchars"
)


class Word(NamedTuple):
    text: str
    """Without quotes. Only a guess unless `known`."""
    source: str = ""
    known: bool = True
    glob: str | None = None
    private: bool = False
    """Whether it holds a variable of the environment that may be a secret."""

    @property
    def shown(self) -> str:
        return self.source or self.text


UNKNOWN = Word("…", known=False)


class Scope(NamedTuple):
    cwd: str | None
    variables: Mapping[str, Word]
    """Those that the script has set."""

    def assign(self, name: str, value: Word) -> Scope:
        return Scope(self.cwd, {**self.variables, name: Word(value.text, known=value.known)})

    def lookup(self, name: str, env: Mapping[str, str]) -> Word:
        if name in self.variables:
            return self.variables[name]
        if name in ("PWD", "HOME"):
            value = self.cwd if name == "PWD" else env.get(name)
            return Word(value) if value else UNKNOWN
        is_private = (name in env or not name.islower()) and not SAFE_TO_SHOW.fullmatch(name)
        return Word(env.get(name, f"${name}"), known=False, private=is_private)


def common(scopes: Sequence[Scope]) -> Scope:
    """What holds whichever of them the shell is in."""
    first = scopes[0]
    names = {name for scope in scopes for name in scope.variables}
    agreed = {name for name in names if len({scope.variables.get(name) for scope in scopes}) == 1}
    cwd = first.cwd if all(scope.cwd == first.cwd for scope in scopes) else None
    return Scope(cwd, {name: first.variables[name] if name in agreed else UNKNOWN for name in names})
