"""The one place that writes files: the user's own, and Piton's private state."""

from __future__ import annotations

import errno
import os
import stat
import sys
from pathlib import Path
from uuid import uuid4

# A closed folder, another user's file, a bind mount, or an owner or attribute that a new file cannot be given.
_ONLY_IN_PLACE = (errno.EACCES, errno.EPERM, errno.EBUSY, errno.EROFS, errno.EINVAL, errno.ENOTSUP)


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
    _replace(path.resolve(), content, 0o600, None)


def replace_file(path: Path, content: bytes, mode: int) -> None:
    """Put a new file in the place of whatever is at the path, a link included."""
    _replace(path, content, 0o600, None)
    path.chmod(mode)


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
        _replace(target, content, 0o666, None)
        return
    if not stat.S_ISREG(old.st_mode):
        raise OSError(errno.EINVAL, "Not a regular file", str(path))
    if not os.access(target, os.W_OK):  # a rename would get round the file's own mode
        raise PermissionError(errno.EACCES, "The file is read-only", str(path))
    if old.st_nlink == 1:
        try:
            _replace(target, content, 0o600, old)
            return
        except OSError as error:
            if error.errno not in _ONLY_IN_PLACE:
                raise
    _overwrite(target, content, rescue_folder)


def _replace(target: Path, content: bytes, mode: int, old: os.stat_result | None) -> None:
    temporary = target.with_name(f".piton-{uuid4().hex[:12]}.tmp")
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(content)
            file.flush()
            if old:
                new = os.fstat(file.fileno())
                if (new.st_uid, new.st_gid) != (old.st_uid, old.st_gid):
                    os.fchown(file.fileno(), old.st_uid, old.st_gid)
                _copy_attributes(target, file.fileno())
                os.fchmod(file.fileno(), stat.S_IMODE(old.st_mode))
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


def _overwrite(target: Path, content: bytes, rescue_folder: Path) -> None:
    rescue = rescue_folder / f"before-write-{uuid4().hex[:12]}-{target.name[-60:]}"
    write_private(rescue, target.read_bytes())
    try:
        with target.open("r+b") as file:
            file.write(content)
            file.truncate()
            os.fsync(file.fileno())
    except OSError as error:
        raise OSError(error.errno, f"{error.strerror}; the old content is in {rescue}", str(target)) from error
    rescue.unlink()
