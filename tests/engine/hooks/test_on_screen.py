from tests.drivers import using
from tests.hook_writing import hooked, on, says
from tests.rig.scripted_api import text, tool


async def test_a_blocked_prompt_returns_a_reply_is_shown_as_hooks_say_and_a_branch_asks_first(configure, api):
    settings = hooked(
        UserPromptSubmit=on("! grep -q hunter2 || exit 2"), MessageDisplay=on(says(displayContent="[hidden]"))
    )
    api.scripts["x"] = [[tool("Bash", command="sleep 60", run_in_background=True)], [text("A secret.")]]
    async with using(configure(settings=settings, allowed_tools=("Bash",))) as user:
        await user.send("case-x hunter2")
        await user.sees("held your message back")
        assert user.draft == "case-x hunter2"
        await user.press(*["backspace"] * 8, "enter")
        await user.sees(r"\[hidden\]")
        await user.waits_for_the_turn()
        assert "A secret" not in user.screen()
        session = user.app.session
        for keys, status in ((["enter"], "running"), (["down", "enter"], "stopped")):
            await user.send("/branch")
            await user.sees("/branch stops 1 background task")
            await user.press(*keys)
            await user.waits_for(lambda status=status: [t.status for t in session.agent.tasks.all.values()] == [status])
        await user.sees("This is a copy")
