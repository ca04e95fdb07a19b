import shutil
import subprocess

import pytest

from piton.app import cli
from piton.app.arguments import build_parser

SHELLS = {
    "bash": 'source "$1"; COMP_WORDS=(piton mcp add --tr); COMP_CWORD=3; _shtab_piton; echo "${COMPREPLY[@]}"',
    "zsh": 'autoload -U compinit; compinit -u -D; eval "$(<$1)"; echo $_shtab_piton_mcp_add_options',
    "fish": 'source $argv[1]; complete -C "piton mcp add --tr"',
}


@pytest.fixture
def piton(capsys):
    def run(*arguments):
        try:
            status = cli.run(list(arguments))
        except SystemExit as leaving:
            status = leaving.code
        return status, *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        (["--max-turn", "3"], 2, "Did you mean --max-turns?"),
        (["doctr"], 2, "Did you mean doctor? To send it as a prompt"),
        (["mpc"], 2, "Did you mean mcp?"),
        (["--dangerously-skip-permissions", "mcp", "lsit"], 2, "Did you mean list?"),
        (["mcp", "add", "--transprt", "http"], 2, "Did you mean --transport?"),
        (["plugins", "instal", "x"], 1, "Did you mean install?"),
        (["--output-format", "jsno"], 2, "Did you mean json?"),
        (["hi", "--teleport=x"], 2, "no --teleport: it needs Anthropic's hosted services"),
        (["update"], 2, "pipx"),
        (["-p", "--include-partial-messages"], 2, "needs --output-format stream-json"),
        (["-p", "--input-format", "stream-json"], 2, "needs --output-format stream-json"),
        (["-p", "--permission-prompt-tool", "stdio"], 2, "needs --input-format stream-json"),
        (["-p", "--max-turns", "0"], 2, "at least 1"),
        (["-p", "--max-budget-usd", "nan"], 2, "not an amount"),
        (["-p", "--system-prompt-file", "~missing"], 2, "missing cannot be read"),
        (["-p", "--json-schema", "{oops"], 1, "--json-schema is not valid JSON"),
        (["-p", "--json-schema", "schema.json"], 1, "takes the schema itself"),
        (["-p", "--json-schema", '{"type": "thing"}'], 1, "not a valid schema: at $.type"),
        (["-p", "--json-schema", '{"type": "array"}'], 1, "must describe one kind of object"),
        (["-p", "--json-schema", '{"properties": {"a": {"$ref": "#/$defs/b"}}}'], 1, "refers to #/$defs/b"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_mistake_is_named_in_one_line(piton, arguments, status, said):
    outcome = piton(*arguments)
    assert (*outcome[:2], outcome[2].count("\n")) == (status, "", 1)
    assert said in outcome[2]


def test_a_prompt_file_may_be_saved_on_windows(tmp_path):
    (tmp_path / "prompt").write_bytes(b"\xef\xbb\xbfOne\r\nTwo\r\n")
    assert build_parser().parse_args([f"--system-prompt-file={tmp_path}/prompt"]).system_prompt == "One\nTwo\n"


@pytest.mark.parametrize("shell", SHELLS)
def test_a_shell_completes_the_flags_of_a_subcommand(piton, shell, tmp_path):
    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    (script := tmp_path / "script").write_text(piton("completion", shell)[1])
    name = [] if shell == "fish" else [shell]
    done = subprocess.run([shell, "-c", SHELLS[shell], *name, script], capture_output=True, text=True)
    assert ("--transport" in done.stdout, done.stderr) == (True, "")
