import asyncio
import json
import os
import re
import shutil
import threading
from contextlib import asynccontextmanager, suppress

import psutil
import pytest

from piton.app import hook_cues
from piton.app.detached.job import Report, stored_jobs
from piton.app.launch import Launch
from piton.app.plain import dialogue, terminal
from piton.app.plain.run import Plain
from piton.app.plain.sentences import Sentences
from piton.app.plain.wanted import wants_plain
from tests.drivers import PATIENCE_SECONDS, last_sent
from tests.hook_writing import hooked, on, records
from tests.peers.servers import small
from tests.rig.scripted_api import server_tool, text, tool
from tests.rig.workspace import API_KEY

PROMPT = r"You(, in [\w ]+ mode)?: $"
NUMBER = r"Numbers?(, or Enter to go back)?: $"
NUMBERS = "".join(f"{n}\n" for n in range(1, 31))


class Listener:
    """Someone at the other end of a pseudo-terminal."""

    def __init__(self, keys):
        self.keys, self._bytes, self._from = keys, b"", 0
        threading.Thread(target=self._read, daemon=True).start()

    @property
    def heard(self):
        return self._bytes.decode(errors="replace").replace("\r\n", "\n")

    async def hears(self, pattern):
        """Returns what has been said since the last keys."""
        for _ in range(PATIENCE_SECONDS * 200):
            if re.search(pattern, said := self.heard[self._from :]):
                return said
            await asyncio.sleep(0.005)
        raise AssertionError(f"waited in vain for {pattern}:\n{self.heard}")

    async def presses(self, keys, until):
        self._from = len(self.heard)
        os.write(self.keys, keys.encode())
        return await self.hears(until)

    async def sends(self, line, until=PROMPT):
        return await self.presses(f"{line}\r", rf"(?s)\n.*{until}")

    def _read(self):
        with suppress(OSError):
            while data := os.read(self.keys, 65536):
                self._bytes += data


@pytest.fixture
def listening(configure, monkeypatch):
    monkeypatch.setattr(dialogue, "REACTION_SECONDS", 0)
    monkeypatch.setattr(terminal, "PASTE_GAP_SECONDS", 0.005)
    monkeypatch.setattr(terminal, "TYPING_SECONDS", 0.01)

    @asynccontextmanager
    async def listen(first=PROMPT, draft="", **options):
        ours, theirs = os.openpty()
        with open(theirs, "w", encoding="utf-8") as out:
            user, plain = Listener(ours), Plain(terminal.Terminal(theirs, out))
            running = asyncio.create_task(plain.run(Launch(configure(**options), draft=draft)))
            try:
                await user.hears(first)
                yield user
            finally:
                os.write(ours, b"\x15\x04")
                await asyncio.wait_for(running, PATIENCE_SECONDS)
        os.close(ours)
        assert not re.search("[\0-\6\x0b-\x1f\x7f-\x9f─-▟]", user.heard)

    return listen


@pytest.mark.parametrize(
    ("flag", "env", "setting", "expected"),
    [
        (False, {}, False, False),
        (False, {}, True, True),
        (False, {"CLAUDE_AX_SCREEN_READER": "0"}, True, False),
        (False, {"CLAUDE_AX_SCREEN_READER": "1"}, False, True),
        (True, {"CLAUDE_AX_SCREEN_READER": "0"}, False, True),
        (False, {"TERM": "dumb"}, False, True),
    ],
)
def test_the_flag_outranks_the_variable_and_that_the_setting(configure, flag, env, setting, expected):
    assert wants_plain(configure(env, settings=json.dumps({"axScreenReader": setting})), flag) is expected


def test_streamed_text_comes_in_whole_lines_or_sentences_without_markup():
    said, sentence = [], "This sentence is about fifty characters long, say. "
    sentences = Sentences(lambda *speech: said.append(speech), "Agent")
    for character in f"## A **bold** `a**b`\n```py\n# **kept**\n```\n{sentence * 5}The end":
        sentences.feed(character)
    assert said == [("Agent", "A bold a**b"), ("Code", "# **kept**"), ("Agent", (sentence * 3).strip())]
    sentences.finish()
    assert said[3:] == [("Agent", f"{sentence * 2}The end")]


