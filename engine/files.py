"""The one place that writes files: the user's own, and Piton's private state."""

from __future__ import annotations

import errno
import fcntl
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import takewhile
from operator import eq
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

# A closed folder, another user's file, a bind mount, or an owner or attribute that a new file cannot be given.
_ONLY_IN_PLACE = (errno.EACCES, errno.EPERM, errno.EBUSY, errno.EROFS, errno.EINVAL, errno.ENOTSUP)


class _Write(NamedTuple):
    target: Path
    rescue_folder: Path
    id: str

    @property
    def note(self) -> Path:
        """A link to the target, for as long as the write lasts."""
        return _notes_of(self.rescue_folder) / f"{self.id}.link"

    @property
    def temporary(self) -> Path:
        return self.target.with_name(f".piton-{self.id}.tmp")

    @property
    def old_bytes(self) -> Path:
        return self.rescue_folder / f"before-write-{self.id}-{self.target.name[-60:]}"

    @property
    def new_bytes(self) -> Path:
        return self.note.with_suffix(".new")


def make_private_folder(folder: Path) -> None:
    """Like `mkdir -p`, but every folder that it makes is closed to other users."""
    if not folder.is_dir():
        make_private_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)


def private_opener(path: str, flags: int) -> int:
    """For `open(..., opener=)`: a file that only its owner can read, in a folder made on demand."""
    make_private_folder(Path(path).parent)
    return os.open(path, flags, 0o600)


def write_private(path: Path, content: bytes) -> None:
    """Replace a file of Piton's own in one step."""
    make_private_folder(path.parent)
    _replace(_Write(path.resolve(), path.parent, _new_id()), content, 0o600, None)


def replace_file(path: Path, content: bytes, mode: int, rescue_folder: Path) -> None:
    """Put a new file in the place of whatever is at the path, a link included."""
    with _writing(path, rescue_folder) as write:
        _replace(write, content, 0o600, None, mode)


def replace_with_link(path: Path, leads_to: str, rescue_folder: Path) -> None:
    with _writing(path, rescue_folder) as write:
        write.temporary.symlink_to(leads_to)
        write.temporary.replace(path)


def write_user_file(path: Path, content: bytes, rescue_folder: Path) -> None:
    """Write a user's file so that its links, mode and owner survive and a crash loses nothing.

    Where a rename cannot keep those, the file is written in place, and its old bytes wait in `rescue_folder`
    until the new ones are on disk.
    """
    target = Path(os.path.realpath(path))
    try:
        old = target.stat()
    except FileNotFoundError:
        target.parent.mkdir(parents=True, exist_ok=True)
        with _writing(target, rescue_folder) as write:
            _replace(write, content, 0o666, None)
        return
    if not stat.S_ISREG(old.st_mode):
        raise OSError(errno.EINVAL, "Not a regular file", str(path))
    if not os.access(target, os.W_OK):  # a rename would get round the file's own mode
        raise PermissionError(errno.EACCES, "The file is read-only", str(path))
    with _writing(target, rescue_folder) as write:
        if old.st_nlink == 1:
            try:
                _replace(write, content, 0o600, old, stat.S_IMODE(old.st_mode))
                return
            except OSError as error:
                if error.errno not in _ONLY_IN_PLACE:
                    raise
        _overwrite(write, content)


@contextmanager
def made_writable(folders: Iterable[Path], rescue_folder: Path) -> Iterator[None]:
    """For read-only folders. Where that cannot be done, the writes in one will name the cause."""
    notes = _notes_of(rescue_folder)
    with _in_use(notes), ExitStack() as afterwards:
        for folder in folders:
            with suppress(OSError):
                mode = stat.S_IMODE(folder.stat().st_mode)
                afterwards.enter_context(_noted(folder, notes / f"{_new_id()}.{mode:o}.mode"))
                folder.chmod(mode | stat.S_IWUSR)
                afterwards.callback(_close_again, folder, mode)
        yield


def mend_killed_writes(rescue_folder: Path) -> list[str]:
    """Remove their temporary files, finish those made in place, and make folders read-only again.

    It leaves the writes of a running Piton alone. Returns what the user must look into.
    """
    notes, problems = _notes_of(rescue_folder), []
    with suppress(OSError), _locked(notes, fcntl.LOCK_EX | fcntl.LOCK_NB):
        for note in list(notes.glob("*.link")):
            try:
                problems.append(_mend(_Write(note.readlink(), rescue_folder, note.stem)))
            except OSError as error:
                why = error.strerror
                problems.append(f"Piton was killed while writing {note.resolve()}, and cannot mend it: {why}.")
        for note in list(notes.glob("*.*.mode")):
            _close_again(note.readlink(), int(note.name.split(".")[1], 8))
            note.unlink()
    return list(filter(None, problems))


