import asyncio
import json
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import psutil
import pytest

from piton.engine.sandbox.script_folder import script_folder
from piton.engine.tools import shell_job, shell_output, shell_rc
from piton.engine.tools.base import ToolContext, ToolError
from piton.engine.tools.bash import Bash, BashInput
from piton.engine.tools.shell import Shell

ZSH = pytest.param("zsh", marks=pytest.mark.skipif(not shutil.which("zsh"), reason="zsh is not installed"))
both_shells = pytest.mark.parametrize("program", ["bash", ZSH])
DETACH = "perl -MPOSIX -e 'exit if fork; setsid; print qq($$\\n); close STDOUT; close STDERR; sleep 60' | cat"


class Caller:
    def __init__(self, root, scratch, env, **options):
        self.root = root
        self.shell = Shell(root, env, **options)
        self.reports = []
        self.context = ToolContext(root, env, scratch, self.shell, report_output=self.reports.append)

    async def __call__(self, command, **fields):
        return await Bash().run(BashInput(command=command, **fields), self.context)

    async def text(self, command, **fields):
        return (await self(command, **fields)).content


@pytest.fixture
def program():
    return "bash"


@pytest.fixture
async def make(tmp_path, program, monkeypatch):
    monkeypatch.setattr(shell_job, "GRACE_SECONDS", 0.1)
    (tmp_path / "it's temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "it's temporary"))
    root = tmp_path / "the user's project"
    (root / "sub").mkdir(parents=True)
    callers = []

    def make(env=None, rc=None, **options):
        if rc:
            (Path.home() / f".{program}rc").write_text(rc)
        env = {**os.environ, "SHELL": shutil.which(program), **(env or {})}
        callers.append(Caller(root, tmp_path / "it's scratch", env, **options))
        return callers[-1]

    yield make
    for caller in callers:
        await caller.shell.close()


@pytest.fixture
def bash(make):
    return make()


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():
            await asyncio.sleep(0.005)


def alive(pid):
    try:
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def output_file(result):
    return Path(re.search(r"Read (.*\.output)", result.content)[1])


def test_the_definition_is_small_and_hides_the_sandbox_fields():
    schema = BashInput.model_json_schema()
    assert list(schema["properties"]) == ["command", "timeout", "description", "run_in_background"]
    assert len(Bash.description + json.dumps(schema)) < 1800
    args = BashInput(command="ls", dangerouslyDisableSandbox=True, allowed_domains=["example.com"])
    assert Bash().access(args, None) == ("run", "ls")


@both_shells
async def test_both_streams_arrive_in_order(bash):
    result = await bash("echo a; echo b >&2; echo c > /dev/stderr; echo d")
    assert result.content == result.view.body == result.output["stdout"] == "a\nb\nc\nd"
    assert (result.is_error, result.view.summary) == (False, "")


@both_shells
@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cat <<'EOF'\n$HOME 'a' \"b\" `c`\nEOF", "$HOME 'a' \"b\" `c`"),
        ("echo a # it's a comment", "a"),
        ("echo a \\\n", "a"),
        ("echo $# 'b!c' é", "0 b!c é"),
        ("true", "(no output)"),
        ("set -e; false; echo unreachable", "Exit code 1"),
        ("trap 'echo bye' EXIT; echo a; exit 3", "Exit code 3\na\nbye"),
        ("kill -9 $$", "Exit code 137"),
        ("cat; read line || echo no input", "no input"),
        ("(: </dev/tty) 2>/dev/null || echo no terminal", "no terminal"),
    ],
)
async def test_a_command_means_what_it_would_in_a_script(bash, command, expected):
    assert await bash.text(command) == expected


@both_shells
async def test_tracing_shows_only_the_command(bash):
    assert len((await bash.text("set -x; echo a")).splitlines()) == 2


@both_shells
async def test_an_unbalanced_quote_is_a_syntax_error(bash):
    result = await bash("echo 'a")
    assert result.is_error
    assert "match" in result.content


async def test_a_command_may_be_longer_than_the_argument_limit(bash):
    assert (await bash.text(f"wc -c <<EOF\n{'x' * 2_500_000}\nEOF")).strip() == "2500001"


