"""What the engine does to a fresh process: its imports and its sockets."""

import os
import re
import shutil
import subprocess
import sys
import textwrap
import tomllib

import pytest

SEGMENT = """
    import sys, irismask
    from irismask.data.rendered import render_eye
    segmenter = irismask.load(sys.argv[1], "onnx", samples=2)
    assert segmenter(render_eye(0).image).probability.any()
"""
WITHOUT_ONNX = """
    import sys
    sys.modules.update(onnx=None, onnxruntime=None, torch=None)
"""


def python(script, *arguments, under=()):
    # irismask itself must turn the telemetry off.
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    command = [*under, sys.executable, "-c", textwrap.dedent(script), *arguments]
    return subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True)


def test_segmenting_opens_no_socket(run):
    """The hook sees only Python's sockets, and the descriptors only those that are still open."""
    before = """
    import sys
    events = []
    sys.addaudithook(lambda event, _: event.startswith("socket.") and events.append(event))
    """
    after = """
    import os, pathlib
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
    assert not events, events
    assert not [path for path in pathlib.Path("/dev/fd").iterdir() if path.is_socket()]
    assert not {"torch", "onnx"} & set(sys.modules)
    """
    done = python(before + SEGMENT + after, run.folder)
    assert done.returncode == 0, done.stderr


def test_segmenting_makes_no_network_call_in_native_code(run, tmp_path):
    """strace sees every thread and child, but not what a longer-lived process might do later."""
    log = tmp_path / "calls"
    strace = ["strace", "--follow-forks", "--seccomp-bpf", "--trace=%network", "--output", log]
    if not shutil.which("strace") or python("", under=strace).returncode:
        pytest.skip("strace is missing or may not trace")
    done = python(SEGMENT, run.folder, under=strace)
    assert done.returncode == 0, done.stderr
    assert not re.findall(r"\w+\(.*", log.read_text())


def test_the_command_line_starts_without_any_runtime():
    script = """
    import sys, irismask.cli.main
    from irismask.engines import installed_engines
    print(installed_engines(), {"onnx", "onnxruntime", "torch"} & set(sys.modules))
    """
    assert python(script).stdout == "['caffe', 'torch', 'onnx'] set()\n"


def test_without_onnx_a_bundled_model_falls_back_to_caffe(run):
    script = """
    import pathlib
    from irismask.data.rendered import render_eye
    from irismask.inference import models
    folder = pathlib.Path(sys.argv[1])
    models.BUNDLED = folder.parent
    with models.load(folder.name, samples=1) as segmenter:
        print(segmenter.engine.name, segmenter(render_eye(0).image).probability.any())
    """
    done = python(WITHOUT_ONNX + script, run.folder)
    assert done.stdout == "caffe True\n", done.stderr


def test_without_onnx_export_says_what_to_install(run):
    done = python(WITHOUT_ONNX + "    from irismask.cli.main import main; main()", "export", run.folder)
    assert done.returncode == 1
    assert "pip install onnxruntime onnx" in done.stderr
    assert "Traceback" not in done.stderr


def test_the_caffe_image_drops_only_the_onnx_dependencies(repository):
    (edit,) = re.findall(r"sed -i -E '(.*)' pyproject.toml", (repository / "docker" / "Dockerfile").read_text())
    project = repository / "pyproject.toml"
    left = subprocess.run(["sed", "-E", edit, project], capture_output=True, text=True, check=True).stdout
    before, after = (set(tomllib.loads(text)["project"]["dependencies"]) for text in (project.read_text(), left))
    dropped = {re.match(r"[\w-]+", each)[0] for each in before} - {re.match(r"[\w-]+", each)[0] for each in after}
    assert dropped == {"onnx", "onnxruntime", "py-rattler"}
