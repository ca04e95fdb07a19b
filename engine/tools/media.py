"""Images and PDFs as content blocks that the API accepts. One that it refuses would spoil every later request."""

from __future__ import annotations

import base64
import re
import threading
import warnings
from contextlib import closing
from io import BytesIO
from typing import TYPE_CHECKING, NamedTuple

from ..data import Json, counted
from .base import ToolError

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_IMAGE_SIDE = 2000
MAX_IMAGE_BYTES = 3_700_000
"""Under 5 MB as base64, the lowest limit of any provider."""
MAX_IMAGE_PIXELS = 150_000_000
MAX_WHOLE_PDF_PAGES = 10
MAX_WHOLE_PDF_BYTES = 10 * 1024 * 1024
MAX_RENDERED_PAGES = 20
PAGE_SIDE = 1568

_IMAGE_SIGNATURE = re.compile(rb"\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP", re.DOTALL)
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")
_EXIF_ORIENTATION = 0x0112
_PDFIUM_LOCK = threading.Lock()  # PDFium is not thread-safe, even across documents


class Picture(NamedTuple):
    content: bytes
    media_type: str
    size: tuple[int, int]
    original_size: tuple[int, int]

    def block(self) -> Json:
        return media_block("image", self.media_type, self.content)


class Pdf(NamedTuple):
    page_count: int
    rendered: dict[int, Picture]
    """By page number. Empty if the file itself can be sent."""


def media_block(kind: str, media_type: str, content: bytes) -> Json:
    source = {"type": "base64", "media_type": media_type, "data": base64.b64encode(content).decode()}
    return {"type": kind, "source": source}


def is_image(content: bytes) -> bool:
    return _IMAGE_SIGNATURE.match(content) is not None


def fit_image(name: str, content: bytes) -> Picture:
    """The image as it is if the API takes that; otherwise upright, scaled down and encoded anew."""
    from PIL import Image, ImageOps

    Image.MAX_IMAGE_PIXELS = None  # our own limit follows, with a message for the model
    warnings.filterwarnings("ignore", module=r"PIL\.")  # damaged EXIF data must not print over the screen
    try:
        with Image.open(BytesIO(content), formats=_FORMATS) as image:
            size = image.size
            if image.width * image.height > MAX_IMAGE_PIXELS:
                raise ToolError(f"{name} has more than {MAX_IMAGE_PIXELS:,} pixels. Make a smaller copy to read.")
            image.draft(None, (MAX_IMAGE_SIDE, MAX_IMAGE_SIDE))
            image.load()
            orientation = image.getexif().get(_EXIF_ORIENTATION, 1)
            plain = image.format in _FORMATS and orientation == 1 and not getattr(image, "is_animated", False)
            if plain and max(size) <= MAX_IMAGE_SIDE and len(content) <= MAX_IMAGE_BYTES:
                return Picture(content, f"image/{image.format}".lower(), size, size)
            upright_size = (size[1], size[0]) if orientation in (5, 6, 7, 8) else size
            lossless = image.format in ("PNG", "GIF")
            return _encode(ImageOps.exif_transpose(image), lossless)._replace(original_size=upright_size)
    except (OSError, ValueError, SyntaxError, EOFError):
        raise ToolError(f"{name} is a damaged image and cannot be shown.") from None


def _encode(image: Image, lossless: bool) -> Picture:
    from PIL import Image

    if image.mode == "I;16":  # converting would turn all but the darkest values white
        image = image.point(lambda value: value / 256)
    image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    side = MAX_IMAGE_SIDE
    while True:
        image.thumbnail((side, side))
        encoded = BytesIO()
        if lossless:
            image.save(encoded, "PNG")
        else:
            opaque = Image.new("RGB", image.size, "white")
            opaque.paste(image, mask=image if image.mode == "RGBA" else None)
            opaque.save(encoded, "JPEG", quality=85)
        if encoded.tell() <= MAX_IMAGE_BYTES:
            return Picture(encoded.getvalue(), "image/png" if lossless else "image/jpeg", image.size, image.size)
        lossless, side = False, side if lossless else side * 3 // 4


def open_pdf(name: str, content: bytes, pages: str | None) -> Pdf:
    with _PDFIUM_LOCK:
        import pypdfium2

        try:
            with pypdfium2.PdfDocument(content) as document:
                count = len(document)
                if not pages:
                    if count > MAX_WHOLE_PDF_PAGES:
                        raise ToolError(
                            f'{name} has {count:,} pages. Choose up to {MAX_RENDERED_PAGES} with pages, such as "1-5".'
                        )
                    encrypted = pypdfium2.raw.FPDF_GetSecurityHandlerRevision(document) != -1
                    if len(content) <= MAX_WHOLE_PDF_BYTES and not encrypted:
                        return Pdf(count, {})
                rendered: dict[int, Picture] = {}
                for number in _page_numbers(pages or "1-", count):
                    page = document[number - 1]
                    # Closed here, since the collector would call PDFium outside the lock.
                    with closing(page.render(scale=PAGE_SIDE / max(page.get_size()))) as bitmap:
                        rendered[number] = _encode(bitmap.to_pil(), lossless=False)
                return Pdf(count, rendered)
        except pypdfium2.PdfiumError as error:
            raise ToolError(f"{name} is damaged or needs a password. {error}") from None


def _page_numbers(pages: str, count: int) -> range:
    match = re.fullmatch(r"([0-9]{1,9})(-([0-9]{1,9})?)?", pages.replace(" ", ""))
    if not match:
        raise ToolError(f'pages must be one page or one range, such as "3" or "1-5", not {pages!r}.')
    first = int(match[1])
    numbers = range(first, min(int(match[3] or count) if match[2] else first, count) + 1)
    if first < 1 or not numbers:
        raise ToolError(f"pages {pages!r} selects nothing. The PDF has {counted(count, 'page')}, counted from 1.")
    if len(numbers) > MAX_RENDERED_PAGES:
        raise ToolError(f"pages {pages!r} selects {len(numbers):,} pages. Read at most {MAX_RENDERED_PAGES} at a time.")
    return numbers