def _mend(write: _Write) -> str | None:
    problem = None
    write.temporary.unlink(missing_ok=True)
    with suppress(FileNotFoundError):
        problem = _finish_in_place(write)
    write.new_bytes.unlink(missing_ok=True)
    write.note.unlink()
    return problem


def _close_again(folder: Path, mode: int) -> None:
    with suppress(OSError):
        if folder.lstat().st_mode == stat.S_IFDIR | stat.S_IWUSR | mode:  # or someone has changed it since
            folder.chmod(mode)


def _notes_of(rescue_folder: Path) -> Path:
    """Beside it, since tools may write in a session's rescue folder, and a note must not be forged."""
    return rescue_folder.with_name("writing")


def _new_id() -> str:
    return uuid4().hex[:12]


@contextmanager
def _writing(target: Path, rescue_folder: Path) -> Iterator[_Write]:
    write = _Write(target, rescue_folder, _new_id())
    with _in_use(write.note.parent), _noted(target, write.note):
        yield write


@contextmanager
def _in_use(notes: Path) -> Iterator[None]:
    """The kernel frees the lock after a kill, which is how a note that was left is told from one in use."""
    with ExitStack() as held:
        with suppress(OSError):  # a read-only home must not stop the work
            make_private_folder(notes)
            held.enter_context(_locked(notes, fcntl.LOCK_SH))
        yield


@contextmanager
def _noted(target: Path, note: Path) -> Iterator[None]:
    with suppress(OSError):
        note.symlink_to(target)
    try:
        yield
    finally:
        with suppress(OSError):
            note.unlink()


@contextmanager
def _locked(folder: Path, kind: int) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, kind)
        yield
    finally:
        os.close(descriptor)


def _replace(write: _Write, content: bytes, mode: int, old: os.stat_result | None, exact: int | None = None) -> None:
    """The umask narrows `mode`, but not the `exact` mode."""
    target, temporary = write.target, write.temporary
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content)
            file.flush()
            if old:
                new = os.fstat(file.fileno())
                if (new.st_uid, new.st_gid) != (old.st_uid, old.st_gid):
                    os.fchown(file.fileno(), old.st_uid, old.st_gid)
                _copy_attributes(target, file.fileno())
            if exact is not None:
                os.fchmod(file.fileno(), exact)
            os.fsync(file.fileno())
        temporary.replace(target)
    except BaseException:
        temporary.unlink(missing_ok=True)
        raise


def _copy_attributes(source: Path, descriptor: int) -> None:
    """Extended attributes, which on Linux hold a file's ACL and SELinux label."""
    if sys.platform == "linux":
        try:
            names = os.listxattr(source)
        except OSError:  # the file system has none
            return
        for name in names:
            os.setxattr(descriptor, name, os.getxattr(source, name))


def _overwrite(write: _Write, content: bytes) -> None:
    try:
        write_private(write.new_bytes, content)
        write_private(write.old_bytes, write.target.read_bytes())
        try:
            _write_in_place(write.target, content)
        except OSError as error:
            why = f"{error.strerror}; the old content is in {write.old_bytes}"
            raise OSError(error.errno, why, str(write.target)) from error
        write.old_bytes.unlink()
    finally:
        write.new_bytes.unlink(missing_ok=True)


def _write_in_place(target: Path, content: bytes) -> None:
    with target.open("r+b") as file:
        file.write(content)
        file.flush()
        os.ftruncate(file.fileno(), len(content))
        os.fsync(file.fileno())


def _finish_in_place(write: _Write) -> str | None:
    old, new, now = (path.read_bytes() for path in (write.old_bytes, write.new_bytes, write.target))
    if now not in (old, new):
        written = sum(takewhile(bool, map(eq, now, new)))
        if now[written:] != old[written:]:  # so someone else has written it since
            return f"Piton was killed while writing {write.target}. Check it; its old content is in {write.old_bytes}."
        _write_in_place(write.target, new)
    write.old_bytes.unlink()
    return None
