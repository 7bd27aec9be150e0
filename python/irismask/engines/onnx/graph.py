"""An ONNX graph, written a node at a time."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from irismask.engines.base import Shape
from irismask.engines.onnx.messages import proto
from irismask.engines.reach import reaching

Attribute = int | float | str | Sequence[int]

FLOAT, INT64 = proto.TensorProto.FLOAT, proto.TensorProto.INT64
OPSET, _IR_VERSION = 17, 8
_LARGEST_COPIED_BYTES = 2**22


@dataclass(frozen=True)
class Tensor:
    name: str
    shape: Shape


ABSENT = Tensor("", ())
"""Stands for an optional input that is left out."""


class OnnxGraph:
    def __init__(self, name: str) -> None:
        self.name = name
        self.scope = ""
        """Starts the names of new tensors, so that a viewer or a profiler shows which layer they are from."""
        self.inputs: list[Tensor] = []
        self.outputs: list[Tensor] = []
        self._nodes: list[proto.NodeProto] = []
        self._constants: dict[str, NDArray[Any]] = {}
        self._shapes: dict[str, Shape] = {}
        self._numbers = count()

    def input(self, name: str, shape: Shape) -> Tensor:
        self.inputs.append(Tensor(name, shape))
        return self.inputs[-1]

    def output(self, name: str, x: Tensor) -> None:
        # A layer that works in place on an input has the input's name for its top.
        name += "_out" * any(name == each.name for each in self.inputs)
        self._nodes.append(_node("Identity", [x], [name], {}))
        self.outputs.append(Tensor(name, x.shape))

    def floats(self, values: float | NDArray[Any]) -> Tensor:
        return self._constant(np.asarray(values, "<f4", order="C"))

    def integers(self, values: Sequence[int] | NDArray[Any]) -> Tensor:
        return self._constant(np.asarray(values, "<i8", order="C"))

    def apply(self, operator: str, *inputs: Tensor, **attributes: Attribute) -> Tensor:
        """Add a node whose output has the shape of its first input."""
        return self.shaped([inputs[0].shape], operator, *inputs, **attributes)[0]

    def shaped(self, shapes: Sequence[Shape], operator: str, *inputs: Tensor, **attributes: Attribute) -> list[Tensor]:
        """Add a node with outputs of these shapes."""
        outputs = [Tensor(self._new_name(), shape) for shape in shapes]
        self._nodes.append(_node(operator, inputs, [output.name for output in outputs], attributes))
        self._shapes.update((output.name, output.shape) for output in outputs)
        return outputs

    def reshape(self, x: Tensor, *sides: int) -> Tensor:
        """One side may be −1."""
        shape = tuple(side if side > 0 else math.prod(x.shape) // -math.prod(sides) for side in sides)
        return self.shaped([shape], "Reshape", x, self.integers(shape))[0]

    def stages(self) -> list[OnnxGraph]:
        """What only the first input reaches, then the rest. The first's outputs are further inputs of the second."""
        names = [x.name for x in self.inputs]
        reached = reaching(names, ((node.input, node.output) for node in self._nodes))
        is_early = [reached[node.output[0]] <= {*names[:1]} for node in self._nodes]
        early = [node for node, flag in zip(self._nodes, is_early, strict=True) if flag]
        late = [node for node, flag in zip(self._nodes, is_early, strict=True) if not flag]
        read_late = {name for node in late for name in node.input}
        shared = [Tensor(name, self._shapes[name]) for node in early for name in node.output if name in read_late]
        if is_early[-1] or not shared:
            return [self]
        return [self._part(early, self.inputs[:1], shared), self._part(late, self.inputs + shared, self.outputs)]

    def large_weights(self) -> dict[str, NDArray[Any]]:
        """ONNX Runtime reads an input where it lies, but copies and reorders a weight several times as it starts."""
        return {name: array for name, array in self._constants.items() if _is_large(array)}

    def model(self, as_inputs: Collection[str] = ()) -> proto.ModelProto:
        """The weights named in `as_inputs` are left out, and become further inputs."""
        inputs = map(_declared, [*self.inputs, *(Tensor(name, self._constants[name].shape) for name in as_inputs)])
        graph = proto.GraphProto(name=self.name, node=self._nodes, input=inputs, output=map(_declared, self.outputs))
        opset = proto.OperatorSetIdProto(version=OPSET)
        model = proto.ModelProto(ir_version=_IR_VERSION, opset_import=[opset], graph=graph)
        for name, array in self._constants.items():
            if name not in as_inputs:
                kind = FLOAT if array.dtype.kind == "f" else INT64
                model.graph.initializer.add(name=name, dims=array.shape, data_type=kind, raw_data=array.tobytes())
        return model

    def _part(self, nodes: list[proto.NodeProto], inputs: list[Tensor], outputs: list[Tensor]) -> OnnxGraph:
        part, read = OnnxGraph(self.name), {name for node in nodes for name in node.input}
        part.inputs, part.outputs, part._nodes = inputs, outputs, nodes
        part._constants = {name: array for name, array in self._constants.items() if name in read}
        return part

    def _constant(self, array: NDArray[Any]) -> Tensor:
        tensor = Tensor(self._new_name(), array.shape)
        self._constants[tensor.name] = array
        return tensor

    def _new_name(self) -> str:
        return f"{self.scope}:{next(self._numbers)}"


def _is_large(array: NDArray[Any]) -> bool:
    return array.dtype.kind == "f" and array.nbytes > _LARGEST_COPIED_BYTES


def _declared(tensor: Tensor) -> proto.ValueInfoProto:
    shape = proto.TensorShapeProto(dim=[proto.TensorShapeProto.Dimension(dim_value=side) for side in tensor.shape])
    kind = proto.TypeProto(tensor_type=proto.TypeProto.Tensor(elem_type=FLOAT, shape=shape))
    return proto.ValueInfoProto(name=tensor.name, type=kind)


def _node(
    operator: str, inputs: Sequence[Tensor], outputs: Sequence[str], attributes: dict[str, Attribute]
) -> proto.NodeProto:
    node = proto.NodeProto(name=outputs[0], op_type=operator, input=[x.name for x in inputs], output=outputs)
    kinds = proto.AttributeProto
    for name, value in attributes.items():
        if isinstance(value, int):
            node.attribute.add(name=name, type=kinds.INT, i=value)
        elif isinstance(value, float):
            node.attribute.add(name=name, type=kinds.FLOAT, f=value)
        elif isinstance(value, str):
            node.attribute.add(name=name, type=kinds.STRING, s=value.encode())
        else:
            node.attribute.add(name=name, type=kinds.INTS, ints=value)
    return node
