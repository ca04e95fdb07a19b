import re
import shutil
from collections import Counter
from itertools import product

import pytest

from tests.effort import EFFORT
from tests.keybindings.vim.examples import EXAMPLES, marked
from tests.keybindings.vim.oracle import in_piton, in_vim, meets_a_vim_bug, start
from tests.keybindings.vim.sequences import NAMED, Generator

pytestmark = pytest.mark.skipif(not shutil.which("vim"), reason="needs vim")

# Written out, so that dropping a command from the generator fails the test.
PROMISED = {
    "motion": "w W b B e E ge gE 0 ^ $ g_ | gg G { } ( ) % f F t T ; , / ? n N * # ` '",
    "operator": "d c y > < g~ gu gU",
    "object": "iw aw iW aW is as ip ap i\" a\" i' a' i` a` i( a( i[ a[ i{ a{ i< a< it at",
    "command": "x X s S r R ~ J gJ p P D C Y gi . u m \x12 \x01 \x18",
    "visual": "v V \x16 o gv I A",
    "register": "a A 0 1 2",
    "insert": "\x17 \x15 \x0f \x12",
}
SITUATIONS = {
    "a wide character": lambda text, _: "日" in text,
    "a combining mark": lambda text, _: "\u0301" in text,
    "an emoji": lambda text, _: "🙂" in text,
    "an empty line": lambda text, _: "" in text.split("\n"),
    "the cursor on an empty line": lambda text, cursor: f"\n{text}\n"[cursor : cursor + 2] == "\n\n",
    "the cursor at a line's end": lambda text, cursor: re.match(r".?$", text[cursor:], re.MULTILINE) is not None,
}


def test_generated_sequences_end_with_vims_text_and_cursor(tmp_path):
    generator, cases, tallies = Generator(seed=1), [], []
    for _ in range(750 * EFFORT):
        text, cursor, commands = generator.case()
        cases.append((text, cursor, "".join(commands)))
        tallies.append(generator.tally)

    agreed, different = [], []
    for case, tally, expected in zip(cases, tallies, in_vim(cases, tmp_path), strict=True):
        if (ours := in_piton(*case)) == expected:
            started = start(*case[:2])
            agreed.append(tally + Counter(name for name, holds in SITUATIONS.items() if holds(case[0], started.cursor)))
        elif not meets_a_vim_bug(*case, expected[0]):
            different.append((case, expected, ours))

    assert different == []
    assert len(agreed) >= 0.98 * len(cases)
    used = sum(agreed, Counter())
    promised = [f"{group} {name}" for group, names in PROMISED.items() for name in names.split(" ")]
    assert {name: used[name] for name in (*promised, *NAMED, *SITUATIONS) if used[name] < 3 * EFFORT} == {}


def test_the_clipboard_registers_act_as_a_named_one_does_in_vim(tmp_path):
    """Debian's Vim is built without a clipboard."""
    fills, uses = ("yw", "yy", "dd", "2x", "y$", "dj", "Y"), ('"{0}p', '2"{0}P', "p", "A\x12{0}")
    text, keys = "één two\n\n日本 four", [f'"{{0}}{fill}j{use}' for fill, use in product(fills, uses)]
    expected = in_vim([(text, 2, each.format("a")) for each in keys], tmp_path)
    for name in "+*":
        assert [in_piton(text, 2, each.format(name)) for each in keys] == expected


def test_the_examples_end_as_they_do_in_vim(tmp_path):
    cases = [(before.replace("‸", ""), before.index("‸"), keys) for before, keys, _ in EXAMPLES]
    assert [marked(*end) for end in in_vim(cases, tmp_path)] == [after for *_, after in EXAMPLES]
