import gc
import json
import logging
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from tempfile import TemporaryFile

import pytest

from piton.app import cli
from piton.app.headless.outputs import Output
from tests.drivers import PITON
from tests.rig.scripted_api import text, tool


@pytest.fixture
def process(space, api):
    """For what only a process of its own shows. It is in a session without a terminal."""

    def run(*command, stdin=b""):
        place = {"env": space.env(api.url), "cwd": space.project, "start_new_session": True}
        done = subprocess.run(command, input=stdin, capture_output=True, timeout=60, **place)
        return done.returncode, done.stdout.decode(), done.stderr.decode()

    return run


@pytest.fixture
def piton(space, api, capsys):
    """The command in this process, which gets its logging, collector, folder and variables back."""

    def run(*arguments, stdin=b"", env=None):
        with pytest.MonkeyPatch.context() as patch, piped_in(stdin):
            for name, value in (space.env(api.url) | (env or {})).items():
                patch.setenv(name, value)
            patch.chdir(space.project)
            patch.setattr(logging.root, "handlers", [])
            patch.setattr(gc, "freeze", lambda: None)
            try:
                status = cli.run(list(arguments))
            except SystemExit as leaving:
                status = leaving.code
            finally:
                for handler in logging.root.handlers:
                    handler.close()
        return status, *capsys.readouterr()

    return run


@contextmanager
def piped_in(content):
    with TemporaryFile() as file, open(os.dup(0), "rb") as usual:
        file.write(content)
        file.seek(0)
        os.dup2(file.fileno(), 0)
        try:
            yield
        finally:
            os.dup2(usual.fileno(), 0)


def test_the_answer_alone_is_printed_and_textual_is_not_imported(process, api):
    api.scripts["a"] = [[text("Looking."), tool("Read", file_path="README.md")], [text("The answer.")]]
    command = (sys.executable, "-X", "importtime", "-m", "piton.app")
    status, out, imports = process(*command, "-p", "case-a", stdin=b"\xef\xbb\xbfpiped \xff")
    assert (status, out) == (0, "The answer.\n")
    assert api.requests[0].body["messages"][0]["content"][0]["text"] == "case-a\n\npiped \ufffd"
    assert "anthropic" in imports
    assert not [unused for unused in ("textual", "anthropic._error_classes") if unused in imports]


def test_closed_standard_streams_count_as_empty_ones(process):
    assert process("sh", "-c", '"$0" -p hi --continue <&- 2>&-', PITON)[:2] == (1, "")
    assert process("sh", "-c", '"$0" --version >&-', PITON) == (0, "", "")


def test_a_client_secret_that_nobody_types_adds_no_server(process, space):
    status, _, err = process(PITON, "mcp", "add", "-t", "http", "a", "http://127.0.0.1:9", "--client-secret")
    assert (status, "set MCP_CLIENT_SECRET" in err, (space.home / ".piton/mcp.json").exists()) == (1, True, False)


def test_json_reports_the_turn_and_what_was_refused_and_continue_adds_up(piton, api, space):
    api.scripts["a"] = [[tool("Bash", command="touch a"), tool("Bash", command="mkdir b")], [text("Done.")]]
    status, out, _ = piton("-p", "case-a", "--output-format", "json", "--allowedTools", "Read,Bash(touch *)")
    result = json.loads(out)
    assert status == 0
    assert [result[key] for key in ("type", "subtype", "is_error", "result", "num_turns", "terminal_reason")] == [
        "result",
        "success",
        False,
        "Done.",
        2,
        "completed",
    ]
    assert [denial["tool_input"] for denial in result["permission_denials"]] == [{"command": "mkdir b"}]
    assert [(space.project / name).exists() for name in "ab"] == [True, False]
    again = json.loads(piton("-c", "-p", "--output-format", "json", stdin=b"case-a")[1])
    assert again["session_id"] == result["session_id"]
    assert (again["usage"]["output_tokens"], again["modelUsage"]["claude-opus-5-6"]["outputTokens"]) == (200, 400)
    assert again["total_cost_usd"] > result["total_cost_usd"] > 0


def test_an_api_failure_is_the_result_and_the_status_says_so(piton, api):
    api.scripts["a"] = [{"status": 529, "retry_after": 0}, {"status": 401}]
    status, out, err = piton("-p", "case-a", "--output-format", "json")
    result = json.loads(out)
    assert (status, result["is_error"], result["api_error_status"]) == (1, True, 401)
    assert "Retrying" in err


def test_an_untrusted_folder_grants_nothing_and_says_so(piton, api, space):
    (space.home / ".claude.json").unlink()
    permissions = {"allow": ["Bash"], "deny": ["Read(README.md)"]}
    space.write(space.project / ".claude/settings.json", json.dumps({"permissions": permissions}))
    api.scripts["a"] = [[tool("Bash", command="touch a"), tool("Read", file_path="README.md")]]
    _, _, err = piton("-p", "case-a")
    assert "not trusted" in err
    assert [result["is_error"] for result in api.requests[-1].tool_results()] == [True, True]


