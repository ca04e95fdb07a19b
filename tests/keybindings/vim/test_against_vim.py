import shutil
from collections import Counter

import pytest

from tests.keybindings.vim.oracle import in_piton, in_vim, meets_a_vim_bug
from tests.keybindings.vim.sequences import NAMED, Generator

pytestmark = pytest.mark.skipif(not shutil.which("vim"), reason="needs vim")


def test_generated_sequences_end_with_vims_text_and_cursor(tmp_path):
    generator, cases, tallies = Generator(seed=1), [], []
    for _ in range(3000):
        text, cursor, commands = generator.case()
        cases.append((text, cursor, "".join(commands)))
        tallies.append(generator.tally)

    agreed, different = [], []
    for case, tally, expected in zip(cases, tallies, in_vim(cases, tmp_path), strict=True):
        if (ours := in_piton(*case)) == expected:
            agreed.append(tally)
        elif not meets_a_vim_bug(*case, expected[0]):
            different.append((case, expected, ours))

    assert different == []
    assert len(agreed) >= 2950
    used = sum(agreed, Counter())
    assert {name: used[name] for name in NAMED if used[name] < 20} == {}