@pytest.mark.parametrize("command", ["echo \0", " ", "echo \ud800"])
async def test_text_that_no_shell_can_run_is_refused(bash, command):
    with pytest.raises(ToolError):
        await Bash().run(BashInput.model_construct(command=command), bash.context)


async def test_a_failure_states_its_code(bash):
    result = await bash("echo oops; exit 2")
    assert (result.is_error, result.content, result.view.summary) == (True, "Exit code 2\noops", "exit 2")


@pytest.mark.parametrize(
    ("command", "failed"),
    [
        ("grep 'a|b;c' /dev/null", False),
        ("echo a | LC_ALL=C grep b 2>&1 # none\n", False),
        ("cd sub && [ -f x ]", False),
        ("echo a > a; git --no-pager diff --no-index a /dev/null", False),
        ("grep a missing", True),
        ("cd missing && grep a /dev/null", True),
        ("false &&\n grep a /dev/null", True),
        ("grep a /dev/null; false", True),
        ("set -eu; false; grep a /dev/null", True),
    ],
)
async def test_exit_one_is_an_answer_only_from_searches_and_comparisons(bash, command, failed):
    result = await bash(command)
    assert result.is_error == failed
    assert ("returnCodeInterpretation" in result.output) != failed


@both_shells
@pytest.mark.parametrize("command", ["cd sub", "cd sub; exit 1", "set -e; cd sub; false", "trap : EXIT; cd sub"])
async def test_the_directory_carries_over_and_variables_do_not(bash, command):
    await bash(f"export LOST=1; {command}")
    assert bash.shell.cwd == bash.root / "sub"
    assert await bash.text("echo $PWD$LOST") == str(bash.root / "sub")


@both_shells
@pytest.mark.parametrize("command", ["cd ..", "ln -s / out; cd out", "cd sub; rmdir ../sub"])
async def test_the_directory_is_reset_when_it_is_outside_or_gone(bash, command):
    assert await bash.text(command) == f"Shell cwd was reset to {bash.root}"
    assert bash.shell.cwd == bash.root


async def test_an_extra_folder_is_kept(make, tmp_path):
    bash = make(extra_folders=[tmp_path])
    await bash("cd ..")
    assert bash.shell.cwd == tmp_path


async def test_the_directory_can_be_pinned(make):
    bash = make({"CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR": "1"})
    await bash("cd sub")
    assert bash.shell.cwd == bash.root


async def test_a_command_for_a_deleted_folder_does_not_run_elsewhere(bash):
    await bash("cd sub")
    (bash.root / "sub").rmdir()
    with pytest.raises(ToolError, match="reset to"):
        await bash("touch made")
    assert await bash.text("ls") == "(no output)"


async def test_editors_and_pagers_do_not_wait_whatever_the_rc_file_says(make):
    bash = make({"GIT_EDITOR": "sleep 60"}, rc="export GIT_EDITOR='sleep 60' PAGER=less")
    result = await bash("echo $PAGER; git init -q; git -c user.name=a -c user.email=a@example.com commit --allow-empty")
    assert result.view.body.startswith("cat\n")
    assert "empty commit message" in result.content


async def test_output_streams_before_the_command_ends(bash):
    call = asyncio.create_task(bash(r"printf 'a\303'; until [ -e go ]; do sleep 0.01; done; printf '\251\nb'"))
    await until(lambda: bash.reports)
    assert bash.reports == ["a"]
    (bash.root / "go").touch()
    assert (await call).content == "".join(bash.reports) == "aé\nb"


async def test_escapes_and_progress_lines_become_plain_text(bash):
    result = await bash(r"printf '\e[31mred\e[0m\r\n\e]0;title\a1%%\r50%%\r\e[Kdone\r\n\e(B\377a\bb\0'")
    assert result.content == result.view.body == "red\ndone\n\ufffdb␀"
    assert not re.search("[\x1b\r]", "".join(bash.reports))


