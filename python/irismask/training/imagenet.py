"""VGG-16's ImageNet weights, as the FCN's layers."""

import os

import numpy as np
from numpy.typing import NDArray

from irismask.caffeio.weights import Weights
from irismask.errors import IrisMaskError
from irismask.nets.fcn import MEAN
from irismask.nets.segnet import VGG_STAGES

REPOSITORY = "timm/vgg16.tv_in1k"
_RGB_MEAN, _RGB_DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


def download_vgg16() -> Weights:
    """From Hugging Face's cache, or else from its server (530 MB)."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from safetensors.numpy import load_file

    path = try_to_load_from_cache(REPOSITORY, "model.safetensors")
    try:
        tensors = load_file(path if isinstance(path, str) else hf_hub_download(REPOSITORY, "model.safetensors"))
    except Exception as error:  # The hub's HTTP client, its cache and the reader each have errors of their own.
        raise IrisMaskError(
            f"{REPOSITORY} could not be fetched from Hugging Face ({error}). "
            "Give --weights your own VGG-16 caffemodel, or `none` to start at random."
        ) from error
    return from_timm(tensors)


def from_timm(tensors: dict[str, NDArray[np.float32]]) -> Weights:
    """timm's net takes RGB, standardised. Ours takes BGR of 0 to 255, less Caffe's mean."""
    sources, place = {"fc6": "pre_logits.fc1", "fc7": "pre_logits.fc2"}, 0
    for stage, (units, _) in VGG_STAGES.items():
        sources |= {f"conv{stage}_{unit + 1}": f"features.{place + 2 * unit}" for unit in range(units)}
        place += 2 * units + 1  # timm numbers the ReLUs and the pool too
    weights = {name: [tensors[f"{source}.weight"], tensors[f"{source}.bias"]] for name, source in sources.items()}
    kernel, bias = weights["conv1_1"]
    per_level = kernel / (255 * _RGB_DEVIATION)[:, None, None]
    mean_offset = per_level.sum((2, 3)) @ (np.array(MEAN[::-1]) - 255 * _RGB_MEAN)
    weights["conv1_1"] = [per_level[:, ::-1].astype(np.float32), (bias + mean_offset).astype(np.float32)]
    return weights
