"""Whole commands from process start, on a small and a large input of rendered eyes."""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from irismask.data.frames import Size, resize_image
from irismask.data.images import write_png
from irismask.data.rendered import render_eye, write_rendered_dataset
from irismask.errors import IrisMaskError
from irismask.files import write_csv
from irismask.inference.overlay import in_colour
from irismask.outputs.video import video_writer

HEADER = ["Command", "Small input", "Time", "Large input", "Time", "Peak MB: small, large"]
_EYES, _COPIES = 20, 130
_FEW, _MANY = f"{_EYES} images", f"{_EYES * _COPIES:,} images"
_TRIAL = "--narrow 8 --size 96x72 --iterations 20"
_ONE_CALL = "import irismask, sys; irismask.segment(sys.argv[1]).limbus"
# A child's peak memory starts at its parent's, so a small process starts each command.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=sys.stderr, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""

# The name, then the small and the large input's title and arguments. Later lines use what earlier ones make.
_COMMANDS = (
    ("--help", "", "--help", "", ""),
    ("doctor", "", "doctor", "", ""),
    ("segment", "320×280", "segment eye.png -o one", "12 megapixels", "segment photo.png -o photo"),
    ("segment", _FEW, "segment few/images -o few-out", _MANY, "segment many/images -o many-out"),
    ("segment, 640×480", "200 frames as files", "segment frames -o frames-out", "", ""),
    ("segment, 640×480", "200 frames", "segment 200.mp4 -o 200-out", "2,000 frames", "segment 2000.mp4 -o 2000-out"),
    (
        "segment --export coco",
        _FEW,
        "segment few/images -o few-coco --export coco",
        _MANY,
        "segment many/images -o many-coco --export coco",
    ),
    ("score against COCO", _FEW, "score few-coco few-coco/coco", _MANY, "score many-coco many-coco/coco"),
    ("Python: irismask.segment", "320×280", "python eye.png", "12 megapixels", "python photo.png"),
    ("score", _FEW, "score few-out few", _MANY, "score many-out many"),
    ("prepare", _FEW, f"prepare basic few {_TRIAL}", _MANY, f"prepare basic many {_TRIAL}"),
    ("train, 20 tiny steps on Caffe", _FEW, f"train basic few {_TRIAL}", _MANY, f"train basic many {_TRIAL}"),
    ("train, the same on torch", _FEW, f"train basic few {_TRIAL} --engine torch --out torch", "", ""),
    ("finetune, 20 steps", _FEW, "finetune few --iterations 20", "", ""),
    ("evaluate that run", "4 images", "evaluate runs/basic-few", "520 images", "evaluate runs/basic-many"),
    ("evaluate lite", "4 images", "evaluate lite --dataset few", "520 images", "evaluate lite --dataset many"),
    ("finalise", "16 images", "finalise runs/basic-few", "2,080 images", "finalise runs/basic-many"),
    ("export", "that run", "export runs/basic-few", "bayesian_basic", "export bayesian_basic"),
    ("report", "1 result", "report runs/basic-few -o report", "4 results", "report runs -o reports"),
    (
        "reproduce --dry-run --no-estimate",
        _FEW,
        "reproduce --dataset few --dry-run --no-estimate",
        _MANY,
        "reproduce --dataset many --dry-run --no-estimate",
    ),
)


def rows() -> Iterator[list[str]]:
    with TemporaryDirectory() as scratch:
        _write_inputs(Path(scratch))
        for name, small, small_line, large, large_line in _COMMANDS:
            runs = [_run(line, Path(scratch)) for line in (small_line, large_line) if line]
            times = [*(f"{seconds:.2f} s" for seconds, _ in runs), ""]
            yield [name, small, times[0], large, times[1], ", ".join(f"{peak / 1e6:.0f}" for _, peak in runs)]


def _run(line: str, folder: Path) -> tuple[float, int]:
    """The seconds, and the peak bytes of its largest process."""
    first, *rest = line.split()
    command = [sys.executable, *(["-c", _ONE_CALL] if first == "python" else ["-m", "irismask", first]), *rest]
    done = subprocess.run([sys.executable, "-c", _LAUNCHER, *command], cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise IrisMaskError(f"`{line}` failed: {done.stderr}")
    seconds, kilobytes = done.stdout.split()
    return float(seconds), int(kilobytes) * 1024


def _write_inputs(folder: Path) -> None:
    size = Size(320, 280)
    write_png(folder / "eye.png", render_eye(0, size).image)
    write_png(folder / "photo.png", resize_image(render_eye(0).image, Size(4000, 3000)))
    write_rendered_dataset(folder / "few", _EYES, 1, size)
    _write_recordings(folder)
    listed = []
    for copy in range(_COPIES):
        for kind in ("images", "masks"):
            (folder / "many" / kind / str(copy)).mkdir(parents=True)
        for path in (folder / "few" / "images").iterdir():
            row = {"image": f"images/{copy}/{path.name}", "mask": f"masks/{copy}/{path.name}"}
            os.link(path, folder / "many" / row["image"])
            os.link(folder / "few" / "masks" / path.name, folder / "many" / row["mask"])
            listed.append({**row, "subject": copy})
    write_csv(folder / "many" / "manifest.csv", list(listed[0]), listed)


def _write_recordings(folder: Path) -> None:
    """An eye that sways in a sensor's frame."""
    eye = np.pad(render_eye(0, Size(400, 320)).image, ((80, 80), (120, 120)), "edge")
    frames = [np.roll(eye, round(40 * np.sin(number * np.pi / 50)), axis=1) for number in range(200)]
    for number, frame in enumerate(frames):
        write_png(folder / "frames" / f"{number}.png", frame)
    for repeats in (1, 10):
        with video_writer(folder / f"{len(frames) * repeats}.mp4") as add:
            for frame in frames * repeats:
                add(in_colour(frame), None)
