import errno
import os
import resource
import shutil
import sys
from contextlib import contextmanager
from unittest.mock import patch

import pytest

from piton.engine.files import made_writable, mend_killed_writes, write_private, write_user_file


@pytest.fixture
def path(tmp_path):
    (tmp_path / "project").mkdir()
    (tmp_path / "project/a").write_bytes(b"old content")
    return tmp_path / "project/a"


@pytest.fixture
def rescue(tmp_path):
    return tmp_path / "session/rescue"


@contextmanager
def disk_full_after(size):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_mode_and_symlink_survive(path, rescue):
    path.chmod(0o754)
    link = path.with_name("link")
    link.symlink_to("a")
    write_user_file(link, b"new", rescue)
    assert (link.is_symlink(), path.read_bytes(), path.stat().st_mode & 0o777) == (True, b"new", 0o754)
    assert sorted(os.listdir(path.parent)) == ["a", "link"]


def test_both_hard_links_see_the_write(path, rescue):
    os.link(path, path.with_name("twin"))
    write_user_file(path, b"new", rescue)
    assert path.with_name("twin").read_bytes() == b"new"
    assert not os.listdir(rescue)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_the_owner_survives(path, rescue):
    os.chown(path, 1234, 5678)
    write_user_file(path, b"new", rescue)
    assert (path.stat().st_uid, path.stat().st_gid) == (1234, 5678)


@pytest.mark.skipif(sys.platform != "linux", reason="Python has extended attributes on Linux only")
def test_extended_attributes_survive(path, rescue):
    try:
        os.setxattr(path, "user.tag", b"kept")
    except OSError:
        pytest.skip("this file system has no extended attributes")
    write_user_file(path, b"new", rescue)
    assert os.getxattr(path, "user.tag") == b"kept"


@pytest.mark.skipif(os.geteuid() == 0, reason="modes do not bind root")
def test_a_read_only_file_is_refused_and_a_closed_folder_is_no_obstacle(path, rescue):
    path.parent.chmod(0o555)
    write_user_file(path, b"new", rescue)
    path.parent.chmod(0o755)
    path.chmod(0o444)
    with pytest.raises(PermissionError, match="read-only"):
        write_user_file(path, b"newer", rescue)
    assert path.read_bytes() == b"new"


def test_a_failed_write_leaves_the_file_and_no_litter(path, rescue):
    with pytest.raises(OSError) as caught, disk_full_after(1_000_000):
        write_user_file(path, b"x" * 2_000_000, rescue)
    assert caught.value.errno == errno.EFBIG
    assert (path.read_bytes(), os.listdir(path.parent)) == (b"old content", ["a"])


def test_a_failed_write_in_place_says_where_the_old_bytes_are(path, rescue, monkeypatch):
    os.link(path, path.with_name("twin"))
    monkeypatch.setattr(os, "fsync", lambda file: os.fstat(file).st_nlink == 1 or os.close(-1))
    with pytest.raises(OSError) as caught:
        write_user_file(path, b"new", rescue)
    (saved,) = rescue.iterdir()
    assert str(saved) in str(caught.value)
    assert saved.read_bytes() == b"old content"


@pytest.mark.parametrize(
    ("found", "mended"), [(b"new content", b"new"), (b"nld content", b"new"), (b"old content",) * 2, (b"mine",) * 2]
)
def test_a_write_in_place_that_a_kill_cut_short_is_finished_unless_the_user_came_after(path, rescue, found, mended):
    os.link(path, path.with_name("twin"))
    left = rescue.parent.with_name("left") / "rescue"
    with patch("os.ftruncate", lambda *_: shutil.copytree(rescue.parent, left.parent, symlinks=True)):
        write_user_file(path, b"new", rescue)
    path.write_bytes(found)
    problems = mend_killed_writes(left)
    assert (path.with_name("twin").read_bytes(), len(problems)) == (mended, found == b"mine")
    assert [saved.read_bytes() for saved in left.iterdir()] == [b"old content"] * len(problems)


def test_a_write_that_is_under_way_is_not_mended(path, rescue):
    with patch("os.fsync", lambda _: mend_killed_writes(rescue)):
        write_user_file(path, b"new", rescue)
    assert path.read_bytes() == b"new"


@pytest.mark.parametrize(("found", "mended"), [(0o755, 0o555), (0o700, 0o700)])
def test_a_folder_that_a_kill_left_writable_is_closed_unless_the_user_came_after(path, rescue, found, mended):
    folder, left = path.parent, rescue.parent.with_name("left") / "rescue"
    folder.chmod(0o555)
    with made_writable([folder], rescue):
        assert folder.stat().st_mode & 0o777 == 0o755
        shutil.copytree(rescue.parent, left.parent, symlinks=True)
    assert folder.stat().st_mode & 0o777 == 0o555
    folder.chmod(found)
    assert (mend_killed_writes(left), folder.stat().st_mode & 0o777) == ([], mended)


def test_opening_many_folders_leaves_descriptors_for_the_writes(tmp_path, rescue):
    folders = [tmp_path / str(number) for number in range(50)]
    for folder in folders:
        folder.mkdir(0o555)
    before = len(os.listdir("/dev/fd"))
    with made_writable(folders, rescue):
        assert len(os.listdir("/dev/fd")) <= before + 1
        assert {folder.stat().st_mode & 0o200 for folder in folders} == {0o200}
    assert {folder.stat().st_mode & 0o200 for folder in folders} == {0}


async def test_a_new_session_removes_the_temporary_files_that_kills_left(start, space):
    session = start().session
    for number, holder in enumerate((session.log.path.with_name("killed"), session.config.paths.piton_home)):
        (holder / "writing").mkdir(parents=True)
        (holder / f"writing/{number}.link").symlink_to(space.project / "README.md")
        (space.project / f".piton-{number}.tmp").touch()
    await session.take_first_snapshot()
    assert not list(space.project.glob(".piton-*"))


def test_a_pipe_is_not_replaced(path, rescue):
    os.mkfifo(path.with_name("pipe"))
    with pytest.raises(OSError, match="Not a regular file"):
        write_user_file(path.with_name("pipe"), b"new", rescue)


def test_private_files_and_their_folders_are_closed_to_others(tmp_path):
    write_private(tmp_path / "a/b/c", b"secret")
    assert [(tmp_path / name).stat().st_mode & 0o777 for name in ("a", "a/b", "a/b/c")] == [0o700, 0o700, 0o600]