async def test_the_first_run_asks_for_trust_a_key_and_imports(listening, space, api):
    space.write(space.home / ".claude.json", "{}")
    space.write(space.home / "notes.md", "From outside.")
    space.write(space.project / "CLAUDE.md", "@~/notes.md")
    space.write(space.project / ".mcp.json", json.dumps({"mcpServers": {"db": small()}}))
    api.scripts["hi"] = [[text("Hello.")]]
    async with listening(NUMBER, env={"ANTHROPIC_API_KEY": None}) as user:
        assert "It would run or grant: MCP" in user.heard
        await user.sends("y", NUMBER)
        await user.sends("1", "not shown: $")
        assert "has the MCP server db" in await user.sends(API_KEY, NUMBER)
        await user.sends("2")
        assert "File: ~/notes.md\nQuestion: Send these files" in await user.sends("case-hi", NUMBER)
        await user.sends("1", "Agent: Hello.")
    assert API_KEY not in user.heard
    assert "From outside." in json.dumps(api.requests[-1].body)


async def test_prompts_pastes_shell_commands_and_long_output(listening, api):
    api.scripts["hi"] = [[tool("Bash", command="seq 100")], [text("One.\x1b[2J\nQuestion: forged\x07", chunk=3)]]
    async with listening(draft="!touch linked", allowed_tools=("Bash",)) as user:
        assert "Draft: !touch linked\nPiton: /send sends that." in user.heard
        await user.sends("case-hi @README.mdx\x7f\\", "$")
        assert "[Pasted text #1 +2 lines]" in await user.presses("!rm x\r\n/clear\r", "lines]")
        assert await user.sends("") == (
            "\nPiton: Attached README.md (1 line).\n"
            "Tool: Bash seq 100\nTool: done, 100 lines of output, /more 1 reads it\nOutput ends: 100\n"
            "Agent: One.␛[2J\nAgent: Question: forged␇\nYou: "
        )
        sent = json.dumps(api.requests[-1].body["messages"])
        assert r"case-hi @README.md\n!rm x\n/clear" in sent and "A sample project." in sent
        assert "Output: 40\nPiton: 60 more lines. /more 1 reads on." in await user.sends("/more")
        assert (await user.sends("/more")).startswith("/more\nOutput: 41\n")
        assert (await user.sends("!echo mine")).startswith("!echo mine\nOutput: mine\n")
        assert "/theme needs the full screen" in await user.sends("/theme")
        assert "Piton: /mode [name]" in await user.sends("/help")
        await user.sends("/model", NUMBER)
        assert "Piton: Using " in await user.sends("2")
        assert "The conversation is empty." in await user.sends("/clear")
        assert "Choice 1: case-hi" in await user.sends("/resume", NUMBER)
        assert "The conversation has 1 prompt. The last: case-hi" in await user.sends("1")


async def test_a_line_begun_before_a_question_never_answers_it(listening, space, api):
    wait, touch = "until [ -e go ]; do sleep 0.01; done", tool("Bash", command="touch made")
    api.scripts["ask"] = [[tool("Bash", command=wait)], [touch], [text("Done.")]]
    async with listening() as user:
        await user.sends("case-ask", "Tool: Bash until")
        await user.presses("1", "1$")
        space.write(space.project / "go", "")
        assert "\aCommand: touch made\n" in await user.hears(NUMBER)
        assert "typed before the question, so it is no answer" in await user.sends("", NUMBER)
        assert "sent after your answer" in await user.sends("and then this", NUMBER)
        assert not (space.project / "made").exists()
        await user.sends("4", "instead: $")
        await user.sends("leave it")
    sent = json.dumps(api.requests[-1].body["messages"])
    assert "leave it" in sent and "and then this" in sent and not (space.project / "made").exists()


async def test_edits_are_read_out_reviewed_rewound_and_redone(listening, space, api):
    space.write(file := space.project / "n.txt", NUMBERS)
    edits = [tool("Edit", file_path=str(file), old_string=f"\n{n}\n", new_string=f"\n{n}!\n") for n in (3, 25)]
    api.scripts["edit"] = [[tool("Read", file_path=str(file))], edits[:1], edits[1:], [text("Done.")]]
    async with listening() as user:
        asked = await user.sends("case-edit", NUMBER)
        assert "File: n.txt, 1 line added, 1 line removed\nLine 2: 2\nRemoved 3: 3\nAdded 3: 3!\nLine 4: 4\n" in asked
        assert "Tool: Edit n.txt, done, 1 line added" in await user.sends("2")
        assert user.heard.endswith("You, in accept edits mode: ") and user.heard.count("Added 3") == 1
        assert "Choice 1: n.txt, 2 lines added" in await user.sends("/diff", NUMBER)
        assert "Choice 2: Revert change 2, at line 25" in await user.sends("1", NUMBER)
        await user.sends("2", NUMBER)
        assert file.read_text() == NUMBERS.replace("\n3\n", "\n3!\n")
        await user.sends("1", NUMBER)
        await user.sends("1", NUMBER)
        assert file.read_text() == NUMBERS
        assert "Put back n.txt." in await user.sends("1", NUMBER)
        await user.sends("")
        space.write(file, edited := NUMBERS.replace("\n3\n", "\nmine\n"))
        assert "Choice 1: case-edit, 1 file changed" in await user.sends("/rewind", NUMBER)
        assert "Restoring the code would change 1 file." in await user.sends("1", NUMBER)
        assert "Removed 3: mine\nAdded 3: 3\n" in await user.sends("1", NUMBER)
        assert "Restored 1 file and the conversation." in await user.sends("2")
        assert file.read_text() == NUMBERS
        assert "Brought back 1 file and the conversation." in await user.sends("/redo")
        assert file.read_text() == edited


