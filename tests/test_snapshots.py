"""Pictures of each screen. `make snapshots` renews them; look at what changed before committing."""

import json
import shutil

import pytest

from piton.app.launch import Launch
from piton.app.tui import PitonApp
from piton.themes.palettes import BUILT_IN
from piton.widgets import rewind
from piton.widgets.transcript import blocks
from tests.app.test_permissions import PLAN, QUESTIONS
from tests.drivers import User
from tests.rig.scripted_api import text, thinking, tool

CART = '''"""A shopping cart."""


def total(items):
    amount = 0
    for price, quantity in items:
        amount += price + quantity
    return amount
'''
ANSWER = """## Fixed

`total` **added** each quantity instead of multiplying by it:

```python
amount += price * quantity  # was +
```

| Cart | Before | After |
|---|--:|--:|
| 4 at 3 | 7 | 12 |

- No other caller relied on the old result.
"""
FIX = [
    [thinking("The sum is computed in cart.py."), tool("Grep", pattern="def total"), tool("Read", file_path="cart.py")],
    [tool("Edit", file_path="cart.py", old_string="price + q", new_string="price * q")],
    [tool("Bash", command="python3 -B -c 'import cart; print(cart.total([(3, 4)]))'", description="Check the sum")],
    [text(ANSWER)],
]
LOOKS = [("dark", (80, 24)), ("light", (80, 24)), ("dark", (132, 44)), ("light", (132, 44))]
every_look = pytest.mark.parametrize(("theme", "size"), LOOKS, ids=[f"{theme}-{size[0]}" for theme, size in LOOKS])


@pytest.fixture
def picture(snap_compare, configure, space, api, quick_dialogs):
    project = shutil.move(space.project, space.home / "shop")
    space.write(project / "cart.py", CART)
    api.scripts["fix"] = FIX

    def take(act, theme="dark", size=(80, 24), **options):
        # The cost and the context shown depend on the length of the folder's path.
        config = configure(cwd=project, **{"trust": True, "settings": f'{{"theme": "{theme}"}}'} | options)
        app = PitonApp(Launch(config))

        async def prepare(pilot):
            if app.session:  # the lists of commands grow as it loads
                await app.session.warm_up()
            await act(User(pilot))
            if app.session:
                status = app.session.status()
                status = status._replace(context_tokens=status.context_tokens and 42_000, cost=status.cost and 0.03)
                app.session.status = lambda: status
                app.views.status.show(status)
            await pilot.pause(0.1)

        return snap_compare(app, terminal_size=size, run_before=prepare)

    return take


@every_look
def test_finished_turn(picture, theme, size):
    async def act(user):
        await user.send("the sum is wrong, fix it (case-fix)")
        await user.sees("No other caller")
        await user.waits_for_the_turn()

    assert picture(act, theme, size, allowed_tools=("Edit", "Bash"))


@every_look
def test_edit_dialog(picture, theme, size):
    async def act(user):
        await user.send("the sum is wrong, fix it (case-fix)")
        await user.sees("enter confirms")

    assert picture(act, theme, size)


def test_command_dialog_with_a_comment(picture):
    async def act(user):
        await user.send("case-fix")
        await user.sees("enter confirms")
        await user.press("tab", *"use pytest")

    assert picture(act, mode="acceptEdits")


def test_completion(picture):
    assert picture(lambda user: user.press("/", "down"))


def test_help(picture):
    assert picture(lambda user: user.press("?"))


def test_first_run(picture):
    assert picture(lambda user: user.sees("API key"), env={"ANTHROPIC_API_KEY": None})


def test_trust(picture):
    assert picture(lambda user: user.sees("trust"), trust=False)


PAGES = {
    "rewind": ([*"/rewind", "enter", "right"], r"(?s)Bash.*1 file.*amount \+= price \+"),
    "rewind-actions": ([*"/rewind", "enter", "enter"], "Restore the code only"),
    "rewind-files": ([*"/rewind", "enter", "enter", *["down"] * 3, "enter", "down", "space"], r"\[x\]"),
    "rewind-conflict": ([*"/rewind", "enter", "enter", "enter"], "Keep what is there now"),
    "diff-files": ([*"/diff", "enter", "space", "down"], "▸ M cart.py"),
    "diff-unified": ([*"/diff", "enter", "down", "enter", "j", "c", *"Round to cents here.", "enter"], "┃ Round"),
    "diff-split": ([*"/diff", "enter", "down", "enter", "s"], r"7 - .*│ 7 \+"),
}


