import os
import sys

import pytest

from piton.engine.changes.watcher import Watcher


@pytest.mark.skipif(sys.platform != "linux", reason="needs inotify")
def test_a_closed_folder_does_not_end_the_watch_and_its_opening_is_seen(tmp_path):
    (closed := tmp_path / "database").mkdir(0)
    watcher, user = Watcher([str(tmp_path)]), os.geteuid()
    watcher.add(str(tmp_path))
    os.seteuid(user or 65534)  # modes do not bind root
    try:
        watcher.add(str(closed))
    finally:
        os.seteuid(user)
    closed.chmod(0o700)
    assert watcher.take() == {str(closed)}
    watcher.close()
