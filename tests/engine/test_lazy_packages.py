import importlib
import sys

from piton.engine.lazy_packages import import_when_called


def test_a_module_is_loaded_for_a_call_and_not_for_the_import_of_its_function(tmp_path, monkeypatch):
    (tmp_path / "costly.py").write_text("open(__file__ + '.ran', 'a').write('x')\nSIZE = 3\ndef twice(n): return 2 * n")
    monkeypatch.syspath_prepend(tmp_path)
    import_when_called("costly", "twice")
    stand_in = importlib.import_module("costly")
    from costly import twice

    assert not (tmp_path / "costly.py.ran").exists()
    assert (twice(2), twice(n=4), stand_in.SIZE, sys.modules.pop("costly").SIZE) == (4, 8, 3, 3)
    assert (tmp_path / "costly.py.ran").read_text() == "x"
