"""The working tree against a commit. Git is only ever read."""

from __future__ import annotations

import os
from typing import NamedTuple

from ..change_data import ABSENT, Change, Version, uncovered
from ..config.load import Config
from ..data import MEGABYTE, PitonError
from .coverage import LARGEST_FILE, MOST_BYTES_A_SCAN
from .store import Store
from .versions import read_version, status_of

BASE_BRANCHES = ("origin/HEAD", "origin/main", "origin/master", "main", "master", "origin/develop", "develop", "trunk")
MOST_FILES = 5000
NAMES_PER_RUN = 500
TIMEOUT_SECONDS = 30
LINK_MODE, SUBMODULE_MODE = b"120000", b"160000"


class Differing(NamedTuple):
    base: str
    files: dict[bytes, list[bytes]]
    """Each one's mode, type, id and size in the base, if it is there."""


class GitSources:
    def __init__(self, config: Config) -> None:
        self._config = config
        self._read: dict[tuple[str, int, int, int], Version] = {}
        self._blobs: dict[bytes, str] = {}
        self._store: Store | None = None

    @property
    def _root(self) -> str:
        return str(self._config.project.root)

    def differing(self, against_base: bool) -> Differing:
        """Slow in a large repository, and so apart from what needs the store."""
        if not self._config.trusted:
            raise PitonError("Git is not run in a folder that is not trusted.")
        status = self._git("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
        names = {record[3:] for record in status.split(b"\0") if record and not record.endswith(b"/")}
        base, commit = "HEAD", self._git("rev-list", "-1", "--ignore-missing", "HEAD", "--").decode().strip()
        if against_base:
            if not (base := self._base_branch()) or not commit:
                raise PitonError("There is no main, master or origin/HEAD to compare this branch with.")
            commit = self._git("merge-base", "HEAD", base).decode().strip()
            names |= set(self._git("diff-tree", "-r", "-z", "--name-only", commit, "HEAD").split(b"\0")) - {b""}
        if len(names) > MOST_FILES:
            raise PitonError(f"{len(names):,} files differ, and at most {MOST_FILES:,} can be shown.")
        listing = self._list(commit, list(names)) if commit else {}
        files = {name: listing.get(name, []) for name in sorted(names)}
        return Differing(base, {name: facts for name, facts in files.items() if facts[:1] != [SUBMODULE_MODE]})

    def changes(self, differing: Differing, store: Store) -> list[Change]:
        if store is not self._store:
            self._store, self._read, self._blobs = store, {}, {}
        self._fetch([facts for facts in differing.files.values() if facts], store)
        changes = (self._change(name, facts, store) for name, facts in differing.files.items())
        return [change for change in changes if change.before != change.after or change.after.kind == "uncovered"]

    def _base_branch(self) -> str | None:
        refs = (f"refs/{'remotes' if '/' in name else 'heads'}/{name}" for name in BASE_BRANCHES)
        found = self._git("for-each-ref", "--format=%(refname:lstrip=2) %(symref:lstrip=2)", *refs)
        names = {name: target for name, _, target in (line.partition(" ") for line in os.fsdecode(found).splitlines())}
        return next((names[name] or name for name in BASE_BRANCHES if name in names), None)

    def _git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        project = self._config.project
        output = project.git_bytes(self._config.env, "-C", self._root, *arguments, stdin=stdin, timeout=TIMEOUT_SECONDS)
        if output is None:
            raise PitonError(f"git {arguments[0]} failed in {self._root}.")
        return output

    def _list(self, commit: str, names: list[bytes]) -> dict[bytes, list[bytes]]:
        records: list[bytes] = []
        for start in range(0, len(names), NAMES_PER_RUN):
            # A name that began with a colon would be read as a pathspec's options.
            paths = (f"./{os.fsdecode(name)}" for name in names[start : start + NAMES_PER_RUN])
            records += self._git("ls-tree", "-r", "-z", "--long", commit, "--", *paths).split(b"\0")
        return {name: facts.split() for facts, _, name in (record.partition(b"\t") for record in records)}

    def _fetch(self, files: list[list[bytes]], store: Store) -> None:
        sizes = {blob: int(size) for _, _, blob, size in files if blob not in self._blobs and size.isdigit()}
        wanted, room = [], MOST_BYTES_A_SCAN // 4
        for blob in sorted(sizes, key=sizes.__getitem__):
            if sizes[blob] <= LARGEST_FILE and (room := room - sizes[blob]) >= 0:
                wanted.append(blob)
        output, at = self._git("cat-file", "--batch", stdin=b"\n".join(wanted) + b"\n") if wanted else b"", 0
        for blob in wanted:
            at = output.index(b"\n", at) + 1
            if not output.startswith(b"version https://git-lfs", at):
                self._blobs[blob] = store.put(output[at : at + sizes[blob]])
            at += sizes[blob] + 1

    def _change(self, name: bytes, facts: list[bytes], store: Store) -> Change:
        path = os.path.join(self._root, os.fsdecode(name))
        new = self._current(path, store)
        if not facts:
            return Change(path, ABSENT, new, in_place=True)
        mode, _, blob, _ = facts
        if not (digest := self._blobs.get(blob)):
            return Change(path, uncovered(f"in git LFS or over {LARGEST_FILE // MEGABYTE} MB"), new)
        if mode == LINK_MODE:
            return Change(path, Version("link", 0, digest), new)
        if new.kind == "file" and b"\r\n" in store.get(new.digest) and b"\r\n" not in store.get(digest):
            # Git may convert line endings on checkout, and the old version must be as it would be on disk.
            digest = store.put(self._git("cat-file", "--filters", f"--path={os.fsdecode(name)}", blob.decode()))
        # Git keeps only whether a file is executable.
        bits, executable = new.mode if new.kind == "file" else 0o644, bool(int(mode, 8) & 0o100)
        if executable != bool(bits & 0o100):
            bits = bits | (bits & 0o444) >> 2 if executable else bits & ~0o111
        return Change(path, Version("file", bits, digest), new, in_place=True)

    def _current(self, path: str, store: Store) -> Version:
        if not (status := status_of(path)):
            return ABSENT
        key = (path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        if key not in self._read:
            self._read[key] = read_version(path, status, store, LARGEST_FILE)
        return self._read[key]
