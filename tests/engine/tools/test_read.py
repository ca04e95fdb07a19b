import asyncio
import base64
import json
import os
import random
import re
import subprocess
import sys
from codecs import BOM_UTF8
from io import BytesIO
from pathlib import Path

import pytest
from PIL import Image

from piton.engine.tools import media
from piton.engine.tools.disk import MAX_TEXT_BYTES


def picture(block):
    image = Image.open(BytesIO(base64.b64decode(block["source"]["data"])))
    assert block["source"]["media_type"] == Image.MIME[image.format]
    return image


def put_pdf(desk, pages):
    first, *rest = (Image.new("L", (60, 80), 10 * number) for number in range(1, pages + 1))
    first.save(desk.root / "a.pdf", save_all=True, append_images=rest)
    return desk.root / "a.pdf"


@pytest.mark.parametrize(
    "content",
    [b"a\n\x0cb\n", b"a\n\x0cb", b"a\r\n\x0cb\r\n", BOM_UTF8 + b"a\n\x0cb\n", "a\r\n\x0cb\r\n".encode("utf-16")],
)
async def test_lines_are_numbered_however_the_file_was_saved(desk, content):
    path = desk.put("a.txt", content)
    result = await desk.call("Read", file_path=str(path))
    assert (result.content, result.view.summary, result.view.body) == ("1\ta\n2\t\x0cb", "2 lines", "")
    file = {"filePath": str(path), "content": "a\n\x0cb", "numLines": 2, "startLine": 1, "totalLines": 2}
    assert result.output == {"type": "text", "file": file}


async def test_a_range_an_empty_file_and_an_offset_past_the_end_are_explained(desk):
    desk.put("a.txt", "a\nb\nc\n")
    desk.put("empty")
    result = await desk.call("Read", file_path="a.txt", offset=2, limit=1)
    assert (result.content, result.view.summary) == ("2\tb\n\n[Showing lines 2-2 of 3.]", "1 of 3 lines")
    assert "has 3 lines" in (await desk.call("Read", file_path="a.txt", offset=10**30)).content
    assert "empty" in (await desk.call("Read", file_path="empty")).content


async def test_following_the_pages_of_a_long_file_reads_all_of_it(desk):
    lines = [f"line {number} 日本語" for number in range(9000)]
    path = desk.put("a.txt", "\n".join(lines))
    got, offset = [], 1
    while offset:
        result = await desk.call("Read", file_path="a.txt", offset=offset)
        assert len(result.content.encode()) < 76_000
        got += result.output["file"]["content"].split("\n")
        more = re.search(r"PARTIAL view.*offset=(\d+)", result.content)
        assert desk.context.seen[path].whole == (not more) == ("truncatedByTokenCap" not in result.output["file"])
        offset = more and int(more[1])
    assert got == lines
    assert (await desk.call("Read", file_path="a.txt", allow_large=True)).view.summary == "9,000 lines"


async def test_a_line_longer_than_the_configured_page_is_cut_and_is_not_a_whole_read(desk):
    desk.set(env={"CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS": "101"})
    path = desk.put("a.js", "é" * 1000)
    result = await desk.call("Read", file_path="a.js")
    assert result.output["file"]["content"] == "é" * 151
    assert "cut short" in result.content
    assert not desk.context.seen[path].whole


async def test_undecodable_bytes_are_shown_as_replacement_characters(desk):
    desk.put("a.txt", b"caf\xe9\n")
    assert (await desk.call("Read", file_path="a.txt")).content.startswith("1\tcaf\ufffd\n\n[Bytes")


async def test_what_is_not_a_readable_file_is_refused_with_the_reason(desk):
    desk.put("folder/config.yaml")
    desk.put("a.zip", b"PK\3\4\0\0")
    os.mkfifo(desk.root / "pipe")
    os.truncate(desk.put("huge.log"), MAX_TEXT_BYTES + 1)
    (desk.root / "loop").symlink_to("loop")
    (desk.root / "dangling").symlink_to("nowhere")
    for name, expected in {
        "folder": "is a folder",
        "a.zip": "binary",
        "pipe": "pipe",
        "huge.log": "limit of 32 MB",
        "loop": "cannot be opened",
        "dangling": "Glob finds",
        "folder/Config.yml": f"Did you mean {desk.root}/folder/config.yaml?",
        "a\0b": "NUL",
    }.items():
        assert expected in await desk.refusal("Read", file_path=name)
    assert not desk.context.seen


