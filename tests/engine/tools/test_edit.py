import os
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from piton.engine.tools.disk import MAX_TEXT_BYTES
from tests.effort import EFFORT


def edit(old, new, **fields):
    return {"file_path": "a.txt", "old_string": old, "new_string": new, **fields}


def utf16(text, bom):
    return bom + text.encode("utf-16-le" if bom == BOM_UTF16_LE else "utf-16-be", "surrogatepass")


SHIFT_JIS = "# 表示とソース\n".encode("shift_jis")
CASES = {
    "latin-1 elsewhere": (b"x = 1\n# caf\xe9\n", "1", "2", b"x = 2\n# caf\xe9\n"),
    "shift-jis elsewhere": (SHIFT_JIS + b"x = 1\n", "1", "2", SHIFT_JIS + b"x = 2\n"),
    "bom and accents": (BOM_UTF8 + "a é\n".encode(), "a", "b", BOM_UTF8 + "b é\n".encode()),
    "crlf": (b"foo\r\nbar\r\n", "foo\n", "FOO\n", b"FOO\r\nbar\r\n"),
    "crlf in the input": (b"foo\r\nbar\r\n", "foo\r\nbar", "a\r\nb\nc", b"a\r\nb\r\nc\r\n"),
    "tabs and crlf": (b"if a:\r\n\tb\r\n\tc\r\n", "\tb\n\tc", "\tb\n\tx\n\tc", b"if a:\r\n\tb\r\n\tx\r\n\tc\r\n"),
    "match starts at a crlf": (b"a\r\nb\r\n", "\nb", "", b"a\r\n"),
    "curly quotes": (b"'%s'\n", "'%s'", "‘%s’", "‘%s’\n".encode()),
    "mixed, untouched lines": (b"a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "a\nX\nb\nc\nD", b"a\r\nX\r\nb\nc\r\nD\n"),
    "mixed, line removed": (b"a\nb\r\nc\nd\r\n", "a\nb\nc\n", "b\nc\n", b"b\r\nc\nd\r\n"),
    "mixed, local ending": (b"a\r\nb\nc\r\n", "b", "b\nb2", b"a\r\nb\nb2\nc\r\n"),
    "no final newline": (b"a\r\nb", "b", "b\nc", b"a\r\nb\r\nc"),
    "lone cr and form feed": (b"a\rb\x0c\r\r\nc\n", "c", "d", b"a\rb\x0c\r\r\nd\n"),
    "regex characters": (b"a.*b\n", ".*", r"\1$&", b"a\\1$&b\n"),
    "utf-16-le": (utf16("a\r\né\r\n", BOM_UTF16_LE), "a\n", "😀\n", utf16("😀\r\né\r\n", BOM_UTF16_LE)),
    "utf-16-be, half a pair": (utf16("a \ud83d\n", BOM_UTF16_BE), "a", "b", utf16("b \ud83d\n", BOM_UTF16_BE)),
}


@pytest.mark.parametrize(("before", "old", "new", "after"), CASES.values(), ids=CASES)
async def test_only_the_bytes_asked_for_change(desk, before, old, new, after):
    path = desk.put("a.txt", before)
    await desk.call("Edit", **edit(old, new))
    assert path.read_bytes() == after


NOISE = st.lists(
    st.sampled_from([b"\n", b"\r\n", b"\r", b"\t", b"a", b" ", b"\xe9", b"\x83\x5c", b"\xe2\x80", "é😀".encode()])
).map(b"".join)
WORDS = st.lists(st.sampled_from(["", "a", "\tb", "é"]), max_size=4)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=100 * EFFORT)
@given(st.sampled_from([b"", BOM_UTF8]), NOISE, NOISE, WORDS, WORDS, st.data())
def test_bytes_around_a_match_always_survive(desk, bom, head, tail, old_words, new_words, data):
    old, new = "\n".join(["<", *old_words, ">"]), "\n".join(["[", *new_words, "]"])
    stored = b"".join(data.draw(st.sampled_from([b"\n", b"\r\n"])) if c == "\n" else c.encode() for c in old)
    desk.put("a.txt", bom + head + stored + tail)
    content = desk.propose("Edit", **edit(old, new)).content
    start, end = content.index(b"["), content.index(b"]") + 1
    assert (content[:start], content[end:]) == (bom + head, tail)
    assert content[start:end].replace(b"\r\n", b"\n") == new.encode()


async def test_links_and_mode_survive(desk):
    target = desk.put("real.sh", "one\n")
    target.chmod(0o751)
    os.link(target, desk.root / "twin.sh")
    (desk.root / "a.txt").symlink_to("real.sh")
    await desk.call("Edit", **edit("one", "two"))
    assert (desk.root / "a.txt").is_symlink()
    assert (desk.root / "twin.sh").read_text() == target.read_text() == "two\n"
    assert target.stat().st_mode & 0o777 == 0o751


