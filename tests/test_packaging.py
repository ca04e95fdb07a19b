import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from tests.drivers import last_sent
from tests.rig.scripted_api import text

ROOT = Path(__file__).parent.parent
PACKAGES = ("app", "engine", "keybindings", "themes", "widgets")


def test_the_wheel_holds_every_file_under_one_name_and_runs_beside_a_users_own_app(tmp_path, space, api):
    source, site = tmp_path / "source", tmp_path / "site"
    for package in PACKAGES:
        shutil.copytree(ROOT / package, source / package, ignore=shutil.ignore_patterns("__pycache__", ".*"))
    expected = {f"piton/{path.relative_to(source)}" for path in source.rglob("*") if path.is_file()}
    shutil.copytree(ROOT / "docs", source / "docs", ignore=shutil.ignore_patterns("__pycache__", "*.svg"))
    expected |= {f"piton/docs/{path.name}" for path in (source / "docs").iterdir()}
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    build = "from setuptools import build_meta; build_meta.build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info" not in name} == expected
        wheel.extractall(site)

    for package in PACKAGES:
        space.write(space.project / package / "__init__.py", "raise SystemExit('the wrong package')")
    api.scripts["a"] = [[text("Hello")]]
    env = space.env(api.url) | {"PYTHONPATH": os.pathsep.join([str(space.project), str(site)])}
    program = "import piton.app.tui; print(piton.app.__file__); import piton.app.__main__"
    done = subprocess.run(
        [sys.executable, "-c", program, "-p"],
        input="/guide case-a",
        env=env,
        cwd=space.project,
        capture_output=True,
        text=True,
    )
    assert done.stdout.split() == [str(site / "piton/app/__init__.py"), "Hello"]
    assert str(site / "piton/docs") in last_sent(api)[-1]
