"""The package as users install it: from a wheel, outside the checkout, with nothing to compile."""

import subprocess
import sys
import zipfile
from importlib.metadata import requires

from irismask.data.images import write_png
from irismask.data.rendered import render_eye


def test_dependencies_are_ranges():
    assert [line for line in requires("irismask") if "==" in line.partition(";")[0]] == []


def test_the_wheel_is_pure_python_and_holds_every_file_that_the_package_has(repository, tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=repository, check=True
    )
    (wheel,) = tmp_path.glob("*-py3-none-any.whl")
    source = repository / "python"
    wanted = {path.relative_to(source).as_posix() for path in source.rglob("*.*") if "__pycache__" not in path.parts}
    with zipfile.ZipFile(wheel) as archive:
        assert wanted - set(archive.namelist()) == set()
        archive.extractall(tmp_path / "site")

    write_png(tmp_path / "site" / "eye.png", render_eye(0).image)
    script = (
        "import irismask, sys; print(irismask.segment('eye.png').status, irismask.__file__, 'torch' in sys.modules)"
    )
    said = subprocess.run([sys.executable, "-c", script], cwd=tmp_path / "site", capture_output=True, text=True).stdout
    assert said == f"ok {tmp_path / 'site' / 'irismask' / '__init__.py'} False\n"


def test_the_demo_needs_no_dataset(repository, tmp_path):
    """Its own lines, shortened."""
    command = ["make", "--dry-run", "--no-print-directory", "--old-file=setup", "demo", "ENGINE=caffe"]
    lines = subprocess.run(command, cwd=repository, capture_output=True, text=True, check=True).stdout
    script = lines.replace(".venv/bin/python", sys.executable).replace(
        ".venv/bin/irismask", f"{sys.executable} -m irismask"
    )
    (tmp_path / "tools").symlink_to(repository / "tools")
    subprocess.run(
        ["sh", "-e", "-c", script.replace("96x72 --iterations 600", "24x18 --iterations 2")], cwd=tmp_path, check=True
    )
    assert (tmp_path / "runs/demo/summary.json").exists()
    assert (tmp_path / "runs/demo/segmented/results.csv").exists()