@pytest.fixture
def changed(picture, api, space, monkeypatch):
    monkeypatch.setattr(rewind, "_when", lambda timestamp: "09:41  ")
    api.scripts["fix"] = [*FIX[:2], [tool("Bash", command="mv README.md NOTES.md")], FIX[3]]

    def take(keys, shown, theme, size, hand_edit=False):
        async def act(user):
            await user.send("the sum is wrong, fix it (case-fix)")
            await user.sees("No other caller")
            await user.waits_for_the_turn()
            if hand_edit:
                (space.home / "shop/cart.py").write_text(CART.replace("price + quantity", "round(price * quantity)"))
            await user.press(*keys)
            await user.sees(shown)

        return picture(act, theme, size, allowed_tools=("Edit", "Bash"))

    return take


@every_look
@pytest.mark.parametrize("page", PAGES)
def test_page(changed, page, theme, size):
    assert changed(*PAGES[page], theme, size, hand_edit=page == "rewind-conflict")


@pytest.mark.parametrize("theme", ["dark", "light"])
def test_docked_diff(changed, theme):
    assert changed([*"/diff", "enter", "down", "d"], "to review", theme, (132, 44))


@every_look
def test_proposal_with_a_refused_hunk(picture, theme, size):
    async def act(user):
        await user.send("case-fix")
        await user.sees("enter confirms")
        await user.press("ctrl+r", "x")

    assert picture(act, theme, size)


@pytest.mark.parametrize("theme", BUILT_IN)
def test_theme_picker(picture, theme):
    assert picture(lambda user: user.send("/theme"), theme)


@pytest.mark.parametrize("command", ["model", "keybindings", "effort", "config"])
def test_picker(picture, command):
    assert picture(lambda user: user.send(f"/{command}"))


def test_vim_selection(picture):
    assert picture(lambda user: user.press(*"one two", "escape", *"0ve2f"), settings='{"editorMode": "vim"}')


def test_chips_and_file_completion(picture):
    async def act(user):
        await user.paste("a log\n" * 40)
        await user.type(" is from @car")
        await user.sees("▸ cart.py")
        user.app.views.working.flash("")

    assert picture(act)


def test_shell_mode_and_a_status_command(picture):
    async def act(user):
        await user.send("!ls")
        await user.sees("(?s)│ cart.py.*ok.*green")
        await user.waits_for_the_turn()
        await user.type("!git status")

    assert picture(act, settings=json.dumps({"statusLine": {"command": r"printf '\e[32mgreen\e[0m and plain'"}}))


@pytest.mark.parametrize("view", ["search", "selection", "focus", "copy"])
def test_transcript(picture, view, monkeypatch):
    monkeypatch.setattr(blocks, "clock_time", lambda timestamp: "09:41")
    keys = {"search": ["ctrl+o", *"/quantity"], "selection": []}.get(view, [*f"/{view}", "enter"])

    async def act(user):
        await user.send("the sum is wrong, fix it (case-fix)")
        await user.sees("No other caller")
        await user.waits_for_the_turn()
        await (user.press(*keys) if keys else user.drag("each quantity", "price * quantity  #"))
        user.app.views.working.flash("")

    assert picture(act, allowed_tools=("Edit", "Bash"), settings='{"copyOnSelect": false}')


@pytest.mark.parametrize(
    ("call", "mode"),
    [(tool("ExitPlanMode", plan=PLAN), "plan"), (tool("AskUserQuestion", questions=QUESTIONS), None)],
    ids=["plan", "questions"],
)
def test_agents_dialog(picture, api, call, mode):
    api.scripts["a"] = [[call]]

    async def act(user):
        await user.send("case-a")
        await user.sees("enter (confirms|next)")

    assert picture(act, mode=mode)


def test_rules_panel(picture):
    assert picture(
        lambda user: user.send("/permissions"), allowed_tools=("Bash(make *)",), disallowed_tools=("Read(.env)",)
    )
