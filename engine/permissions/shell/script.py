"""Follow a command from statement to statement, with every state that the shell could be in."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from .allowance import LONGEST_PARSED, Allowance, TooLong
from .globs import expand
from .parts import Part, Script
from .scope import UNKNOWN, Scope, Word, common
from .simple import PartMaker
from .tree import Item, Statement, Tree
from .words import Reader, Simple

if TYPE_CHECKING:
    from tree_sitter import Node

MOST_SCOPES = 4
MOST_ROUNDS = 100
SIMPLE = {
    *("command", "variable_assignment", "variable_assignments", "declaration_command", "unset_command"),
    *("test_command", "redirected_statement", "file_redirect"),
}
COMPOUND = {"subshell", "compound_statement", "if_statement", "while_statement", "for_statement"}
KEYWORDS = {"if", "then", "elif", "else", "fi", "while", "until", "do", "done"}


class Outcome(NamedTuple):
    succeeded: list[Scope]
    failed: list[Scope]

    @property
    def either(self) -> list[Scope]:
        return _merged(self.succeeded, self.failed)


def analyse(command: str, cwd: str | None, env: Mapping[str, str]) -> Script:
    script = Script(is_cut_short=len(command) > LONGEST_PARSED)
    try:
        _Walk(command[:LONGEST_PARSED], script, env, Allowance()).whole(Scope(cwd, {}))
    except (TooLong, RecursionError):
        script.is_cut_short = True
    return script


class _Walk:
    def __init__(self, text: str, script: Script, env: Mapping[str, str], allowance: Allowance) -> None:
        self._script, self._env, self._allowance, self._doubt = script, env, allowance, script.doubts.append
        self._tree = Tree(text, self._doubt, allowance)
        self._parts = PartMaker(script, env, self._follow, allowance)

    def whole(self, scope: Scope) -> Scope:
        return common(self._sequence(self._tree.items(self._tree.root), [scope]).either)

    def _follow(self, text: str, scope: Scope) -> Scope:
        """Text for another shell. What is unclear in it does not make the command around it unclear."""
        known = len(self._script.doubts)
        scope = _Walk(text, self._script, self._env, self._allowance).whole(scope)
        self._script.hides_commands |= len(self._script.doubts) > known
        del self._script.doubts[known:]
        return scope

    def _sequence(self, items: list[Item], scopes: list[Scope]) -> Outcome:
        outcome, before, operator = Outcome(scopes, scopes), scopes, ";"
        pipeline: list[Item] = []
        for item in [*items, ";"]:
            if item not in (";", "&", "&&", "||"):
                pipeline.append(item)
                continue
            if pipeline and operator == "&&":
                last = self._pipeline(pipeline, outcome.succeeded)
                outcome = Outcome(last.succeeded, _merged(outcome.failed, last.failed))
            elif pipeline and operator == "||":
                last = self._pipeline(pipeline, outcome.failed or outcome.succeeded)
                outcome = Outcome(_merged(outcome.succeeded, last.succeeded), last.failed)
            elif pipeline:
                before = outcome.either
                outcome = self._pipeline(pipeline, before)
            if item == "&":  # zsh sends only the last pipeline to the background, and bash the whole chain
                outcome = Outcome(*[_merged(before, outcome.either)] * 2)
            pipeline, operator = [], item
        return outcome

    def _pipeline(self, items: list[Item], scopes: list[Scope]) -> Outcome:
        statements = [item for item in items if isinstance(item, Statement)]
        operators = [item for item in items if isinstance(item, str)]
        if set(operators) - {"|", "|&", "!"} or len(statements) != 1 + sum(item != "!" for item in operators):
            self._doubt("a syntax error")
        outcomes, feeder = [], None
        for statement in statements:
            known = len(self._script.parts)
            outcomes += [self._statement(statement, scope, feeder) for scope in scopes]
            is_one_command = statement.node.type == "command" and len(self._script.parts) == known + 1
            feeder = self._script.parts[-1] if is_one_command else None
        succeeded = _merged(*(outcome.succeeded for outcome in outcomes))
        failed = _merged(*(outcome.failed for outcome in outcomes))
        if operators:  # zsh runs a pipeline's last command in the shell itself, and bash does not
            return Outcome(*[_merged(scopes, succeeded, failed)] * 2)
        return Outcome(succeeded, failed)

    def _statement(self, statement: Statement, scope: Scope, feeder: Part | None = None) -> Outcome:
        self._allowance.spend(statements=1)
        node = statement.node
        if node.type in SIMPLE:
            return self._simple(statement, node.start_byte, scope, feeder)
        if statement.end > node.end_byte:
            self._simple(statement, node.end_byte, scope)
        if node.type not in COMPOUND or re.match(r"\(\(|select", self._tree.source(node)):
            self._doubt(f"the construct at `{self._tree.source(node).strip()[:12]}`")
            self._search(node, scope)
            return Outcome([scope], [scope])
        if node.type == "for_statement":
            scopes = self._for(node, scope)
        elif node.type == "while_statement":
            scopes = self._repeat(self._tree.items(node), scope)
        elif node.type == "if_statement":
            scopes = self._blocks(self._tree.items(node), [scope])
        else:
            outcome = self._sequence(self._tree.items(node)[1:-1], [scope])
            scopes = [scope] if node.type == "subshell" else outcome.either
        return Outcome(scopes, scopes)

    def _search(self, node: Node, scope: Scope) -> None:
        """Find the commands in a construct that is not followed."""
        for child in node.named_children:
            if child.type in SIMPLE - {"redirected_statement"}:
                self._statement(Statement(child, child.end_byte), scope)
            else:
                self._search(child, scope)

    def _blocks(self, items: list[Item], scopes: list[Scope]) -> list[Scope]:
        """Each run of statements between keywords may or may not be reached."""
        for is_keyword, block in groupby(items, lambda item: isinstance(item, str) and item in KEYWORDS):
            if not is_keyword:
                scopes = _merged(scopes, self._sequence(list(block), scopes).either)
        return scopes

    def _repeat(self, items: list[Item], scope: Scope) -> list[Scope]:
        while (after := common(self._blocks(items, [scope]))) != scope:
            scope = after
        return [scope]

    def _for(self, node: Node, scope: Scope) -> list[Scope]:
        body = node.children[-1]
        opening = self._text(node, body).rstrip().removesuffix(";").rstrip(" \t")
        header = re.match(r"for[ \t]+(\w+)[ \t]+in[ \t](.*)", opening, re.DOTALL)
        if not header or body.type != "do_group":
            self._doubt("a loop of an unusual form")
            self._search(node, scope)
            return [scope]
        listed = self._read(node, node.start_byte + header.start(2), node.start_byte + header.end(2), scope).simple()
        if listed.assignments or listed.redirects:
            self._doubt("a loop of an unusual form")
        values = [found for word in listed.words for found in expand(word, scope.cwd)]
        # The header is judged as an assignment, which also lists the folders that its globs are in.
        first = UNKNOWN._replace(source=f"for {header[1]} in {header[2]}", private=any(w.private for w in values))
        unknown = self._parts.add(Simple([(header[1], first)], [], []), scope)
        if globbed := [word for word in listed.words if word.glob]:
            self._parts.add(Simple([], [Word("echo"), *globbed], []), scope)
        items = self._tree.items(body)
        if len(values) > MOST_ROUNDS or not all(value.known for value in values):
            return self._repeat(items, unknown)
        scopes = [scope]
        for value in values:
            scopes = self._sequence(items[1:-1], _merged([one.assign(header[1], value) for one in scopes])).either
        return _merged(scopes, [scope] * any(value.glob is not None for value in values))

    def _text(self, first: Node, before: Node) -> str:
        return self._tree.text[first.start_byte : before.start_byte]

    def _simple(self, statement: Statement, start: int, scope: Scope, feeder: Part | None = None) -> Outcome:
        simple = self._read(statement.node, start, statement.end, scope).simple()
        documents = [self._document(redirect, scope) for redirect in statement.documents]
        if len(documents) != sum(redirect.operator in ("<<", "<<-") for redirect in simple.redirects):
            self._doubt("a here-document of an unusual form")
        is_undisturbed = all(part.kind == "reads" for part in self._script.parts)
        after = self._parts.add(simple, scope, documents, feeder)
        if after.cwd == scope.cwd:
            return Outcome([after], _merged([after], [scope] * bool(simple.words or simple.redirects)))
        # A `cd` to a folder that is there cannot fail, unless something has run that could have removed it.
        is_sure = is_undisturbed and not simple.redirects and after.cwd and os.access(f"{after.cwd}/.", os.X_OK)
        return Outcome([after], [] if is_sure else [scope])

    def _document(self, redirect: Node, scope: Scope) -> Word:
        start, end, expands = self._tree.document(redirect)
        return self._read(redirect, start, end, scope).document() if expands else Word(self._tree.text[start:end])

    def _read(self, node: Node, start: int, end: int, scope: Scope) -> Reader:
        """Also follows the substitutions in that stretch, whether or not the reader comes to them."""
        outputs: dict[int, tuple[Word, int]] = {}
        if re.search(r"[(`]", self._tree.text[start:end]):
            while node.parent and node.end_byte < end:
                node = node.parent
            for inner in self._tree.substitutions(node, start, end):
                source = self._tree.source(inner).lstrip()
                outputs[inner.end_byte - len(source)] = self._substitution(inner, source, scope), inner.end_byte
        lookup = partial(scope.lookup, env=self._env)
        return Reader(self._tree.text, (start, end), lookup, outputs.get, self._doubt, self._allowance)

    def _substitution(self, node: Node, source: str, scope: Scope) -> Word:
        self._script.substitutes = True
        if source.startswith("`") and re.search(r"[\\`#]|<<", source[1:-1]):
            self._doubt("backquotes with more than plain words in them")
        items = self._tree.items(node)[1:-1]
        self._sequence(items, [scope])
        if node.type == "process_substitution":
            return Word("/dev/fd/63")
        if source in ("$(pwd)", "`pwd`") and scope.cwd:
            return Word(scope.cwd)
        if source in ("$(mktemp)", "$(mktemp -d)"):
            return Word(os.path.join(self._env.get("TMPDIR") or "/tmp", "tmp.XXXXXXXXXX"))
        message = re.fullmatch(r"""\$\(cat <<(['"]?)([\w-]+)\1\n(.*)\n\2\n\s*\)""", source, re.DOTALL)
        is_literal = message and (message[1] or not re.search(r"[$`\\]", message[3]))
        if message and is_literal and sum(isinstance(item, Statement) for item in items) == 1:
            return Word(message[3].rstrip("\n"))
        return Word(source, known=False)


def _merged(*groups: list[Scope]) -> list[Scope]:
    scopes: list[Scope] = []
    for group in groups:
        scopes += [scope for at, scope in enumerate(group) if scope not in scopes and scope not in group[:at]]
    return scopes if len(scopes) <= MOST_SCOPES else [common(scopes)]