@pytest.mark.parametrize(
    ("arguments", "options", "status", "said"),
    [
        (["--nonsense"], {}, 2, "unrecognized"),
        (["hi", "--permission-mode", "wild"], {}, 2, "no mode 'wild'"),
        (["hi", "--add-dir", "nowhere"], {}, 2, "nowhere is not a folder"),
        (["hi", "--permission-mode", "auto", "--settings", '{"disableAutoMode": "disable"}'], {}, 1, "not available"),
        ([], {}, 1, "no prompt"),
        (["hi"], {"stdin": b"x" * 10_000_001}, 1, "over 10 MB"),
        (["hi"], {"env": {"ANTHROPIC_API_KEY": ""}}, 1, "no API key"),
        (["hi", "--continue"], {}, 1, "no session to continue"),
        (["hi", "--settings", "{oops"], {}, 1, "--settings is not valid JSON"),
        (["hi", "--settings", "missing.json"], {}, 1, "does not exist"),
        (["hi", "--agent", "nope"], {}, 1, "no agent named nope"),
        (["/heapdump"], {}, 1, "no command /heapdump"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_run_that_cannot_start_says_why_on_stderr(piton, arguments, options, status, said):
    outcome = piton("-p", *arguments, **options)
    assert outcome[:2] == (status, "")
    assert said in outcome[2]


def test_a_broken_settings_file_stops_the_run(piton, space):
    space.write(space.home / ".claude/settings.json", '{"permissions": ')
    status, _, err = piton("-p", "hi")
    assert (status, "settings.json is not valid JSON" in err) == (1, True)


@pytest.mark.parametrize(
    ("number", "closed", "prints_result"), [(signal.SIGINT, "<&- 2>&-", True), (signal.SIGTERM, "", False)]
)
def test_a_signal_ends_the_turn_and_only_sigint_leaves_a_result(space, api, number, closed, prints_result):
    api.scripts["a"] = [[tool("Bash", command="touch started; sleep 60")]]
    arguments = ["sh", "-c", f'exec "$0" -p case-a --output-format json --allowedTools Bash {closed}', PITON]
    with subprocess.Popen(
        arguments,
        env=space.env(api.url),
        cwd=space.project,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as process:
        while not (space.project / "started").exists() and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(number)
        out, _ = process.communicate(timeout=30)
    assert (process.returncode, b"error_during_execution" in out) == (128 + number, prints_result)


@pytest.mark.parametrize(
    ("flags", "env", "status"),
    [
        ([], {}, 1),
        (["--setting-sources", "user,project"], {}, 1),
        (["--setting-sources", "user"], {}, 0),
        (["--trust"], {}, 0),
        (["--setting-sources", "project"], {"CLAUDE_CODE_ENTRYPOINT": "sdk-py"}, 0),
    ],
)
def test_an_untrusted_folders_guarding_hooks_are_not_skipped_in_silence(piton, space, flags, env, status):
    (space.home / ".claude.json").unlink()
    space.write(space.project / ".claude/settings.json", '{"hooks": {"PreToolUse": [{"hooks": [{"command": "x"}]}]}}')
    outcome = piton("-p", "hi", *flags, env=env)
    assert (outcome[0], "--trust" in outcome[2] and "--setting-sources user" in outcome[2]) == (status, bool(status))


def test_tools_limits_what_is_offered_and_add_dir_opens_a_folder(piton, api, space):
    space.write(space.home / "other/a.txt", "found")
    api.scripts["a"] = [[tool("Read", file_path="~/other/a.txt"), tool("Bash", command="ls")]]
    piton("-p", "case-a", "--tools", "Read,Grep", "--add-dir", str(space.home / "other"))
    assert [offered["name"] for offered in api.requests[0].body["tools"]] == ["Read", "Grep"]
    assert [result.get("is_error", False) for result in api.requests[-1].tool_results()] == [False, True]


@pytest.mark.parametrize(
    ("call", "status", "said"),
    [
        ("Bash(ls)", 0, "Runs unasked"),
        ("Bash(touch made)", 3, "Asks"),
        ("Bash(env rm README.md)", 4, "the deny rule Bash(rm *) from --disallowedTools"),
        ("ls", 1, "Write the call as"),
    ],
)
def test_permissions_check_explains_and_runs_nothing(piton, space, call, status, said):
    outcome = piton("permissions", "check", call, "--disallowedTools", "Bash(rm *)", env={"ANTHROPIC_API_KEY": ""})
    assert (outcome[0], said in outcome[1] + outcome[2], space.git("status", "--short")) == (status, True, "")


def test_auto_mode_prints_reviews_and_resets_the_rules(piton, api, space):
    file = space.home / ".claude/settings.json"
    file.write_text('{"autoMode": {"allow": ["Anything"]}, "other": 1}')
    api.scripts["aside"] = [[text("Too broad.")]]
    assert json.loads(piton("auto-mode", "config")[1])["allow"] == ["Anything"]
    assert len(json.loads(piton("auto-mode", "defaults", "--label", "exfil")[1])["hard_deny"]) == 1
    assert piton("auto-mode", "critique")[1] == "Too broad.\n"
    assert [piton("auto-mode", "reset", *flags)[0] for flags in ([], ["--yes"])] == [1, 0]
    assert json.loads(file.read_text()) == {"other": 1}


def test_init_only_runs_the_hooks_without_a_key(piton, space):
    hooks = {event: [{"hooks": [{"command": f"echo {event} >> ran"}]}] for event in ("Setup", "SessionStart")}
    assert piton("--init-only", "--settings", json.dumps({"hooks": hooks}), env={"ANTHROPIC_API_KEY": ""}) == (
        0,
        "",
        "",
    )
    assert (space.project / "ran").read_text() == "Setup\nSessionStart\n"


@pytest.mark.parametrize("command", ["/model sonnet", "/effort low", "/fast off", "/advisor off"])
def test_a_scripts_choice_saves_no_default(piton, space, command):
    status, out, _ = piton("-p", command)
    assert (status, out.endswith("for this session.\n"), (space.home / ".piton/settings.json").exists()) == (0, 1, 0)


def test_news_that_comes_as_the_run_ends_starts_no_turn(piton, api, monkeypatch):
    async def finish(output):
        output._session.agent.wake("A subagent has failed.")

    monkeypatch.setattr(Output, "finish", finish)
    api.scripts["a"] = [[text("Done.")]]
    assert piton("-p", "case-a") == (0, "Done.\n", "")