async def test_an_escape_split_between_reads_is_still_removed(tmp_path):
    output = shell_output.Output(tmp_path / "unused", 100)
    for byte in "\x1b[1;31mé\x1b]8;;link\x1b\\a\r\n1\r2".encode():
        output.feed(bytes([byte]))
    output.finish()
    assert output.excerpt(100) == "éa\n2"


@pytest.mark.parametrize(("count", "code", "size"), [(20_000, 0, 2_000), (20_000, 3, 10_000), (4_000, 3, 10_000)])
async def test_long_output_gives_both_ends_and_a_private_file(bash, count, code, size):
    result = await bash(f"seq {count}; exit {code}")
    path = Path(result.output["persistedOutputPath"])
    assert path.read_text() == "".join(f"{number}\n" for number in range(1, count + 1))
    assert path.stat().st_mode & 0o777 == 0o600
    assert all(part in result.content for part in ("1\n2\n3\n", f"\n{count}\n", str(path)))
    assert size - 100 < len(result.content) < size + 400
    assert len(result.view.body) < 30_100


async def test_the_size_settings_are_obeyed(make):
    assert "left out" in await make(inline_limit=100).text("seq 100")
    assert "left out" not in await make(inline_limit=128_000).text("seq 20000")
    result = await make({"BASH_MAX_OUTPUT_LENGTH": "150000"})("seq 20000")
    assert "left out" in result.content
    assert "left out" not in result.output["stdout"]


@pytest.mark.parametrize("command", ["yes", "cat /dev/zero"])
async def test_a_flood_is_capped_and_then_killed(bash, monkeypatch, command):
    monkeypatch.setattr(shell_job, "FLOOD_BYTES", 4 << 20)
    monkeypatch.setattr(shell_output, "FILE_BYTES", 1 << 20)
    result = await bash(command)
    assert (result.is_error, result.view.summary) == (True, "too much output")
    assert Path(result.output["persistedOutputPath"]).stat().st_size == 1 << 20
    assert "cut at 1 MiB" in result.content
    assert max(map(len, bash.reports)) <= shell_output.REPORT_CHARS


async def test_output_past_the_files_limit_keeps_its_end_and_its_length(bash, monkeypatch):
    monkeypatch.setattr(shell_output, "FILE_BYTES", 1 << 16)
    head, left_out, tail = re.split(r"\n\[… (\S+) characters left out …\]\n", (await bash("seq 100000")).view.body)
    assert tail.endswith("\n99999\n100000")
    assert len(head) + int(left_out.replace(",", "")) + len(tail) == len("\n".join(map(str, range(1, 100_001))))


@pytest.mark.parametrize("fields", [{}, {"timeout": 999_999}])
async def test_a_timeout_kills_the_command_and_says_what_to_do(make, fields):
    bash = make({"BASH_DEFAULT_TIMEOUT_MS": "300", "BASH_MAX_TIMEOUT_MS": "1"})
    result = await bash("sleep 60 & echo $!; wait", **fields)
    assert (result.is_error, result.view.summary) == (True, "timed out after 0.3s")
    assert "`timeout`" in result.content
    assert "run_in_background" in result.content
    assert not alive(result.view.body)


@both_shells
async def test_cancelling_ends_stubborn_and_detached_children_of_that_call_only(bash):
    earlier = await bash.text("sleep 60 >/dev/null 2>&1 & echo $!")
    bash.reports.clear()
    call = asyncio.create_task(bash(f"{DETACH}; sh -c 'trap \"\" TERM; echo $$; sleep 60'; touch after"))
    await until(lambda: len("".join(bash.reports).split()) == 2)
    call.cancel()
    with pytest.raises(asyncio.CancelledError):
        await call
    assert not any(map(alive, "".join(bash.reports).split()))
    assert not (bash.root / "after").exists()
    assert alive(earlier)


@both_shells
async def test_a_server_outlives_its_call_and_may_keep_printing(bash):
    pid = await bash.text("(until [ -e go ]; do sleep 0.01; done; seq 99999 && touch printed; sleep 60) & echo $!")
    (bash.root / "go").touch()
    await until((bash.root / "printed").exists)
    assert alive(pid)
    await bash.shell.close()
    assert not alive(pid)


