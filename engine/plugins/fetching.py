"""Getting a marketplace or a plugin with git. What a manifest says never reaches git as an option."""

from __future__ import annotations

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..config.load import Config
from ..data import Json, PitonError
from ..environment import number
from ..files import make_private_folder
from ..scripts import env_for_git, run_script

GIT_MS = 120_000
KEPT_DAYS = 14
"""How long a copy that is out of use stays, since a running session may still need it."""
GITHUB_REPOSITORY = re.compile(r"\w[\w.-]*/[\w.-]+")
ADDRESS = re.compile(r"(?:(?:https?|ssh|git)://\w|file:///|/|\w[\w.-]*@\w[\w.-]*:)[^\x00-\x1f]*")
REVISION = re.compile(r"\w[\w./@+-]*")


def git_address(source: Json, kinds: tuple[str, ...]) -> str:
    """`kinds` are those that stand for a git repository here, since `url` does for plugins alone."""
    if (kind := source.get("source")) not in kinds:
        raise PitonError(f"Piton cannot fetch a source of the kind {kind}.")
    written = str(source.get("repo" if kind == "github" else "url", ""))
    if GITHUB_REPOSITORY.fullmatch(written):
        return f"https://github.com/{written.removesuffix('.git')}.git"
    if kind == "github" or not ADDRESS.fullmatch(written):
        raise PitonError(f"{written!r} is not {'owner/repository' if kind == 'github' else 'a git address'}.")
    return written


def git_revision(source: Json) -> str:
    if not REVISION.fullmatch(revision := str(source.get("sha") or source.get("ref") or "HEAD")):
        raise PitonError(f"{revision!r} is not a branch, a tag or a commit.")
    return revision


async def check_out(config: Config, source: Json, kinds: tuple[str, ...], folder: Path) -> None:
    address, revision = git_address(source, kinds), git_revision(source)
    folder.mkdir()
    try:
        await run_git(config, folder, "init", "--template=")
        await run_git(config, folder, "remote", "add", "--", "origin", address)
        await run_git(config, folder, "fetch", "--depth=1", "--", "origin", revision)
        await run_git(config, folder, "checkout", "--detach", "FETCH_HEAD")
        if (folder / ".gitmodules").exists():
            await run_git(config, folder, "submodule", "update", "--init", "--recursive")
    except PitonError as error:
        raise PitonError(f"{revision} of {shown_address(address)} could not be fetched: {error}") from error


def shown_address(address: str) -> str:
    """Without the parts that may be secret."""
    return re.sub(r"(?<=://)[^/@]*@|\?.*", "", address)


async def commit_of(config: Config, folder: Path) -> str:
    return await run_git(config, folder, "rev-parse", "HEAD") if (folder / ".git").exists() else ""


@contextmanager
def workbench(config: Config) -> Iterator[Path]:
    """A temporary folder from which a finished download can be moved into place in one step."""
    make_private_folder(config.paths.plugins)
    with tempfile.TemporaryDirectory(prefix=".fetch-", dir=config.paths.plugins) as folder:
        yield Path(folder)


def move_into_place(folder: Path, place: Path) -> None:
    """The folder must be on a workbench, where what it replaces is left."""
    make_private_folder(place.parent)
    if place.exists():
        place.rename(folder.with_name("replaced"))
    folder.rename(place)


def copy_plugin(source: Path, target: Path, repository: Path) -> None:
    """A link to elsewhere in its repository becomes a copy, and a link out of the repository is dropped."""
    source, repository = source.resolve(), repository.resolve()
    shutil.copytree(source, target, symlinks=True, ignore=shutil.ignore_patterns(".git"))
    for link in [path for path in target.rglob("*") if path.is_symlink()]:
        original = source / link.relative_to(target)
        real = Path(os.path.realpath(original))
        link.unlink()
        if real.is_relative_to(source):
            link.symlink_to(os.path.relpath(real, original.parent))
        elif real.is_relative_to(repository) and real.exists() and ".git" not in real.relative_to(repository).parts:
            if real.is_file():
                shutil.copy(real, link)
            else:
                shutil.copytree(real, link, ignore=_links_and_git)


def _links_and_git(folder: str, names: list[str]) -> list[str]:
    return [name for name in names if name == ".git" or os.path.islink(os.path.join(folder, name))]


async def run_git(config: Config, folder: Path, *arguments: str) -> str:
    argv = ["git", "-c", f"core.hooksPath={os.devnull}", "-c", "core.autocrlf=false", *arguments]
    seconds = (number(config.env, "CLAUDE_CODE_PLUGIN_GIT_TIMEOUT_MS") or GIT_MS) / 1000
    try:
        printed = await run_script(argv, env_for_git(config.env), cwd=folder, seconds=seconds)
    except PitonError as error:
        raise PitonError(f"git {error}.") from error
    return printed.decode(errors="replace").strip()
