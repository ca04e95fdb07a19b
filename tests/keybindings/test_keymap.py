import pytest
from hypothesis import given
from hypothesis import strategies as st

from piton.keybindings import router as router_module
from piton.keybindings.actions import ACTIONS
from piton.keybindings.keymap import Keymap, default_places
from piton.keybindings.keystroke import MODIFIERS, NAMED_KEYS, label, parse_chord, parse_keystroke
from piton.keybindings.router import Layer, Router
from piton.keybindings.user_file import apply_file


@pytest.mark.parametrize(
    ("written", "canonical"),
    [
        ("Shift+Control+K", "ctrl+shift+k"),
        ("opt+Return", "alt+enter"),
        ("win+esc", "cmd+escape"),
        ("ctrl++", "ctrl++"),
        ("+", "+"),
    ],
)
def test_every_spelling_of_a_key_has_one_form(written, canonical):
    assert parse_keystroke(written) == canonical


@pytest.mark.parametrize("written", ["ctl+k", "ctrl+banana", "ctrl+", ""])
def test_a_misspelt_key_is_refused(written):
    with pytest.raises(ValueError, match=r"key|modifier"):
        parse_keystroke(written)


@given(st.lists(st.sampled_from([*MODIFIERS, *NAMED_KEYS[:4], *"++++ Kİ"]) | st.characters(), max_size=6).map("".join))
def test_any_text_is_refused_by_name_or_has_a_form_that_reads_back(written):
    try:
        chord = parse_chord(written)
    except ValueError as error:
        assert "names no key" in str(error) or "is not a modifier" in str(error)
    else:
        assert (parse_chord(" ".join(chord)), len(label(chord).split())) == (chord, len(chord))


def test_the_defaults_bind_only_declared_actions_and_one_without_a_key_is_global(monkeypatch):
    monkeypatch.setitem(ACTIONS, "app:new", "Something new")
    assert {action for _, action in default_places()} == set(ACTIONS)
    assert [context for context, action in default_places() if action == "app:new"] == ["Global"]


@pytest.fixture
def routed():
    keymap, done = Keymap(), []
    keymap.overlay(
        [
            {"context": "Top", "bindings": {"a": "declines", "ctrl+x b": "chord"}},
            {"context": "Under", "bindings": {"a": "under"}},
        ]
    )
    layers = [
        Layer("Top", {"declines": lambda: False, "chord": lambda: done.append("chord")}),
        Layer("Under", {"under": lambda: done.append("under")}, done.append),
    ]
    return Router(keymap, lambda: layers), done


def test_a_declined_key_goes_to_the_next_layer_and_an_unbound_one_types(routed):
    router, done = routed
    router.press("a", "a")
    router.press("b", "b")
    router.paste("1\r\n2\r3")
    assert done == ["under", "b", "1\n2\n3"]


def test_a_key_that_breaks_a_chord_is_not_lost(routed, monkeypatch):
    router, done = routed
    for keys in (("ctrl+x", "b"), ("ctrl+x", "c")):
        for key in keys:
            router.press(key, key[-1] * (len(key) == 1))
    monkeypatch.setattr(router_module, "CHORD_SECONDS", 0)
    router.press("ctrl+x")
    router.press("b", "b")
    assert done == ["chord", "c", "b"]


def applied(bindings, context="Chat"):
    keymap = Keymap.default()
    return keymap, apply_file(keymap, {"bindings": [{"context": context, "bindings": bindings}]}, ["diff"])


@pytest.mark.parametrize(
    ("context", "keys", "action", "outcome", "why"),
    [
        ("chat", "Meta+K", "Chat:Undo", "applied", ""),
        ("Chat", "f5", "command:diff", "applied", ""),
        ("MessageSelector", "shift+k", "messageSelector:top", "applied", ""),
        ("Global", "ctrl+c", "app:interrupt", "applied", ""),
        ("Chat", "ctl+k", "chat:undo", "refused", "the nearest is ctrl"),
        ("Chat", "ctrl+entr", "chat:undo", "refused", "the nearest is enter"),
        ("Chat", "f5", "chat:sumbit", "refused", "the nearest is chat:submit"),
        ("Caht", "f5", "chat:undo", "refused", "the nearest is Chat"),
        ("Chat", "f5", 7, "refused", "text, or null"),
        ("Global", "ctrl+c", None, "refused", "reserved"),
        ("Chat", "space", "voice:pushToTalk", "ignored", "voice:pushToTalk"),
        ("Chat", "f5", "command:heapdump", "ignored", "/heapdump"),
        ("Plugin", "j", "select:next", "ignored", "context Plugin"),
    ],
)
def test_each_entry_of_a_users_file_is_applied_ignored_or_refused_with_the_reason(context, keys, action, outcome, why):
    keymap, (entry,) = applied({keys: action}, context)
    assert (entry.outcome, why in entry.why) == (outcome, True)
    assert outcome == "applied" or keymap.contexts == Keymap.default().contexts


def test_restating_a_default_is_not_the_users_own_and_clashes_are_found():
    keymap, _ = applied({"enter": "chat:submit", "ctrl+k": "chat:undo", "ctrl+q": "chat:undo"})
    assert keymap.own == {("Chat", ("ctrl+k",)), ("Chat", ("ctrl+q",))}
    assert [other for _, _, other in keymap.clashes()] == ["ctrl+k is edit:killToLineEnd in TextField"]
