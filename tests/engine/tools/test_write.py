import asyncio
from codecs import BOM_UTF8, BOM_UTF16_BE

import pytest

from piton.engine.tools.base import ToolError
from piton.engine.tools.proposal import apply


async def test_a_new_file_and_its_folders_are_made_only_when_applied(desk):
    proposal = desk.propose("Write", file_path="x/y/a.txt", content="a\r\nb")
    assert not (desk.root / "x").exists()
    result = apply(proposal, desk.context)
    assert (desk.root / "x/y/a.txt").read_bytes() == b"a\r\nb"
    assert (result.output["type"], result.output["originalFile"], result.view.summary) == ("create", None, "2 lines")
    assert result.view.diff.created


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (b"old\r\n", b"a\r\nb\r\n"),
        (BOM_UTF8 + b"old\n", BOM_UTF8 + b"a\nb\n"),
        (BOM_UTF16_BE + "old\r\n".encode("utf-16-be"), BOM_UTF16_BE + "a\r\nb\r\n".encode("utf-16-be")),
        (b"one\r\ntwo\n", b"a\nb\n"),
    ],
)
async def test_replacing_keeps_the_bom_and_uniform_crlf(desk, before, after):
    path = desk.put("a.txt", before)
    await desk.call("Read", file_path="a.txt")
    assert (await desk.call("Write", file_path="a.txt", content="a\nb\n")).output["type"] == "update"
    assert path.read_bytes() == after


async def test_replacing_needs_a_whole_and_current_read(desk):
    path = desk.put("a.txt", "1\n2\n3\n")
    write = {"file_path": "a.txt", "content": "new\n"}
    assert "have not read it" in await desk.refusal("Write", **write)
    assert "have not read it" in await desk.refusal("Write", **write | {"file_path": "missing/../a.txt"})
    await desk.call("Read", file_path="a.txt", limit=1)
    await desk.call("Read", file_path="a.txt", offset=3)
    assert "parts that you have not read" in await desk.refusal("Write", **write)
    await desk.call("Read", file_path="a.txt")
    path.write_text("1\n2\n4\n")
    assert "has changed" in await desk.refusal("Write", **write)
    await desk.call("Read", file_path="a.txt", offset=2, limit=1)
    assert "parts that you have not read" in await desk.refusal("Write", **write)
    assert path.read_text() == "1\n2\n4\n"


async def test_ranges_in_any_order_add_up_to_a_whole_read(desk):
    path = desk.put("a.txt", "1\n2\n3\n")
    await asyncio.gather(*(desk.call("Read", file_path="a.txt", offset=line, limit=1) for line in (3, 1, 2)))
    await desk.call("Write", file_path="a.txt", content="new\n")
    assert path.read_text() == "new\n"


async def test_own_changes_and_empty_files_need_no_read(desk):
    path = desk.put("a.txt")
    (desk.root / "link").symlink_to(path)
    await desk.call("Write", file_path="a.txt", content="one\n")
    await desk.call("Edit", file_path="a.txt", old_string="one", new_string="two")
    await desk.call("Read", file_path="a.txt", offset=9)
    await desk.call("Write", file_path="link", content="three\n")
    assert path.read_text() == "three\n"


async def test_a_file_that_cannot_be_read_has_a_way_forward(desk):
    desk.put("a.bin", b"\0\1")
    assert "remove it with Bash" in await desk.refusal("Write", file_path="a.bin", content="a")


async def test_replacement_characters_are_not_written_over_the_real_bytes(desk):
    path = desk.put("a.txt", b"caf\xe9\n")
    await desk.call("Read", file_path="a.txt")
    assert "Use Edit" in await desk.refusal("Write", file_path="a.txt", content="caf\ufffd\n")
    assert path.read_bytes() == b"caf\xe9\n"
    assert "not UTF-8" in (await desk.call("Write", file_path="a.txt", content="café\n")).view.diff.note


async def test_a_folder_or_a_path_through_a_file_is_refused(desk):
    desk.put("d/a.txt")
    assert "is a folder" in await desk.refusal("Write", file_path="d", content="a")
    assert "is a file" in await desk.refusal("Write", file_path="d/a.txt/b", content="a")


@pytest.mark.parametrize(
    ("before", "meanwhile", "word"), [(None, "", "created"), ("a", "b", "changed"), ("a", None, "deleted")]
)
async def test_a_change_made_while_the_user_decides_is_not_overwritten(desk, before, meanwhile, word):
    path = desk.root / "a.txt"
    if before:
        await desk.call("Write", file_path="a.txt", content=before)
    proposal = desk.propose("Write", file_path="a.txt", content="proposed")
    path.unlink() if meanwhile is None else path.write_text(meanwhile)
    with pytest.raises(ToolError, match=word):
        apply(proposal, desk.context)
    assert (path.read_text() if path.exists() else None) == meanwhile
