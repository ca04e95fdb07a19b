import json
from contextlib import suppress

import pytest

from piton.app.controllers.opening import Opening
from tests.drivers import using
from tests.rig.scripted_api import text, tool

VIM = '{"editorMode": "vim", "vimInsertModeRemaps": {"jk": "<Esc>"}}'


def keys_file(**contexts):
    return json.dumps({"bindings": [{"context": name, "bindings": keys} for name, keys in contexts.items()]})


def saved_settings(space):
    return json.loads((space.home / ".piton/settings.json").read_text())


def backgrounds(user):
    strips = user.app.screen._compositor.render_strips()
    return {segment.style.bgcolor.name for strip in strips for segment in strip if segment.style.bgcolor}


async def test_the_users_keys_act_and_a_mistake_costs_only_its_entry(configure, space):
    chat = {"enter": "chat:newline", "ctrl+j": None, "ctrl+u": None, "ctrl+k d": "command:diff", "ctl+q": "chat:undo"}
    space.write(
        space.home / ".claude/keybindings.json", "\ufeff" + keys_file(Chat=chat, DiffDialog={"z": "diff:dismiss"})
    )
    async with using(configure()) as user:
        await user.sees(r"(?s)keybindings.json, Chat: ctl\+q.*nearest is ctrl")
        await user.press("a", "enter", "ctrl+j", "b", "ctrl+u", "ctrl+k")
        assert (user.draft, user.app.session.busy) == ("a\nb", False)
        await user.sees(r"ctrl\+k: d diff")
        await user.press("d")
        await user.sees("z close")
        await user.press("z")
        await user.sees("› a")


async def test_keys_reload_when_first_created_and_through_a_link_and_survive_a_broken_save(configure, space):
    link, target = space.home / ".piton/keybindings.json", space.home / "dotfiles/keys.json"
    async with using(configure()) as user:
        space.write(target, keys_file(Chat={"f2": "chat:newline"}))
        link.parent.mkdir(exist_ok=True)
        link.symlink_to(target)
        await user.waits_for(lambda: user.app.keymap.action("Chat", ("f2",)))
        target.write_text(keys_file(Chat={"f3": "chat:newline"}))
        await user.waits_for(lambda: user.app.keymap.action("Chat", ("f3",)))
        with suppress(OSError):  # not every file system takes such a name
            (space.home / ".claude/caf\udce9").touch()
        target.write_text("{oops")
        await user.sees(r"last\s+good\s+bindings\s+stay")
        await user.press("f2", "f3")
        assert user.draft == "\n"


async def test_keybindings_searches_explains_and_rebinds(configure, space):
    space.write(
        space.home / ".claude/keybindings.json", keys_file(Chat={"ctrl+k": "chat:undo", "f9": "voice:pushToTalk"})
    )
    async with using(configure()) as user:
        await user.send("/keybindings")
        await user.sees(r"ctrl\+k in Chat clashes")
        await user.press("tab", "ctrl+w")
        await user.sees(r"ctrl\+w is edit:killToSpace in TextField")
        await user.type("voice")
        await user.sees("Not used: Chat: f9")
        await user.press("ctrl+u", *"jk", "ctrl+u", *"chat:stash", "enter", "enter")
        await user.sees("enter is chat:submit in Chat")
        await user.press("enter", "f4")
        await user.sees("f4 is now chat:stash")
    async with using(configure()) as user:
        await user.press(*"aside", "left", "f4")
        assert user.draft == ""
        await user.press("f4", "!")
        assert user.draft == "asid!e"


async def test_the_palette_runs_an_action_or_a_command(configure):
    async with using(configure()) as user:
        await user.press("f1", *"permission mode", "enter")
        await user.sees("accept edits")
        await user.press("f1", *"/diff", "enter")
        await user.sees("This session")
        await user.press("f1", *"next source", "enter")
        await user.sees("against HEAD")


async def test_a_theme_is_previewed_and_a_users_reaches_old_diffs_live(configure, space, api):
    api.scripts["a"] = [
        [tool("Edit", file_path="README.md", old_string="A sample project", new_string="New")],
        [text("Done.")],
    ]
    theme = space.home / ".claude/themes/mine.json"
    space.write(theme, '{"overrides": {"diffAdded": "#010203"}}')
    async with using(configure(mode="acceptEdits")) as user:
        await user.send("case-a")
        await user.sees("Done.")
        await user.press(*"/theme", "enter", "down")
        await user.waits_for(lambda: {"#fbfaf7", "#e0f4e0"} <= backgrounds(user))
        await user.press("escape")
        await user.waits_for(lambda: "#fbfaf7" not in backgrounds(user))
        await user.press(*"/theme", "enter", "end", "enter")
        await user.waits_for(lambda: "Done." in user.screen() and "#010203" in backgrounds(user))
        theme.write_text('{"overrides": {"diffAdded": "#040506", "error": "reddish"}}')
        await user.waits_for(lambda: "#040506" in backgrounds(user))
        await user.sees("mine.json: error is 'reddish'")
    assert saved_settings(space) == {"theme": "custom:mine"}


