import base64
import copy
import json
from io import BytesIO

import pytest
from PIL import Image

STREAM = {"name": "stdout", "output_type": "stream", "text": ["1\n"]}
NOTEBOOK = {
    "cells": [
        {"cell_type": "markdown", "id": "intro", "metadata": {}, "source": ["# Café"]},
        {
            "cell_type": "code",
            "execution_count": 1,
            "id": "sum",
            "metadata": {"z": 1, "a": 2},
            "outputs": [STREAM],
            "source": ["x = 1\n", "print(x)"],
        },
    ],
    "metadata": {"cells": [], "language_info": {"name": "julia"}},
    "nbformat": 4,
    "nbformat_minor": 5,
}
STYLES = {
    "jupyter": lambda book: json.dumps(book, indent=1, ensure_ascii=False) + "\n",
    "two spaces, escaped": lambda book: json.dumps(book, indent=2),
    "windows": lambda book: "\ufeff" + json.dumps(book, indent="\t", ensure_ascii=False).replace("\n", "\r\n"),
    "one line": lambda book: json.dumps(book, ensure_ascii=False),
    "minified": lambda book: json.dumps(book, separators=(",", ":")),
    "cells last": lambda book: json.dumps(dict(reversed(book.items())), indent=1),
}


@pytest.fixture
def book():
    return copy.deepcopy(NOTEBOOK)


async def opened(desk, text):
    path = desk.put("n.ipynb", text)
    return path, await desk.call("Read", file_path="n.ipynb")


def change(new_source="", **fields):
    return {"notebook_path": "n.ipynb", "new_source": new_source, **fields}


@pytest.mark.parametrize("style", STYLES.values(), ids=STYLES)
async def test_every_kind_of_change_keeps_the_way_the_notebook_was_saved(desk, book, style):
    path, read = await opened(desk, style(book))
    assert read.content == (
        '<cell id="intro" type="markdown">\n# Café\n</cell>\n'
        '<cell id="sum" type="code">\nx = 1\nprint(x)\n</cell>\n<output>\n1\n</output>'
    )
    result = await desk.call("NotebookEdit", **change("x = 'é'\nprint(x)", cell_id="sum"))
    book["cells"][1] |= {"source": ["x = 'é'\n", "print(x)"], "outputs": [], "execution_count": None}
    assert path.read_bytes() == style(book).encode()
    assert result.view.diff.hunks[0].lines == ("-x = 1", "+x = 'é'", " print(x)")
    assert "outputs are removed" in result.view.diff.note
    assert (result.output["old_source"], result.output["language"]) == ("x = 1\nprint(x)", "julia")

    for after, index in ((None, 0), ("sum", 3)):
        result = await desk.call("NotebookEdit", **change("a", edit_mode="insert", cell_type="markdown", cell_id=after))
        cell = {"cell_type": "markdown", "id": result.output["cell_id"], "metadata": {}, "source": ["a"]}
        book["cells"].insert(index, cell)
        assert path.read_bytes() == style(book).encode()
    for index in (1, 0, 1, 0):
        await desk.call("NotebookEdit", **change(edit_mode="delete", cell_id=book["cells"].pop(index)["id"]))
        assert path.read_bytes() == style(book).encode()
    result = await desk.call("NotebookEdit", **change("a", edit_mode="insert", cell_type="markdown"))
    book["cells"] = [cell | {"id": result.output["cell_id"]}]
    assert path.read_bytes() == style(book).encode()


async def test_other_cells_keep_their_spelling_of_numbers_and_escapes(desk, book):
    text = json.dumps(book, indent=1).replace('"z": 1', r'"z": [1.10, "\u003c\/\ud83d"]')
    path, _ = await opened(desk, text)
    await desk.call("NotebookEdit", **change("new", cell_id="intro"))
    assert path.read_text() == text.replace(r"# Caf\u00e9", "new")


async def test_a_notebook_without_ids_is_addressed_by_position_and_gains_none(desk, book):
    book["nbformat_minor"] = 4
    for cell in book["cells"]:
        del cell["id"]
    path, read = await opened(desk, json.dumps(book))
    assert '<cell id="cell-1" type="code">' in read.content
    result = await desk.call("NotebookEdit", **change("y", edit_mode="insert", cell_type="code", cell_id="cell-0"))
    assert "went up by one" in result.content
    await desk.call("NotebookEdit", **change("words", cell_id="cell-2", cell_type="markdown"))
    assert json.loads(path.read_text())["cells"][1:] == [
        {"cell_type": "code", "execution_count": None, "metadata": {}, "outputs": [], "source": ["y"]},
        {"cell_type": "markdown", "metadata": {"z": 1, "a": 2}, "source": ["words"]},
    ]


