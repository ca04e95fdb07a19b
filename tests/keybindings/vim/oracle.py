"""Runs the same keys in real Vim and in the machine."""

import json
import os
import subprocess
from itertools import accumulate

from piton.keybindings.vim import State, blocks, feed, visual
from piton.keybindings.vim.editor import Editor
from piton.keybindings.vim.keys import NAMES

# Keys are fed as typed, so that an error ends a macro but not the sequence, and each command is its own undo step.
SCRIPT = r"""
set encoding=utf-8 backspace=indent,eol,start nomore nowrap noshowmode belloff=all report=9999 shortmess+=s
" Inside a function, an error does not end the loop.
function Run()
  for case in json_decode(join(readfile('cases.json')))
    call Case(case[0], case[1], case[2], case[3])
  endfor
endfunction
function Case(lines, line, column, keys)
  enew!
  setlocal bufhidden=wipe undolevels=-1
  call setline(1, a:lines)
  setlocal undolevels=1000
  for name in split('abq0123456789-"', '\zs')
    call setreg(name, [])
  endfor
  call cursor(a:line, a:column)
  call feedkeys("f§/§\<CR>i\<Esc>", 'ntx')
  call feedkeys(substitute(a:keys, "\x7f", "\<Del>", 'g') . "\<Esc>\<Esc>", 'ntx')
  call add(g:results, [getline(1, '$'), line('.'), col('.')])
endfunction
call test_override("ui_delay", 1)
let results = []
call Run()
call writefile([json_encode(results)], 'results.json')
qall!
"""


def in_vim(cases, folder):
    def place(text, cursor):
        return text.count("\n", 0, cursor) + 1, len(text[:cursor].rpartition("\n")[2].encode()) + 1

    def end(lines, line, column):
        head = [*lines[: line - 1], lines[line - 1].encode()[: column - 1].decode(errors="ignore")]
        return "\n".join(lines), len("\n".join(head))

    rows = [[text.split("\n"), *place(text, cursor), keys] for text, cursor, keys in cases]
    (folder / "cases.json").write_text(json.dumps(rows, ensure_ascii=False), encoding="utf-8")
    (folder / "run.vim").write_text(SCRIPT)
    subprocess.run(
        ["vim", "-u", "NONE", "-i", "NONE", "-N", "-n", "--not-a-term", "-S", "run.vim"],
        cwd=folder,
        env={"HOME": str(folder), "PATH": os.environ["PATH"], "LANG": "C.UTF-8", "TERM": "dumb"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        timeout=60,
        check=True,
    )
    results = json.loads((folder / "results.json").read_text(encoding="utf-8"))
    assert len(results) == len(cases)
    return [end(*result) for result in results]


def press(state, keys):
    """Keys are written as Vim's control characters."""
    for key in keys:
        state, _ = feed(state, key if key in " \n" else NAMES.get(key, key))
    return state


def start(text, cursor):
    """Like the script, this gives `;`, `n` and `.` something harmless to repeat: Vim cannot forget them."""
    return press(State(Editor(text, cursor, insertion=None)), "f§/§\ri\x1b")


def in_piton(text, cursor, keys):
    state = press(start(text, cursor), f"{keys}\x1b\x1b")
    return state.text, state.cursor


def cuts_a_character(state):
    if state.mode != "visual block":
        return False
    area = visual.selected(state._editor)
    return any("".join(blocks.split(line, area)) != line for line in blocks.lines(state.text, area))


def meets_a_vim_bug(text, cursor, keys, vims_text):
    """The faults of Vim 9.0 that docs/vim.md lists as differences."""
    steps = list(zip(accumulate(keys, press, initial=start(text, cursor)), keys, strict=False))
    return (
        "\ufffd" in vims_text
        or any(key == "{" and "\n" not in state.text for state, key in steps)
        or any(key in "IAcsCpP<" and cuts_a_character(state) for state, key in steps)
    )