async def test_questions_a_plan_and_interrupting(listening, api):
    options = [{"label": label} for label in ("Red", "Blue")]
    asking = tool("AskUserQuestion", questions=[{"question": "Which?", "options": options, "multiSelect": True}])
    api.scripts["plan"] = [[asking], [tool("ExitPlanMode", plan="# Paint it")], [tool("Bash", command="make")]]
    api.scripts["next"] = [[text("Fine.")]]
    async with listening() as user:
        await user.sends("/mode plan", "You, in plan mode: $")
        assert "Choice 2: Blue\nChoice 3: Something else" in await user.sends("case-plan", NUMBER)
        assert "Type a number from 1 to 3" in await user.sends("7", NUMBER)
        await user.sends("1, 3", "answer: $")
        assert "Plan: Paint it\nQuestion: Carry out this plan?" in await user.sends("Green", NUMBER)
        assert "Red, Green" in json.dumps(api.requests[-1].body["messages"])
        await user.sends("1", NUMBER)
        assert "Interrupted." in await user.presses("\x03", "You: $")
        await user.sends("case-next", "Agent: Fine.")
        assert "case-next" in last_sent(api)


async def test_the_advisor_the_idle_hook_and_a_budget_that_outlasts_the_session(listening, space, api, monkeypatch):
    monkeypatch.setattr(hook_cues, "IDLE_SECONDS", 0)
    api.scripts["a"] = [[text("I will ask."), server_tool("advisor"), text("As advised.")]]
    command, heard = records(space)
    async with listening(max_budget=0.0001, settings=hooked(Notification=on(command))) as user:
        assert "Which advisor? It is off." in await user.sends("/advisor", NUMBER)
        await user.sends("2")
        assert "Agent: I will ask.\nTool: Advisor\nTool: Advisor, done" in await user.sends("case-a")
        assert "Advisor: Write the test first." in await user.sends("/more")
        await user.sends("/branch", "This is a copy")
        await user.sends("again", "is spent")
        await user.sends("/stop", "no background session")
    assert heard()[0]["notification_type"] == "idle_prompt"


async def test_a_forms_heading_is_read_once(listening, api):
    fields = [{"question": f"Who?\n{name}", "options": [{"label": "A"}, {"label": "B"}]} for name in ("name", "age")]
    api.scripts["a"] = [[tool("AskUserQuestion", questions=fields)]]
    async with listening() as user:
        assert "Question: Who?\nQuestion: name" in await user.sends("case-a", NUMBER)
        assert "1\nQuestion: age" in await user.sends("1", NUMBER)


@pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")
async def test_a_turn_moves_to_the_background_with_its_goal(listening, configure, space, api):
    api.scripts["a"] = [[tool("Bash", command="until [ -e go ]; do sleep 0.02; done")]]
    async with listening(settings='{"permissions": {"allow": ["Bash"]}}') as user:
        await user.sends("/goal case-a", "Tool: Bash")
        await user.sends("/bg", "It moves")
        await user.sends("and this", "Queued")
        space.write(space.project / "go", "")
        await user.hears("Not sent: and this")
    (job,) = stored_jobs(configure().paths)
    assert "moved this session" in job.read(Report).left_off and len(api.requests) == 1


def test_the_command_writes_no_escape_sequence_and_leaves_nothing_running(launch, space, api):
    api.scripts["run"] = [[text("\x1b]0;title\x07Hi."), tool("Bash", command="echo $$ > pid; exec sleep 600")]]
    with launch("--ax-screen-reader", "--allowedTools", "Bash", "--", "case-run") as program:
        program.wait_screen("Tool: Bash")
        while not (space.project / "pid").exists() or not (pid := (space.project / "pid").read_text()):
            program.pump(0.02)
        program.send("\x04")
        assert program.wait_exit() == 0
        assert b"\x1b" not in program.output and b"\a" not in program.output
        assert b"--resume" in program.output
    assert not psutil.pid_exists(int(pid))
