"""What a folder's skills, commands and agents would run or grant. Their files are only read."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from .frontmatter import Document

PATTERNS = ("skills/*/SKILL.md", "commands/**/*.md", "agents/**/*.md")
KEYS = ("hooks", "allowed-tools", "mcpServers", "permissionMode")
INJECTED = re.compile(r"(?<!\S)!`([^`\n]+)`|^```!\n(.*?)^```", re.MULTILINE | re.DOTALL)
MOST_FILES, LONGEST_FILE = 2000, 1_000_000


def markdown_offers(claude: Path) -> Iterator[tuple[Path, str]]:
    files = islice((file for pattern in PATTERNS for file in claude.glob(pattern)), MOST_FILES)
    for file in sorted(filter(os.path.isfile, files)):
        with suppress(OSError), file.open(encoding="utf-8-sig", errors="replace") as opened:
            document = Document(opened.read(LONGEST_FILE))
            found = [f"{key} {text}" for key in KEYS if (text := document.text(key))]
            found += (f"runs {inline or fenced}" for inline, fenced in INJECTED.findall(document.body))
            if found:
                yield file, " ".join("; ".join(found).split())
