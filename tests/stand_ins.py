"""A model that needs no training, in a module that worker processes can import.

Run as a script, it is the command line with this model in place of any other.
"""

import os
import signal
import time

import cv2
import numpy as np

from irismask.errors import UsageError
from irismask.inference.result import Result
from irismask.inference.segmenter import Segmenter

IRIS, FATAL, ENDLESS = 100, 1, 2
"""The iris's shade, and shades of the first pixel that kill or hang the process."""


class Shade(Segmenter):
    suits_workers = True

    def __init__(self, *_, seed=0, **__):
        self._seed = seed

    @property
    def identity(self):
        return f"shade {self._seed}"

    def segment(self, image):
        if image[0, 0] == FATAL:
            os.kill(os.getpid(), signal.SIGKILL)
        if image[0, 0] == ENDLESS:
            time.sleep(60)
        return Result(image, image == IRIS, np.float32(image == IRIS))


def describe_process(_, seconds):
    if seconds < 0:
        raise UsageError("negative")
    time.sleep(seconds)
    return seconds, os.getpid(), os.environ.get("OMP_NUM_THREADS"), cv2.getNumThreads()


if __name__ == "__main__":
    from irismask.cli.main import main
    from irismask.inference import models

    models.load = Shade
    main()
