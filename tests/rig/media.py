"""The size and token cost of images and PDFs."""

import base64
import io
import math
import re
from dataclasses import dataclass

from PIL import Image

IMAGE_TOKENS_CAP = 4784
PAGE_TOKENS = 2000


@dataclass
class Media:
    declared_type: str
    actual_type: str | None
    encoded_size: int
    tokens: int = 0
    longest_side: int = 0
    pages: int = 0


def measure(block: dict) -> Media | None:
    if block.get("type") not in ("image", "document") or block["source"]["type"] != "base64":
        return None
    declared, encoded = block["source"]["media_type"], block["source"]["data"]
    data = base64.b64decode(encoded, validate=True)
    if block["type"] == "document":
        # Not pdfium, which the product may be using on another thread. Pages in object streams go uncounted.
        pages = max(1, len(re.findall(rb"/Type\s*/Page\b", data)))
        actual = "application/pdf" if b"%PDF-" in data[:1024] else None
        return Media(declared, actual, len(encoded), pages * PAGE_TOKENS, pages=pages)
    try:
        image = Image.open(io.BytesIO(data), formats=("JPEG", "PNG", "GIF", "WEBP"))
    except OSError:
        return Media(declared, None, len(encoded))
    tokens = min(math.ceil(image.width / 28) * math.ceil(image.height / 28), IMAGE_TOKENS_CAP)
    return Media(declared, image.get_format_mimetype(), len(encoded), tokens, max(image.size))