async def test_a_hidden_file_is_never_suggested(desk):
    desk.put("secrets.env")
    desk.set(readability=lambda path: "hidden")
    assert "secrets" not in await desk.refusal("Read", file_path="secret.env")


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "GIF", "WEBP"])
async def test_a_small_image_is_sent_as_it_is_under_its_real_type(desk, kind):
    Image.new("RGB", (30, 20), "red").save(desk.root / "a.png", kind)
    result = await desk.call("Read", file_path="a.png")
    assert picture(result.content[0]).format == kind
    assert base64.b64decode(result.output["file"]["base64"]) == (desk.root / "a.png").read_bytes()


async def test_a_heavy_image_is_shrunk_below_the_api_limits(desk):
    Image.frombytes("RGBA", (2400, 1200), random.Random(1).randbytes(2400 * 1200 * 4)).save(
        desk.root / "a.png", compress_level=0
    )
    result = await desk.call("Read", file_path="a.png")
    assert result.output["file"]["originalSize"] > 6_000_000
    assert len(result.content[0]["source"]["data"]) < 5_000_000
    assert picture(result.content[0]).size == (2000, 1000)
    assert list(result.output["file"]["dimensions"].values()) == [2400, 1200, 2000, 1000]


async def test_a_photo_is_turned_upright_and_deep_grey_keeps_its_shade(desk):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("RGB", (40, 20)).save(desk.root / "a.jpg", exif=exif)
    assert picture((await desk.call("Read", file_path="a.jpg")).content[0]).size == (20, 40)
    Image.new("I;16", (4000, 2), 0x8000).save(desk.root / "a.png")
    assert picture((await desk.call("Read", file_path="a.png")).content[0]).getpixel((0, 0)) == (128, 128, 128)


async def test_a_damaged_or_vast_image_never_reaches_the_model(desk, monkeypatch):
    Image.effect_noise((200, 200), 50).save(desk.root / "a.png")
    desk.put("cut.png", (desk.root / "a.png").read_bytes()[:5000])
    assert "damaged" in await desk.refusal("Read", file_path="cut.png")
    monkeypatch.setattr(media, "MAX_IMAGE_PIXELS", 1000)
    assert "pixels" in await desk.refusal("Read", file_path="a.png")


async def test_a_short_pdf_is_sent_whole_unless_it_is_heavy(desk, monkeypatch):
    path = put_pdf(desk, 10)
    result = await desk.call("Read", file_path="a.pdf", pages="")
    assert [block["type"] for block in result.content] == ["document"]
    assert base64.b64decode(result.content[0]["source"]["data"]) == path.read_bytes()
    assert (result.output["type"], result.view.summary) == ("pdf", "10 pages")
    monkeypatch.setattr(media, "MAX_WHOLE_PDF_BYTES", 100)
    assert (await desk.call("Read", file_path="a.pdf")).output["file"]["count"] == 10


async def test_chosen_pdf_pages_are_rendered_also_in_parallel(desk):
    put_pdf(desk, 22)
    results = await asyncio.gather(*(desk.call("Read", file_path="a.pdf", pages=p) for p in ("3", "21 - 99")))
    shades = [[picture(block).getpixel((500, 500))[0] for block in result.content[1::2]] for result in results]
    assert shades == [pytest.approx([30], abs=2), pytest.approx([210, 220], abs=2)]
    assert sorted(os.listdir(Path(results[1].output["file"]["outputDir"]))) == ["page-21.jpg", "page-22.jpg"]


async def test_bad_pdf_requests_say_what_to_send(desk):
    put_pdf(desk, 22)
    desk.put("bad.pdf", "%PDF-1.4 and nothing else")
    for pages, expected in {
        None: "22 pages",
        "1-21": "at most 20",
        "23": "nothing",
        "0": "nothing",
        "x": "1-5",
    }.items():
        assert expected in await desk.refusal("Read", file_path="a.pdf", pages=pages)
    assert "damaged" in await desk.refusal("Read", file_path="bad.pdf")


def test_the_six_tools_take_little_room_in_a_request(desk):
    tools = [[tool.description, tool.input_model.model_json_schema()] for tool in desk.tools.values()]
    assert len(json.dumps(tools, separators=(",", ":"))) < 7500


def test_heavy_libraries_wait_for_their_first_use(desk):
    modules = ", ".join(type(tool).__module__ for tool in desk.tools.values())
    code = f"import sys, {modules}; print(*{{'PIL', 'pypdfium2', 'rapidfuzz'}} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "\n"