async def test_result_has_the_structured_patch(desk):
    path = desk.put("a.txt", "a\nb\n")
    result = await desk.call("Edit", **edit("b", "c"))
    assert result.output == {
        "filePath": str(path),
        "oldString": "b",
        "newString": "c",
        "originalFile": "a\nb\n",
        "structuredPatch": [{"oldStart": 1, "oldLines": 2, "newStart": 1, "newLines": 2, "lines": [" a", "-b", "+c"]}],
        "userModified": False,
        "replaceAll": False,
    }
    assert (result.content, result.view.summary) == (f"Edited {path} at line 2.", "+1 -1")


async def test_large_original_is_not_repeated(desk):
    desk.put("a.txt", "é\n" * 100_000 + "end\n")
    assert (await desk.call("Edit", **edit("end", "END"))).output["originalFile"] is None


async def test_replace_all_gives_each_place_its_local_ending(desk):
    path = desk.put("a.txt", b"x\r\ny\nx\n")
    result = await desk.call("Edit", **edit("x", "1\n2", replace_all=True))
    assert path.read_bytes() == b"1\r\n2\r\ny\n1\n2\n"
    assert "2 places" in result.content


@pytest.mark.parametrize(
    ("content", "old", "new", "expected"),
    [
        ("a\nb\na\n", "a", "c", "2 places"),
        ("}\n}\n}\n", "}\n}", "}", "(lines 1, 2)"),
        ("a\n", "a", "a", "are the same"),
        ("a\r\n", "a\r\n", "a\n", "only in line endings"),
        ("a\n", "", "b", "has content"),
        (b"a\0b", "a", "c", "binary"),
        (b"caf\xe9 = 1\n", "caf\ufffd = 1", "x", "U+FFFD"),
        (b"caf\xe9 = 1\n", "cafe = 1", "x", "1\tcaf\ufffd = 1"),
        ("one\ntwo\n", "1\tone\n2\ttwo", "x", "line numbers"),
        ("top\ndef f():\n\treturn 1\n", "def f():\n    return 1", "x", r"Line 3 is '\treturn 1', but"),
        ("a = 1 \nb = 2\n", "a = 1\nb = 2", "x", "Line 1 is 'a = 1 '"),
        ("last line", "last line\n", "x", "ends with a line break"),
        ("alpha\n", "zzz qqq", "x", "Nothing in the file is like it"),
        ("", "a", "x", "Nothing in the file is like it"),
        ("a\n", "\n\n", "x", "Nothing in the file is like it"),
        ("a\n", "a", "\ud83d", "surrogate"),
    ],
)
async def test_a_refused_edit_says_why_and_changes_nothing(desk, content, old, new, expected):
    path = desk.put("a.txt", content)
    before = path.read_bytes()
    assert expected in await desk.refusal("Edit", **edit(old, new))
    assert path.read_bytes() == before


async def test_an_edit_that_would_pass_the_size_limit_is_refused(desk):
    desk.put("a.txt", "a" * 1000)
    assert "limit" in await desk.refusal("Edit", **edit("a", "b" * (MAX_TEXT_BYTES // 900), replace_all=True))


async def test_empty_old_string_creates_or_fills_a_file(desk):
    result = await desk.call("Edit", file_path="new/b.txt", old_string="", new_string="b\n")
    assert result.view.diff.created
    assert (desk.root / "new/b.txt").read_text() == "b\n"
    path = desk.put("a.txt", BOM_UTF8)
    await desk.call("Edit", **edit("", "a\n"))
    assert path.read_bytes() == BOM_UTF8 + b"a\n"


async def test_missing_file_and_notebook_point_elsewhere(desk):
    near = desk.put("A.txt.in")
    assert f"Did you mean {near}?" in await desk.refusal("Edit", **edit("a", "b") | {"file_path": "a.txt.i"})
    assert "NotebookEdit" in await desk.refusal("Edit", **edit("a", "b") | {"file_path": "n.IPYNB"})


async def test_a_file_that_is_not_open_reveals_nothing_until_it_is_read(desk):
    path = desk.put("a.txt", "token = abc\n")
    desk.set(readability=lambda path: "outside")
    answers = {await desk.refusal("Edit", **edit(old, "x")) for old in ("token = abc", "token = abd", "")}
    assert answers == {f"Read {path} first, then edit it."}
    await desk.call("Read", file_path="a.txt")
    await desk.call("Edit", **edit("abc", "x"))
    path.write_text("token = new\n")
    assert "has changed" in await desk.refusal("Edit", **edit("token = now", "x"))


async def test_a_changed_file_takes_a_unique_edit_but_no_blind_one(desk):
    path = desk.put("a.txt", "a\n")
    await desk.call("Read", file_path="a.txt")
    path.write_text("a\nby hand\n")
    assert "has changed" in await desk.refusal("Edit", **edit("a", "b", replace_all=True))
    assert "other changes" in (await desk.call("Edit", **edit("a\n", "b\n"))).content
    assert "not read" in await desk.refusal("Write", file_path="a.txt", content="c\n")
    assert path.read_text() == "b\nby hand\n"


async def test_utf8_text_added_to_another_encoding_is_pointed_out(desk):
    desk.put("a.txt", b"caf\xe9\nx\n")
    assert "UTF-8" in (await desk.call("Edit", **edit("x", "é"))).view.diff.note
