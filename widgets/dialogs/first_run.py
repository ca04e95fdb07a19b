"""The forms that come before the prompt: choosing a model to talk to, and trusting a folder."""

from __future__ import annotations

from collections.abc import Sequence

from ..prompt.field import Field
from ..viewport import Viewport
from .dialog import Form, fact, paragraph

MOST_CHOICES = 8  # a form's choices do not scroll


def _form(title: str, first: str, *others: str, choices: Sequence[str] = (), field: Field | None = None) -> Form:
    body = [paragraph((first, ""), gap=False), *(paragraph((text, "inactive")) for text in others if text)]
    return Form([(title, "bold")], Viewport(body), list(choices), field=field)


def ways_form() -> Form:
    return _form(
        "Choose a model to work with",
        "Piton found no API key.",
        "It needs an Anthropic API key, or a server that speaks the Messages API. "
        "A claude.ai subscription (Pro, Max or Team) cannot be used.",
        choices=("Paste an API key", "Use a local server", "Try the demo, with no key or network (piton --demo)"),
    )


def key_form(stored_in: str) -> Form:
    where = f"It is stored in {stored_in}, which only you can read. ANTHROPIC_API_KEY outranks it."
    return _form("API key", "Paste a key from platform.claude.com.", where, field=Field("", "sk-ant-…", secret=True))


def server_form(address: str) -> Form:
    examples = "llama.cpp listens on localhost:8080 and Ollama on localhost:11434."
    field = Field(address, "http://localhost:8080")
    return _form("Local server", "The address of a server that speaks the Messages API.", examples, field=field)


def model_form(address: str, served: Sequence[str]) -> Form:
    question = f"Which model should {address} run?"
    if 0 < len(served) <= MOST_CHOICES:
        return _form("Local model", question, choices=served)
    listing = f"It has {', '.join(served)}." if served else ""
    return _form("Local model", question, listing, field=Field("", "the server's name for it"))


def trust_form(folder: str, offers: Sequence[tuple[str, str]]) -> Form:
    form = _form(
        "Do you trust this folder?",
        folder,
        "Piton will read its files and obey its .claude settings, which can let commands run unasked. "
        "Trust only code whose source you know.",
        choices=("Yes, trust this folder", "No, quit"),
    )
    listed = [fact(kind, what) for kind, what in offers]
    form.body.blocks[1:1] = [paragraph(("It would run or grant:", "warning")), *listed] * bool(offers)
    return form


def broken_settings_form(problems: Sequence[str], choices: Sequence[str]) -> Form:
    why = "Its deny rules are unknown, so nothing runs unasked unless you go on without it."
    return _form("A settings file cannot be read", "\n".join(problems), why, choices=choices)


def bypass_form() -> Form:
    return _form(
        "Allow bypass permissions mode?",
        "In this mode the agent runs any command and changes any file without asking.",
        "Deny and ask rules still hold. Use it only where a mistake, or a hostile file that the agent reads, can do "
        "no lasting harm, such as in a container.",
        choices=("No, quit", "Yes, and do not warn me again"),
    )
