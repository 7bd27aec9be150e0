"""Finding a Caffe: the user's own, or the one that `irismask setup-caffe` installs."""

import os
import platform
import shutil
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_cache_path

from irismask.errors import IrisMaskError

INSTALLED_MARK = ".installed"


@dataclass(frozen=True)
class CaffeInstall:
    binary: Path
    python: Path
    """The interpreter that can import pycaffe."""


def managed_prefix() -> Path:
    return user_cache_path("irismask") / "caffe"


def require_supported_platform() -> None:
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        raise IrisMaskError(
            f"There is no prebuilt Caffe for {platform.system()} on {platform.machine()}, only for Linux on x86-64. "
            "Use the torch engine (ENGINE=torch, or --engine torch), which runs the same files, "
            "or name a Caffe of your own in IRISMASK_CAFFE."
        )


def find_binary() -> Path | None:
    """Look at IRISMASK_CAFFE, then for irismask's own install, then on PATH."""
    if os.environ.get("IRISMASK_CAFFE"):
        return _named_program("IRISMASK_CAFFE")
    if (managed_prefix() / INSTALLED_MARK).exists():
        return managed_prefix() / "bin" / "caffe"
    on_path = shutil.which("caffe")
    # `make setup` links .venv/bin/caffe to irismask's own install, which counts only once it is whole.
    return Path(on_path).absolute() if on_path and managed_prefix() not in Path(on_path).resolve().parents else None


def find_caffe() -> CaffeInstall:
    binary = find_binary()
    if binary is None:
        require_supported_platform()
        raise IrisMaskError(
            "Caffe is not installed. Run `irismask setup-caffe`, or set IRISMASK_CAFFE to your own `caffe` binary."
        )
    if os.environ.get("IRISMASK_CAFFE_PYTHON"):
        return CaffeInstall(binary, _named_program("IRISMASK_CAFFE_PYTHON"))
    # A conda environment or a system package keeps the interpreter beside the binary.
    python = shutil.which("python", path=binary.parent) or shutil.which("python3", path=binary.parent)
    return CaffeInstall(binary, Path(python or "python"))


def _named_program(variable: str) -> Path:
    program = shutil.which(os.environ[variable])
    if program is None:
        raise IrisMaskError(
            f"{variable} is set to {os.environ[variable]}, which is not a program. Correct or unset it."
        )
    return Path(program).absolute()
