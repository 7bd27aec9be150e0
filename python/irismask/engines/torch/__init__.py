"""The torch engine: Caffe's files, run by PyTorch."""

import os

# OpenMP's threads spin while they wait for each other, which makes a step over ten times slower when another program
# takes one of their cores. A short spin costs nothing on idle ones. OpenMP reads this when torch is first imported.
if not {"OMP_WAIT_POLICY", "GOMP_SPINCOUNT"} & os.environ.keys():
    os.environ["GOMP_SPINCOUNT"] = "1000"
    try:
        import torch  # noqa: F401
    finally:
        del os.environ["GOMP_SPINCOUNT"]
