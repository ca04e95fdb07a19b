"""A throw-away home and trusted git project, and an environment that holds nothing else."""

from __future__ import annotations

import atexit
import json
import os
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

API_KEY = "sk-ant-test-00000000000000000000"


class Workspace:
    def __init__(self, files: dict[str, str | bytes] | None = None, settings: dict[str, Any] | None = None) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="rig-", ignore_cleanup_errors=True)
        self.home = Path(self._folder.name).resolve() / "home"
        self.project = self.home.parent / "project"
        self.write(self.home / ".claude/settings.json", json.dumps(settings or {}))
        self.write(
            self.home / ".claude.json",
            json.dumps(
                {
                    "hasCompletedOnboarding": True,
                    "customApiKeyResponses": {"approved": [API_KEY[-20:]], "rejected": []},
                    "projects": {str(self.project): {"hasTrustDialogAccepted": True}},
                }
            ),
        )
        if not files:
            shutil.copytree(_sample().project, self.project)
            return
        for name, content in files.items():
            self.write(self.project / name, content)
        self.git("init", "-qb", "main", "--template=")
        for folder in ("hooks", "info"):
            (self.project / ".git" / folder).mkdir()
        self.git("add", "-A")
        self.git("commit", "-qm", "Start")

    def __enter__(self) -> Workspace:
        return self

    def __exit__(self, *_: object) -> None:
        self._folder.cleanup()

    @staticmethod
    def write(path: Path, content: str | bytes) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)

    def git(self, *arguments: str) -> str:
        command = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", *arguments]
        return subprocess.run(
            command, cwd=self.project, env=self.env(""), check=True, capture_output=True, text=True
        ).stdout

    def env(self, api_url: str) -> dict[str, str]:
        return {
            "HOME": str(self.home),
            "PATH": os.environ["PATH"],
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "COLORTERM": "truecolor",
            "ANTHROPIC_BASE_URL": api_url,
            "ANTHROPIC_API_KEY": API_KEY,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_NO_FLICKER": "1",
        }


@cache
def _sample() -> Workspace:
    """Copying its project is quicker than running git for each test."""
    sample = Workspace({"README.md": "A sample project.\n"})
    atexit.register(sample.__exit__)
    return sample
