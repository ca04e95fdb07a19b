"""The places outside its marketplace that a plugin can come from."""

from __future__ import annotations

import asyncio
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ..config.load import Config
from ..data import Json, PitonError
from ..scripts import in_shell, run_script
from .archives import LARGEST_ARCHIVE_BYTES, digest_of, unpack
from .checks import checked_entry, inside
from .fetching import check_out, commit_of, git_address, git_revision, shown_address
from .web_files import checked_address, fetch_file

GIT_KINDS = ("github", "url", "git-subdir")
NPM_SECONDS, COMMAND_SECONDS, LONGEST_COMMAND_SECONDS = 120, 60, 600
# A name and a range alone: npm would run the scripts of a folder or a repository.
PACKAGE = re.compile(r"(@\w[\w.-]*/)?\w[\w.-]*(@[\w^~<>=*][\w.^~<>=*| +-]*)?")
COMMAND = {"source": str, "command": str, "timeout": int | float, "mode": str}

Accepts = Callable[[str], bool]


class Unaccepted(PitonError):
    def __init__(self, command: str) -> None:
        super().__init__(f"It is fetched by running this, outside the sandbox: {command}\nAdd --yes to accept that.")
        self.command = command


class Fetched(NamedTuple):
    folder: Path
    repository: Path
    """The plugin's links may lead anywhere in this."""
    revision: str = ""
    stays_in_place: bool = False


def described(source: Json) -> str:
    """Raises PitonError for one that cannot be fetched."""
    match source.get("source"):
        case "npm":
            return f"the npm package {_package(source)}"
        case "archive":
            return shown_address(checked_address(str(source.get("url"))))
        case "command":
            return f"what this prints: {_command(source)}"
    return f"{git_address(source, GIT_KINDS)} at {git_revision(source)}"


async def fetch_source(config: Config, source: Json, bench: Path, accepts: Accepts) -> Fetched:
    match source.get("source"):
        case "npm":
            return await _unpacked(await _from_npm(config, source, bench), None)
        case "archive":
            await fetch_file(config, str(source.get("url")), archive := bench / "plugin.zip", LARGEST_ARCHIVE_BYTES)
            return await _unpacked(archive, source.get("sha256"))
        case "command":
            return await _from_command(config, source, accepts)
    await check_out(config, source, GIT_KINDS, repository := bench / "fetched")
    return Fetched(inside(repository, source.get("path", ".")), repository, await commit_of(config, repository))


async def _unpacked(archive: Path, expected: object) -> Fetched:
    digest = await asyncio.to_thread(digest_of, archive)
    if expected and str(expected).lower() != digest:
        raise PitonError(f"The archive's sha256 is {digest}, but its marketplace says {expected}.")
    folder = await asyncio.to_thread(unpack, archive, archive.with_name("fetched"))
    return Fetched(folder, folder, digest)


async def _from_npm(config: Config, source: Json, bench: Path) -> Path:
    package = _package(source)
    registry = [f"--registry={checked_address(str(source['registry']))}"] if source.get("registry") else []
    argv = ["npm", "pack", "--ignore-scripts", "--no-update-notifier", *registry, "--", package]
    try:
        await run_script(argv, config.env, cwd=bench, seconds=NPM_SECONDS)
    except PitonError as error:
        raise PitonError(f"{package} could not be fetched. `npm pack` {error}.") from error
    return next(bench.glob("*.tgz"), bench / f"{package}.tgz")


async def _from_command(config: Config, source: Json, accepts: Accepts) -> Fetched:
    if not accepts(command := _command(source)):
        raise Unaccepted(command)
    seconds = min(source.get("timeout", COMMAND_SECONDS), LONGEST_COMMAND_SECONDS)
    try:
        printed = await run_script(in_shell(command), config.env, cwd=config.paths.home, seconds=seconds)
    except PitonError as error:
        raise PitonError(f"The command that fetches it {error}.") from error
    line = printed.decode(errors="replace").strip().rpartition("\n")[2]
    if not (os.path.isabs(line) and os.path.isdir(line)) or config.paths.plugins.is_relative_to(line):
        raise PitonError(f"The command that fetches it must print the plugin's folder in full, not {line[:200]!r}.")
    return Fetched(Path(line), Path(line), stays_in_place=source.get("mode") == "link")


def _package(source: Json) -> str:
    written = "@".join(str(source[key]) for key in ("package", "version") if source.get(key))
    if "package" not in source or not PACKAGE.fullmatch(written):
        raise PitonError(f"{written!r} is not an npm package's name and version.")
    return written


def _command(source: Json) -> str:
    command = checked_entry(source, "The source", COMMAND, "command")["command"]
    if not command.isprintable() or source.get("mode", "copy") not in ("copy", "link"):
        raise PitonError("The source's command must be one line of visible text, and its mode copy or link.")
    if source.get("timeout", COMMAND_SECONDS) <= 0:
        raise PitonError("The source's timeout must be a number of seconds above 0.")
    return command
