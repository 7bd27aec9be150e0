"""IRISSEG-CC's ground truth: MATLAB files with circles for the pupil, the limbus and both eyelids."""

import re
from pathlib import Path, PurePath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from irismask.data.frames import Size
from irismask.errors import IrisMaskError

SUFFIX = ".mat"
IRIS_ENDING = "_segmentation_circles"
IRIS_FOLDER = "manual_segmentation"
_LIDS_ENDING = "_eyelids_circles"
_LIDS_FOLDER = "manual_occlusion_eyelids"
_PUBLISHED_SIZES = {r"S1\d{3}[LR]\d\d": Size(320, 280), r"u\d{4}s\d{4}_ir_[lr]_\d{4}": Size(640, 480)}


def is_circle_file(path: PurePath) -> bool:
    return path.suffix.lower() == SUFFIX


def is_iris_file(path: Path) -> bool:
    """Tells the file that stands for an image from its eyelids' file, and from anybody's other MATLAB files."""
    if not is_circle_file(path) or path.stem.endswith(_LIDS_ENDING):
        return False
    return path.stem.endswith(IRIS_ENDING) or path.parent.name.endswith(IRIS_FOLDER) or eyelids_file(path).is_file()


def eyelids_file(path: Path) -> Path:
    """Beside the iris's file if it is there, else in the folder where the package has it."""
    name = f"{path.stem.removesuffix(IRIS_ENDING)}{_LIDS_ENDING}{path.suffix}"
    if (beside := path.with_name(name)).is_file():
        return beside
    return Path(*(part.replace(IRIS_FOLDER, _LIDS_FOLDER) for part in path.parent.parts), name)


def published_size(path: PurePath) -> Size | None:
    """The files state no size, but all images of CASIA-Iris-Interval have one, and so have BioSec's."""
    return next((size for name, size in _PUBLISHED_SIZES.items() if re.match(name, path.stem, re.IGNORECASE)), None)


def read_circle_mask(path: Path, size: Size) -> NDArray[np.bool_]:
    """What lies outside the pupil, inside the limbus and inside both eyelids' circles."""
    pupil, limbus = _read_circles(path, "pupil", "iris")
    if not (lids := eyelids_file(path)).is_file():
        raise IrisMaskError(f"{path} lacks its eyelids: {lids} is not there. Unpack both of IRISSEG-CC's folders.")
    upper, lower = _read_circles(lids, "upper_eyelid", "lower_eyelid")
    rows, columns = np.ogrid[1 : size.height + 1, 1 : size.width + 1]  # MATLAB counts from 1.

    def beyond(circle: NDArray[np.float64]) -> NDArray[np.float64]:
        """Positive outside, and 0 on the circle, which counts as iris."""
        x, y, radius = circle
        return np.asarray((columns - x) ** 2 + ((rows - y) ** 2 - radius**2))

    return (beyond(pupil) >= 0) & (beyond(limbus) <= 0) & (beyond(upper) <= 0) & (beyond(lower) <= 0)


def _read_circles(path: Path, *names: str) -> list[NDArray[np.float64]]:
    """Each as x, y and the radius."""
    try:
        variables = _read_variables(path)
    except Exception as error:  # Both readers raise many kinds of error on damaged files.
        raise IrisMaskError(f"{path} cannot be read as a MATLAB file ({error}). Put a whole copy there.") from error
    for name, part in (("pupil", "PUPIL"), ("iris", "SCLERA")):
        if {f"CC_{part}", f"RADIO_{part}"} <= variables.keys():  # CASIA's files give centres as (row, column).
            variables[name] = np.append(variables[f"CC_{part}"][::-1], variables[f"RADIO_{part}"])
    circles = [variables.get(name, np.zeros(0)) for name in names]
    for name, circle in zip(names, circles, strict=True):
        if circle.size != 3 or circle.dtype.kind not in "uif" or not np.isfinite(circle).all() or circle[2] <= 0:
            raise IrisMaskError(
                f"{path} holds no circle named {name}. IRISSEG-CC's files give {' and '.join(names)}, "
                "each as x, y and a radius."
            )
    return [circle.astype(np.float64) for circle in circles]


def _read_variables(path: Path) -> dict[str, NDArray[Any]]:
    # Imported here, as they would slow the start of every command.
    from scipy.io.matlab import loadmat, matfile_version

    if matfile_version(str(path), appendmat=False)[0] < 2:
        return {name: np.ravel(value) for name, value in loadmat(str(path), appendmat=False).items()}
    import h5py

    with h5py.File(path, "r") as content:  # MATLAB's v7.3 is HDF5.
        return {name: np.ravel(value) for name, value in content.items() if isinstance(value, h5py.Dataset)}
