import subprocess

import pytest

from piton.engine.data import PitonError
from piton.engine.extensions.skills.template import Arguments, parts_of


@pytest.mark.parametrize(
    ("body", "typed", "expected"),
    [
        ("$ARGUMENTS|$0|$ARGUMENTS[1]|$2", '"a b" c', '"a b" c|a b|c|$2'),
        ("$file $files $mode.", "x", "x $files ."),
        (r"\$0 \\$0 \$HOME", "x", r"$0 \\x \$HOME"),
        ("$0 $1", "$1 $ARGUMENTS", "$1 $ARGUMENTS"),
        ("$0|$1", "don't stop", "don't|stop"),
    ],
)
def test_arguments_take_their_places_once(body, typed, expected):
    assert Arguments(typed, ["file", "mode"]).into_text(body) == expected


def test_commands_are_found_only_where_they_stand_alone():
    parts = parts_of("!`a` x!`no` !`b`\n```!\nc\nd\n```\n```sh\nno\n```")
    assert [part.text for part in parts if part.is_command] == ["a", "b", "c\nd"]


@pytest.mark.parametrize("place", ["$ARGUMENTS", '"$ARGUMENTS"', "'$ARGUMENTS'", "\"\"$ARGUMENTS''"])
def test_an_argument_reaches_a_command_as_data(place):
    typed = "it's;echo${IFS}no&$(echo)`echo`\"*\\"
    command = Arguments(typed, []).into_command(f"printf %s {place}")
    assert subprocess.run(["bash", "-c", command], capture_output=True, text=True).stdout == typed


@pytest.mark.parametrize("command", ['echo "$(echo $0)"', "cat <<E\n$0\nE", "eval echo $0", "sh -c 'echo $0'"])
def test_where_quoting_cannot_hold_only_plain_arguments_pass(command):
    assert Arguments("src/a.py", []).into_command(command) == command.replace("$0", "src/a.py")
    with pytest.raises(PitonError, match="can only take"):
        Arguments("a;b", []).into_command(command)