async def test_closing_ends_what_detached_and_nothing_else(make):
    bash, other = make(), make()
    ours = await bash.text(f"{DETACH}; nohup sleep 60 >/dev/null 2>&1 & echo $!")
    ours += " " + await bash.text("env -i sleep 60 >/dev/null 2>&1 & echo $!")
    theirs = await other.text(DETACH)
    assert [alive(pid) for pid in ours.split()] == [True] * 3
    await bash.shell.close()
    assert not any(map(alive, ours.split()))
    assert alive(theirs)
    await other.shell.close()
    assert os.listdir(script_folder()) == []


async def test_closing_spares_a_stranger_that_took_over_a_pid(bash):
    await bash("true")
    with subprocess.Popen(["sleep", "60"], start_new_session=True) as stranger:
        bash.shell._jobs[0].process.pid = stranger.pid
        await bash.shell.close()
        spared = stranger.poll() is None
        stranger.kill()
    assert spared


async def test_an_unused_shell_leaves_nothing(bash):
    await bash.shell.close()
    assert os.listdir(tempfile.gettempdir()) == []


@both_shells
async def test_a_background_command_writes_its_output_and_code_to_a_file(bash):
    command = "printf ready; until [ -e go ]; do sleep 0.01; done; echo .; cd sub; exit 3"
    result = await bash(command, run_in_background=True)
    assert result.output["backgroundTaskId"] in result.content
    assert result.view.summary == "in the background"
    path = output_file(result)
    await until(lambda: path.read_text() == "ready")
    (bash.root / "go").touch()
    await until(lambda: path.read_text() == "ready.\n\n[exit code 3]\n")
    assert bash.shell.cwd == bash.root


@both_shells
async def test_a_background_command_stops_the_way_the_model_is_told(bash):
    result = await bash("sleep 60", run_in_background=True)
    assert not (await bash(result.content.rpartition("run: ")[2])).is_error
    await until(lambda: "[exit code 143]" in output_file(result).read_text())


@both_shells
async def test_the_rc_file_is_read_once_for_aliases_functions_options_and_path(make):
    rc = """
        case $- in *i*) ;; *) return;; esac
        echo noise; echo read >> ~/count
        alias hello="echo 'hi there'" pwd=false
        _helper() { echo "it's $1"; }
        _completion() { :; }
        greet() { _helper "$1"; }
        set -o pipefail
        PATH=/from/rc:/usr/bin:$PATH
    """
    bash = make({"PATH": "/venv/bin:/usr/bin:/bin"}, rc=rc)
    bash.shell.warm_up()
    assert await bash.text("hello; greet me; cd sub") == "hi there\nit's me"
    assert await bash.text("echo $PATH") == "/venv/bin:/usr/bin:/bin:/from/rc"
    assert (await bash("false | true")).is_error
    assert (await bash("type _completion")).is_error
    assert bash.shell.cwd == bash.root / "sub"
    assert (Path.home() / "count").read_text() == "read\n"


@both_shells
@pytest.mark.parametrize("rc", ["sleep 60", "exec cat", "exit 1", "read answer", "if then (", "set -ex"])
async def test_a_troublesome_rc_file_does_not_break_commands(make, monkeypatch, rc):
    monkeypatch.setattr(shell_rc, "TIMEOUT_SECONDS", 0.2)
    assert await make(rc=rc).text("false; echo fine") == "fine"


async def test_closing_ends_an_rc_file_that_still_runs(make):
    bash, pid = make(rc="echo $$ > ~/pid; sleep 60"), Path.home() / "pid"
    bash.shell.warm_up()
    await until(lambda: pid.exists() and pid.read_text())
    await bash.shell.close()
    assert not alive(pid.read_text())


async def test_the_env_file_supplies_lasting_variables(make, tmp_path):
    bash = make({"CLAUDE_ENV_FILE": str(tmp_path / "env")})
    await bash('echo export KEPT=1 > "$CLAUDE_ENV_FILE"')
    assert await bash.text("echo $KEPT") == "1"


async def test_another_login_shell_falls_back_to_bash(make):
    assert Path(make({"SHELL": "/bin/sh"}).shell.program).name == "bash"
