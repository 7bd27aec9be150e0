"""The one Python layer that irismask has. No module that a prototxt names is ever imported."""

import torch
from torch import Tensor

from irismask.caffeio.caffe_pb2 import FillerParameter
from irismask.engines.checks import require
from irismask.engines.torch.layers.operation import Operation, Setup
from irismask.nets.python_layers import REGION_LOSS, irismask_region


def python(setup: Setup) -> Operation:
    settings = setup.layer.python_param
    is_ours = {"module": settings.module, "layer": settings.layer} == REGION_LOSS
    require(is_ours, "the torch engine runs no Python layer but irismask's region loss. Use the caffe engine.")
    require(settings.param_str.isdecimal(), "its `param_str` must be the number of warm-up images.")
    require(setup.image()[1] == irismask_region.CHANNELS, f"its bottom must have {irismask_region.CHANNELS} channels.")
    seen = setup.add_blob((1,), FillerParameter(), learned=False)

    def run(output: Tensor, labels: Tensor) -> Tensor:
        arrays = (x.detach().float().cpu().numpy() for x in (output, labels))
        loss, gradient = irismask_region.region_loss(next(arrays), next(arrays), seen.item(), int(settings.param_str))
        seen.add_(len(output))
        # A term that is 0, and has this gradient.
        return loss + ((output - output.detach()) * torch.from_numpy(gradient).to(output.device)).sum()

    return Operation(run, [(1,)])
