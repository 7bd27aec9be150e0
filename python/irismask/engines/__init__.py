"""The engines that run Caffe's files. Each is imported only when it is asked for."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

from irismask.errors import IrisMaskError, UsageError

if TYPE_CHECKING:
    from irismask.engines.base import Engine

TRAINING_ENGINES = ("caffe", "torch")
ENGINES = (*TRAINING_ENGINES, "onnx")
ONNX_ONLY_PREDICTS = "The onnx engine only predicts. To train or to finalise, use --engine caffe or --engine torch."


def installed_engines() -> list[str]:
    """The engines whose packages or programs are present, in the order of ENGINES. None is imported or tried."""
    return [name for name in ENGINES if _is_installed(name)]


def first_installed(*names: str) -> str | None:
    return next(filter(_is_installed, names), None)


def _is_installed(name: str) -> bool:
    if name == "caffe":
        from irismask.engines.caffe.locate import find_binary

        try:
            return find_binary() is not None
        except IrisMaskError:
            return False
    return all(map(find_spec, ("onnx", "onnxruntime") if name == "onnx" else ("torch",)))


def load_trainer(name: str, *, mixed_precision: bool = False) -> Engine:
    """An engine that trains and gathers statistics. Any other is refused before a run is prepared or changed.

    So is torch beside a GPU that it cannot use, where a training would take days for hours.
    """
    if name == "onnx":
        raise UsageError(ONNX_ONLY_PREDICTS)
    engine = load_engine(name, mixed_precision=mixed_precision)
    if name == "torch":
        from irismask.engines.torch.device import unusable_gpu

        if problem := unusable_gpu():
            raise IrisMaskError(problem)
    return engine


def load_engine(name: str, *, mixed_precision: bool = False, rewrites: bool = True) -> Engine:
    if name == "caffe":
        from irismask.engines.caffe.engine import CaffeEngine

        if mixed_precision:
            raise UsageError("Caffe computes in float32 only. Mixed precision needs the torch engine.")
        return CaffeEngine()
    if name == "torch":
        if not _is_installed(name):
            raise IrisMaskError("The torch engine needs PyTorch. Run `pip install torch`, or use --engine caffe.")
        from irismask.engines.torch.engine import TorchEngine

        return TorchEngine(rewrites=rewrites, precision="mixed" if mixed_precision else "float32")
    if name == "onnx":
        if mixed_precision:
            raise UsageError("The onnx engine computes in float32 only. Mixed precision needs the torch engine.")
        try:
            from irismask.engines.onnx.engine import OnnxEngine
        except ImportError as error:
            if (error.name or "").startswith("irismask"):
                raise
            raise IrisMaskError(
                f"The onnx engine needs ONNX Runtime and onnx ({error}). Run `pip install onnxruntime onnx`, "
                "or use --engine caffe or --engine torch."
            ) from error
        return OnnxEngine()
    raise UsageError(f"There is no engine named {name!r}. Choose one of: {', '.join(ENGINES)}.")
