"""The folder that Caffe needs on its PYTHONPATH. Nothing else lies here, so nothing shadows Caffe's own imports."""

from pathlib import Path

FOLDER = Path(__file__).parent
REGION_LOSS = {"module": "irismask_region", "layer": "RegionLoss"}