async def test_bad_calls_say_what_to_send(desk, book):
    path = desk.put("n.ipynb", json.dumps(book))
    assert "first" in await desk.refusal("NotebookEdit", **change(cell_id="sum"))
    await desk.call("Read", file_path="n.ipynb")
    for fields, expected in (
        (change(cell_id="cell-2"), "The ids are: intro, sum."),
        (change(), "cell_id is needed"),
        (change(edit_mode="insert"), "cell_type is needed"),
        (change("# Café", cell_id="intro"), "nothing to change"),
        (change(notebook_path="a.py"), "Use Edit"),
    ):
        assert expected in await desk.refusal("NotebookEdit", **fields)
    book["cells"][0]["id"] = "sum"
    path.write_text(json.dumps(book))
    assert "has changed" in await desk.refusal("NotebookEdit", **change(cell_id="sum"))
    await desk.call("Read", file_path="n.ipynb")
    assert "cell-0, cell-1" in await desk.refusal("NotebookEdit", **change(cell_id="sum"))


@pytest.mark.parametrize("text", ['{"cells": [\n<<<<<<< HEAD\n', "[]", '{"cells": [1]}', '{"worksheets": []}'])
async def test_a_broken_notebook_is_shown_as_text_and_can_be_replaced(desk, text):
    path, read = await opened(desk, text)
    assert read.content.startswith("1\t")
    assert "not a valid notebook" in read.content
    assert "not a valid notebook" in await desk.refusal("NotebookEdit", **change(cell_id="a"))
    await desk.call("Write", file_path="n.ipynb", content="{}")
    assert path.read_text() == "{}"


async def test_read_shows_plots_and_errors_and_shortens_long_output(desk, book):
    plot = BytesIO()
    Image.new("RGB", (8, 8)).save(plot, "PNG")
    book["cells"][1]["outputs"] = [
        STREAM | {"text": "start \ud83d" + "x" * 50_000},
        None,
        STREAM | {"text": "10%\r" * 2000 + "100%\n"},
        STREAM | {"output_type": "Stream"},
        {"output_type": "display_data", "data": {"image/png": base64.b64encode(plot.getvalue()).decode() + "\n"}},
        {"output_type": "display_data", "data": {"image/png": "broken"}},
        {"output_type": "execute_result", "data": {"text/plain": ["42"], "text/html": "<b>42</b>"}},
        {"output_type": "error", "ename": "KeyError", "evalue": "'a'", "traceback": ["\x1b[0;31mline 2\x1b[0m"]},
    ]
    _, read = await opened(desk, json.dumps(book))
    assert [block["type"] for block in read.content] == ["text", "text", "image"]
    text = read.content[1]["text"]
    assert len(text) < 7000
    assert "start \ufffd" in text
    assert "\n100%\n[output of unknown type 'Stream', not shown" in text
    assert text.endswith("[image, shown below]\n[image, not shown]\n42\nKeyError: 'a'\nline 2\n</output>")


async def test_a_long_notebook_is_read_in_pages_of_cells(desk, book):
    book["cells"] = [{"cell_type": "code", "source": "x" * size} for size in (50_000, 50_000, 90_000)]
    path, read = await opened(desk, json.dumps(book))
    assert "cells 1-1 of 3. Go on with offset=2" in read.content
    assert "too long" in await desk.refusal("Read", file_path="n.ipynb", offset=3)
    assert not desk.context.seen[path].whole
    await desk.call("Read", file_path="n.ipynb", offset=2, allow_large=True)
    assert desk.context.seen[path].whole


async def test_a_cell_of_an_unknown_type_is_changed_only_with_a_new_type(desk, book):
    book["cells"][1]["cell_type"] = "Code"
    path, _ = await opened(desk, json.dumps(book))
    assert "'Code'" in await desk.refusal("NotebookEdit", **change("y", cell_id="sum"))
    await desk.call("NotebookEdit", **change("y", cell_id="sum", cell_type="code"))
    assert json.loads(path.read_text())["cells"][1]["cell_type"] == "code"
