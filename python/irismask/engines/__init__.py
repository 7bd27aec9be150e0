"""The engines that run Caffe's files. Each is imported only when it is asked for."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

from irismask.errors import IrisMaskError, UsageError

if TYPE_CHECKING:
    from irismask.engines.base import Engine

ENGINES = ("caffe", "torch")


def load_engine(name: str, *, mixed_precision: bool = False, rewrites: bool = True) -> "Engine":
    if name == "caffe":
        from irismask.engines.caffe.engine import CaffeEngine

        if mixed_precision:
            raise UsageError("Caffe computes in float32 only. Mixed precision needs the torch engine.")
        return CaffeEngine()
    if name == "torch":
        if find_spec("torch") is None:
            raise IrisMaskError(
                "The torch engine needs PyTorch. Run `pip install '.[torch]'` in irismask's folder, "
                "or use --engine caffe."
            )
        from irismask.engines.torch.engine import TorchEngine

        return TorchEngine(rewrites=rewrites, precision="mixed" if mixed_precision else "float32")
    raise UsageError(f"There is no engine named {name!r}. Choose one of: {', '.join(ENGINES)}.")
