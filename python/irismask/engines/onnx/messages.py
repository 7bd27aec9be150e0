"""ONNX's protobuf messages.

`import onnx` takes several times as long as the rest of the engine's start, for number types that are not used here.
So its generated module, which needs only protobuf, is loaded alone. A later `import onnx` gets the same messages.
"""

from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from types import ModuleType
from typing import TYPE_CHECKING

__all__ = ["proto"]


def _load_alone(package: str, name: str) -> ModuleType:
    parent = find_spec(package)
    spec = parent and PathFinder.find_spec(f"{package}.{name}", parent.submodule_search_locations)
    if not (spec and spec.loader):
        raise ImportError(f"{package}.{name} was not found")
    module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


if TYPE_CHECKING:
    from onnx import onnx_ml_pb2 as proto
else:
    proto = _load_alone("onnx", "onnx_ml_pb2")
