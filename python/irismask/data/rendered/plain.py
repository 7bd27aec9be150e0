"""Plain near-infrared eyes whose pupil and limbus are true circles, for the demo and the tests."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from irismask.data.datasets import MANIFEST_NAME
from irismask.data.frames import Size
from irismask.data.images import write_png
from irismask.data.masks import mask_picture
from irismask.data.rendered.anatomy import Lighting, draw_person, draw_pose
from irismask.data.rendered.fields import Field, grid, soften, to_image
from irismask.data.rendered.painting import paint_eye
from irismask.files import write_csv
from irismask.geometry.shapes import Circle

DEFAULT_SIZE = Size(320, 240)


@dataclass(frozen=True)
class RenderedEye:
    image: NDArray[np.uint8]
    mask: NDArray[np.bool_]
    """Inside the limbus, outside the pupil and between the lids."""
    pupil: Circle
    limbus: Circle


def render_eye(seed: int, size: Size = DEFAULT_SIZE, subject: int | None = None) -> RenderedEye:
    """`subject` fixes the iris's pattern, the shades and the lashes. `seed` decides the rest, or all without it."""
    person = draw_person(np.random.default_rng([0, seed] if subject is None else [1, subject]))
    rng = np.random.default_rng([2, seed])
    pose = draw_pose(rng, person, size)
    scene, mask = paint_eye(rng, person, pose, Lighting(), size)
    return RenderedEye(_photograph(rng, scene[0], pose.limbus.r), mask, pose.pupil, pose.limbus)


def write_rendered_dataset(
    folder: Path, subjects: int, images_per_subject: int, size: Size = DEFAULT_SIZE, seed: int = 0
) -> None:
    """Write images/, masks/ and, last, manifest.csv. Each seed has subjects of its own."""
    rng = np.random.default_rng(seed)
    rows = []
    for subject in range(1, subjects + 1):
        person = int(rng.integers(2**63))
        for number in range(1, images_per_subject + 1):
            eye = render_eye(int(rng.integers(2**63)), size, person)
            name = f"s{subject:03d}_{number:02d}.png"
            write_png(folder / "images" / name, eye.image)
            write_png(folder / "masks" / name, mask_picture(eye.mask))
            rows.append({"image": f"images/{name}", "mask": f"masks/{name}", "subject": f"s{subject:03d}"})
    write_csv(folder / MANIFEST_NAME, ("image", "mask", "subject"), rows)


def _photograph(rng: np.random.Generator, scene: Field, radius: float) -> NDArray[np.uint8]:
    """Uneven light, exposure, defocus and sensor noise."""
    size = Size.of(scene)
    x, y = grid(size)
    across, down = x / size.width - rng.uniform(0.25, 0.75), y / size.height - rng.uniform(0.35, 0.75)
    light = rng.uniform(0.85, 1.2) * np.exp(-rng.uniform(0.2, 0.9) * (across**2 + down**2))
    blurred = soften(scene * light, radius * rng.uniform(0.006, 0.016))
    noisy = blurred + rng.uniform(0.004, 0.016) * rng.standard_normal(scene.shape, np.float32)
    return to_image(noisy[np.newaxis])
