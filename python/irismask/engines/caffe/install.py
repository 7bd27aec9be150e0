"""Installing conda-forge's CPU build of Caffe 1.0, with no compiler, conda or root."""

import asyncio
import shutil
from pathlib import Path

from filelock import FileLock

from irismask.engines.caffe.locate import INSTALLED_MARK, managed_prefix, require_supported_platform
from irismask.errors import IrisMaskError

_CAFFE = "caffe ==1.0 py38h651ffd7_210"
# The package's own list of dependencies does not solve, and does not pin the OpenCV that its binaries link.
_LEFT_OUT = {"scikit-image", "opencv", "ipython", "pandas", "matplotlib-base", "networkx", "h5py", "python-leveldb"}
_ADDED = ["libopencv 4.3.*", "scikit-image 0.16.*", "leveldb", "numpy 1.19.*"]


def install_caffe() -> Path:
    """Download Caffe into the user's cache unless it is there, and return its prefix."""
    require_supported_platform()
    prefix = managed_prefix()
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(prefix.with_suffix(".lock")):
        if not (prefix / INSTALLED_MARK).exists():
            shutil.rmtree(prefix, ignore_errors=True)
            try:
                asyncio.run(_download(prefix))
            except Exception as error:  # rattler's errors share no base class
                raise IrisMaskError(
                    f"Caffe could not be installed from conda-forge: {error}\n"
                    "Check the connection and the free disk space, then run `irismask setup-caffe` again."
                ) from error
            (prefix / INSTALLED_MARK).touch()
    return prefix


async def _download(prefix: Path) -> None:
    import rattler

    channels = ["conda-forge"]
    gateway = rattler.Gateway()
    found = await gateway.query(channels, ["linux-64"], [_CAFFE], recursive=False)
    caffe = next(record for records in found for record in records)
    specs = [spec for spec in caffe.depends if spec.split()[0] not in _LEFT_OUT] + _ADDED
    records = await rattler.solve(channels, specs, gateway=gateway, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install([*records, caffe], prefix, show_progress=False)
