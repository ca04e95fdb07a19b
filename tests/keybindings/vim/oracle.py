"""Runs the same keys in real Vim and in the machine."""

import json
import os
import subprocess

from piton.keybindings.vim import State, feed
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
    def start(text, cursor):
        return text.count("\n", 0, cursor) + 1, len(text[:cursor].rpartition("\n")[2].encode()) + 1

    def end(lines, line, column):
        head = [*lines[: line - 1], lines[line - 1].encode()[: column - 1].decode(errors="ignore")]
        return "\n".join(lines), len("\n".join(head))

    rows = [[text.split("\n"), *start(text, cursor), keys] for text, cursor, keys in cases]
    (folder / "cases.json").write_text(json.dumps(rows, ensure_ascii=False), encoding="utf-8")
    (folder / "run.vim").write_text(SCRIPT)
    subprocess.run(
        ["vim", "-u", "NONE", "-i", "NONE", "-N", "-n", "--not-a-term", "-S", "run.vim"],
        cwd=folder,
        env={"HOME": str(folder), "PATH": os.environ["PATH"], "LANG": "C.UTF-8", "TERM": "dumb"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        timeout=20,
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


def in_piton(text, cursor, keys):
    """Like the script, this first gives `;`, `n` and `.` something harmless to repeat: Vim cannot forget them."""
    state = press(State(Editor(text, cursor, insertion=None)), f"f§/§\ri\x1b{keys}\x1b\x1b")
    return state.text, state.cursor
