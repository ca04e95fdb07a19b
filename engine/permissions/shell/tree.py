"""Parse with tree-sitter-bash, and check that its tree accounts for the text as a shell would."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from .allowance import Allowance, TooLong

if TYPE_CHECKING:
    from tree_sitter import Language, Node

# tree-sitter nests these in the wrong order around pipes and redirects, so they are laid flat.
CHAINS = {"list", "pipeline", "negated_command", "do_group", "elif_clause", "else_clause"}
SUBSTITUTIONS = {"command_substitution", "process_substitution"}
DELIMITER = re.compile(r"""<<(-?)[ \t]*(['"]?)([A-Za-z_][\w-]*)\2(?=[ \t\n])""", re.ASCII)


class Statement(NamedTuple):
    node: Node
    end: int
    """Where its redirects end."""
    documents: tuple[Node, ...] = ()


Item = Statement | str
"""A statement, or an operator or keyword between statements."""


class Document(NamedTuple):
    start: int
    end: int
    expands: bool


@cache
def _language() -> Language:
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


class Tree:
    def __init__(self, text: str, doubt: Callable[[str], None], allowance: Allowance) -> None:
        from tree_sitter import Parser

        self.text, self._doubt = text, doubt
        # One byte a character keeps the offsets those of the text. No syntax lies outside ASCII.
        source = re.sub(r"[^\x01-\x7f]", "_", text).encode()
        try:  # only a parse that reads by a function can be stopped
            tree = Parser(_language()).parse(
                lambda at, _: source[at : at + 4096], progress_callback=lambda *_: allowance.is_spent
            )
        except ValueError:
            raise TooLong from None
        self.root = tree.root_node
        if re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", text):
            doubt("a control character")
        if self.root.has_error:
            doubt("a syntax error")
        self._check_gap(0, self.root.start_byte)
        self._check_gap(self.root.end_byte, len(text))

    def source(self, node: Node) -> str:
        return self.text[node.start_byte : node.end_byte]

    def items(self, parent: Node, children: list[Node] | None = None) -> list[Item]:
        """The statements directly in a node, in the order of the text."""
        items: list[Item] = []
        at = children[0].start_byte if children else parent.start_byte
        for child in parent.children if children is None else children:
            self._check_gap(at, child.start_byte)
            if "\n" in self._gap(at, child.start_byte) and items and not isinstance(items[-1], str):
                items.append(";")
            items += self._flattened(child)
            at = child.end_byte
        if children is None:
            self._check_gap(at, parent.end_byte)
        return items

    def substitutions(self, node: Node, start: int, end: int) -> Iterator[Node]:
        """The outermost ones in a stretch of a node."""
        for child in node.children:
            if child.start_byte < end and child.end_byte > start:
                yield from [child] if child.type in SUBSTITUTIONS else self.substitutions(child, start, end)

    def document(self, redirect: Node) -> Document:
        """Where a here-document's body is. The shell's way to find it must give what tree-sitter found."""
        opening = DELIMITER.search(self.text, redirect.start_byte, redirect.start_byte + 100)
        start = self.text.find("\n", redirect.start_byte) + 1
        body = next((child for child in redirect.children if child.type == "heredoc_body"), None)
        if opening and body and start <= body.start_byte and not self.text[start : body.start_byte].strip():
            # bash also ends one at `EOF)`, so the first line that starts like the delimiter must be the last.
            last = re.compile(rf"^([ \t]*){opening[3]}", re.MULTILINE).search(self.text, start)
            is_alone = last and not last[1].strip("\t" * len(opening[1])) and self._is_at(last.end(), "\n")
            if last and is_alone and last.end() == redirect.end_byte and "<<" not in self.text[opening.end() : start]:
                if (
                    sys.platform == "darwin"
                    and _is_substituted(redirect)
                    and _closes_early(self.text[start : last.start()])
                ):
                    self._doubt("a here-document that old versions of bash end early")
                return Document(start, last.start(), expands=not opening[2])
        self._doubt("a here-document of an unusual form")
        return Document(start, redirect.end_byte, expands=not (opening and opening[2]))

    def _flattened(self, node: Node) -> list[Item]:
        if node.type == "comment":
            if node.start_byte and self.text[node.start_byte - 1] not in " \t\n;":
                self._doubt("a # that may not start a comment")
            return []
        if not node.is_named:
            if re.fullmatch(r"[a-z]+|[{!]", node.type) and not self._is_at(node.end_byte, " \t\n;)|&"):
                self._doubt(f"the syntax after `{node.type}`")
            return [node.type]
        if node.type in CHAINS:
            return self.items(node)
        if node.type == "redirected_statement":
            return self._redirected(node)
        if not self._is_at(node.end_byte, " \t\n;&|<>)`"):
            self._doubt("words that run together")
        return [Statement(node, node.end_byte)]

    def _redirected(self, node: Node) -> list[Item]:
        body = node.child_by_field_name("body")
        *before, last = (body and self._flattened(body)) or [Statement(node, node.start_byte)]
        if isinstance(last, str):
            self._doubt("a syntax error")
            return before
        end, documents, after = node.end_byte, last.documents, []
        for redirect in (child for child in node.children if child.type == "heredoc_redirect"):
            # The rest of the line, with any further commands, is inside the redirect.
            line = [child for child in redirect.children if child.type not in ("heredoc_body", "heredoc_end")]
            own = next((at for at, child in enumerate(line) if child.type in ("pipeline", "&&", "||")), len(line))
            end, documents, after = line[own - 1].end_byte, (*documents, redirect), self.items(redirect, line[own:])
            self._check_gap(end, line[own].start_byte if line[own:] else end)
            self._check_gap(line[-1].end_byte, self.text.find("\n", redirect.start_byte))
            self._check_gap(redirect.end_byte, node.end_byte)
        return [*before, Statement(last.node, end, documents), *after]

    def _is_at(self, offset: int, characters: str) -> bool:
        """The end of the text counts as any of them."""
        return self.text[offset : offset + 1] in characters

    def _gap(self, start: int, end: int) -> str:
        return self.text[start:end].replace(" \\\n", " ")

    def _check_gap(self, start: int, end: int) -> None:
        if gap := self._gap(start, end).strip(" \t\n"):
            self._doubt("a line continuation" if "\\\n" in self.text[start:end] else f"the syntax at `{gap[:12]}`")


def _is_substituted(node: Node) -> bool:
    return node.parent is not None and (node.parent.type in SUBSTITUTIONS or _is_substituted(node.parent))


def _closes_early(body: str) -> bool:
    """bash 3.2, which macOS has, ends `$(` at a stray `)` in a here-document, and expands what follows."""
    depth = 0
    for token in re.finditer(r"""\\.|'[^']*'|"[^"]*"|`[^`]*`|(?<!\S)#.*|[()]""", body):
        depth += (token[0] == "(") - (token[0] == ")")
        if depth < 0:
            return re.search(r'["`]|\$[({\[]', body[token.end() :]) is not None
    return False