async def test_a_new_theme_file_starts_from_the_selected_theme(configure, space, monkeypatch):
    async with using(configure()) as user:
        edited = []
        monkeypatch.setattr(Opening, "_edit_file", lambda _, path: edited.append(path))
        await user.press(*"/theme", "enter", "down", "ctrl+e")
        await user.waits_for(lambda: edited)
    assert json.loads(edited[0].read_text())["overrides"]["screenBackground"] == "#fbfaf7"
    assert saved_settings(space) == {"theme": "custom:mine-1"}


@pytest.mark.parametrize(
    ("key", "saved"), [("enter", {"model": "claude-sonnet-5-6", "effortLevel": "high"}), ("s", None)]
)
async def test_the_model_picker_sets_model_and_effort(configure, space, api, key, saved):
    api.scripts["a"] = [[text("Hello")]]
    async with using(configure()) as user:
        await user.press("alt+p")
        await user.sees(r"▸ Opus 5.6 .*1M context +~\$4 in, \$20 out")
        await user.press("down", "right", key, *"case-a", "enter")
        await user.sees("Hello")
        assert (saved_settings(space) if (space.home / ".piton/settings.json").exists() else None) == saved
        await user.press(*"/effort max", "enter", *"case-a", "enter")
        await user.waits_for(lambda: len(api.requests) == 2)
    sent = [(request.body["model"], request.body["output_config"]["effort"]) for request in api.requests]
    assert sent == [("claude-sonnet-5-6", "high"), ("claude-sonnet-5-6", "max")]


async def test_history_search_also_finds_claude_codes_prompts(configure, space):
    rows = [{"display": "fix the parser", "project": str(space.project)}, {"display": "fix the other", "project": "/w"}]
    space.write(space.home / ".claude/history.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    async with using(configure()) as user:
        await user.press("ctrl+r", *"fix")
        await user.sees("▸ fix the parser\n\n")
        await user.press("ctrl+s", "enter")
        assert (user.draft, user.app.session.busy) == ("fix the other", False)


async def test_vim_edits_the_draft_and_esc_neither_clears_it_nor_interrupts_from_insert(configure, api):
    api.scripts["a"] = [{"blocks": [text("Working")], "cut_after": 3, "by": "hang"}]
    async with using(configure(settings=VIM)) as user:
        await user.press(*"case-a gone", "j", "k", *"diwx", "enter")
        await user.sees("(?s)› case-a\n.*Working.*INSERT")
        await user.press(*"one two three", "escape", *"0dw.u", "ctrl+r", *"2d")
        await user.sees("(?s)› three.*NORMAL  2d")
        await user.press("escape")
        assert user.app.session.busy
        await user.press("escape")
        await user.sees("Interrupted")
        await user.press("escape", "escape", "escape")
        assert user.draft == "three"
        await user.press("k")
        assert user.draft == "case-a"


async def test_the_users_own_key_beats_vim_but_a_restated_default_and_a_null_do_not(configure, space):
    bindings = keys_file(Chat={"ctrl+a": "chat:newline", "escape": None}, Global={"ctrl+r": "history:search"})
    space.write(space.home / ".claude/keybindings.json", bindings)
    async with using(configure(settings=VIM)) as user:
        await user.press(*"1 x", "escape", *"xu", "ctrl+r", "0", "ctrl+a")
        assert user.draft == "\n1 "


async def test_vim_works_in_a_comment_where_esc_loses_nothing(configure, api, space, quick_dialogs):
    api.scripts["a"] = [[tool("Bash", command="touch a")], [text("Finished.")]]
    async with using(configure()) as user:
        await user.press(*"/vim", "enter", *"case-a", "enter")
        await user.sees("enter confirms")
        await user.press("tab", *"do not do it", "escape", *"0dw", "escape", "enter")
        await user.sees("Finished.")
    assert api.requests[-1].tool_results()[0]["content"].endswith("\nnot do it")
    assert saved_settings(space) == {"editorMode": "vim"}


async def test_a_letter_bound_to_yes_answers_alone_but_not_as_the_start_of_a_word(configure, api, space, quick_dialogs):
    space.write(space.home / ".claude/keybindings.json", keys_file(Confirmation={"y": "confirm:yes"}))
    api.scripts["a"] = [[tool("Bash", command="touch made")]]
    async with using(configure()) as user:
        await user.send("case-a")
        await user.sees("confirms")
        await user.press("ctrl+x", "enter", *"you")
        await user.pilot.pause(0.8)
        assert (user.draft, (space.project / "made").exists()) == ("you", False)
        await user.press("ctrl+u")
        await user.sees("confirms")
        await user.press("y")
        await user.waits_for((space.project / "made").exists)
        assert user.draft == ""
