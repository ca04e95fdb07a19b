"""Turn one simple command into parts: its own, and those of the commands that it runs."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence

from .allowance import Allowance
from .builtins import change_by, doubt_about, is_own_variable
from .effects import FOUND, Effects, Sweep, Use, naming
from .globs import expand
from .parts import Part, Script, locate, redirected
from .programs import effects_of
from .scope import SAFE_TO_SET, Scope, Word
from .words import Simple
from .wrappers import NEED_EXACT_RULE, Inner, unwrap


class PartMaker:
    def __init__(
        self, script: Script, env: Mapping[str, str], follow: Callable[[str, Scope], Scope], allowance: Allowance
    ) -> None:
        """`follow` analyses text that is handed to a shell, and gives that shell's state afterwards."""
        self._script, self._env, self._follow, self._allowance = script, env, follow, allowance

    def add(self, simple: Simple, scope: Scope, inputs: Sequence[Word] = (), feeder: Part | None = None) -> Scope:
        """Returns the shell's state if it succeeds. `inputs` are its here-documents, and `feeder` is piped into it."""
        first = len(self._script.parts)
        names, values = [name for name, _ in simple.assignments], [value for _, value in simple.assignments]
        part = Part([simple.words], scope.cwd, values)
        self._script.parts.append(part)
        self._touch(part, list(redirected(simple.redirects)))
        if simple.words:
            splits_input = names == ["IFS"] and simple.words[0].text == "read"
            part.sets_unsafe_variable = not splits_input and not all(
                SAFE_TO_SET.fullmatch(name) and value.known and "[" not in value.text and value.text[:1] != "/"
                for name, value in simple.assignments
            )
            self._touch(part, naming(values))
            scope = self._run(part, scope)
            is_fed = simple.words[0].text == "xargs" and all(">" in redirect.operator for redirect in simple.redirects)
            self._resolve_found(feeder if is_fed else part, self._script.parts[first:])
        else:
            part.sets_unsafe_variable = not all(is_own_variable(name, self._env) for name in names)
            part.kind = "reads"
            self._doubt(doubt_about(names))
            for name, value in simple.assignments:
                # A later value may use an earlier one, which was not yet set when it was read.
                scope = scope.assign(name, value._replace(known=False) if names[1:] and "$" in value.source else value)
        shown = [*values, *simple.words, *inputs, *(redirect.target for redirect in simple.redirects)]
        if part.sets_unsafe_variable or any(word.private for word in shown):
            part.kind = "other"
        return scope

    def _run(self, part: Part, scope: Scope) -> Scope:
        self._allowance.spend()
        program, *written = part.layers[-1]
        if not program.known or program.glob:
            self._script.hides_commands = True
            self._doubt(None if part.carried else f"a program, `{program.shown}`, that is only known once it runs")
        name, is_bare = os.path.basename(program.text), "/" not in program.text
        inners = unwrap(name, written)
        if is_bare and inners and inners[0].stands_in and isinstance(inners[0].command, list):
            part.layers.append(inners[0].command)
            after = self._run(part, scope)
            # Behind a wrapper, whether `cd` moves this shell depends on the wrapper and on the shell.
            self._doubt(None if after == scope else f"a change to the shell behind `{name}`")
            return after
        arguments: list[Word] = []
        for word in written:
            self._allowance.spend()
            arguments += expand(word, scope.cwd)
        part.expanded = [program, *arguments]
        if change := change_by(name, arguments, scope, self._env):
            self._doubt(change.doubt)
            effects, scope = change.effects, change.scope
        else:
            effects = Effects("other") if inners and name != "find" else effects_of(name, arguments)
        part.kind = effects.kind if is_bare else "other"
        part.needs_exact_rule = effects.needs_exact_rule or name in NEED_EXACT_RULE
        part.finds = effects.finds
        self._touch(part, effects.uses)
        if effects.git_folder:
            part.git_folder = next(locate([Use("list", effects.git_folder)], part.cwd, ""), None)
        for inner in inners:
            after = self._carry(inner, scope)
            scope = after if name == "eval" else scope
        return scope

    def _resolve_found(self, finder: Part | None, parts: Sequence[Part]) -> None:
        """Names that come from a search can only be those of the files that it reaches."""
        if not (finder and finder.finds) or any(part.cwd != finder.cwd for part in parts):
            return
        for part in parts:
            for touch in [touch for touch in part.touches if touch.word.text == FOUND.text and not touch.word.known]:
                part.touches.remove(touch)
                how = "write" if touch.how == "remove" else touch.how
                uses = [use._replace(how=how, sweep=Sweep() if touch.sweep else use.sweep) for use in finder.finds]
                self._touch(part if how == "write" else finder, uses)

    def _carry(self, inner: Inner, scope: Scope) -> Scope:
        first, scope = len(self._script.parts), scope._replace(cwd=None) if inner.moves else scope
        if isinstance(inner.command, Word):
            self._script.hides_commands |= not inner.command.known
            scope = self._follow(inner.command.text, scope)
        else:
            self._script.parts.append(Part([inner.command], scope.cwd, carried=True))
            self._run(self._script.parts[-1], scope)
        for part in self._script.parts[first:]:
            part.carried = True
        return scope

    def _touch(self, part: Part, uses: Sequence[Use]) -> None:
        part.touches += locate(uses, part.cwd, self._env.get("HOME", ""))

    def _doubt(self, what: str | None) -> None:
        if what:
            self._script.doubts.append(what)
