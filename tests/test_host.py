"""A program that imports irismask keeps its global settings."""

import os
import subprocess
import sys
import threading
from contextlib import contextmanager

import numpy as np
import pytest
from PIL import Image

from irismask.data.images import read_image
from irismask.engines.torch.kernels import allocator
from irismask.host import BorrowedSetting, claim_process

HOST = """
import logging, os, random, signal, sys, warnings
import cv2, numpy as np, onnxruntime, scipy.ndimage, scipy.optimize, scipy.signal, torch
from PIL import Image

def state():
    return dict(
        environment=dict(os.environ), filters=list(warnings.filters), limit=Image.MAX_IMAGE_PIXELS,
        threads=(cv2.getNumThreads(), torch.get_num_threads()), errors=np.geterr(), path=list(sys.path),
        signals=[signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)], folder=os.getcwd(),
        random=(random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()),
        logging=(logging.root.level, list(logging.root.handlers)), gradients=torch.is_grad_enabled(),
        precision=torch.backends.mkldnn.matmul.fp32_precision,
    )

before = state()
import irismask
for model, engine in (("lite", "onnx"), ("lite", "torch"), ("lite", "caffe"), ("caht", None)):
    with irismask.load(model, engine) as segmenter:
        segmenter(sys.argv[1]).limbus
print(*(name for name, value in state().items() if value != before[name]))
"""


@pytest.fixture
def picture(tmp_path):
    Image.new("L", (80, 60), 7).save(tmp_path / "a.png")
    return tmp_path / "a.png"


def test_segmenting_changes_none(picture):
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("GOMP", "IRISMASK_OWN"))}
    done = subprocess.run([sys.executable, "-c", HOST, picture], env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stdout.split()) == (0, []), done.stderr


@pytest.mark.parametrize("suffix", [".png", ".tif", ".gif", ".webp"])
def test_an_image_above_pillows_limit_is_read_and_the_limit_stays(tmp_path, monkeypatch, suffix):
    Image.new("L", (80, 60), 7).save(path := tmp_path / f"a{suffix}", lossless=True)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    np.testing.assert_array_equal(read_image(path), np.full((60, 80), 7))
    assert Image.MAX_IMAGE_PIXELS == 100


def test_malloc_is_tuned_only_in_irismasks_own_process(monkeypatch):
    opened = []
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(allocator.platform, "libc_ver", lambda: opened.append("libc") or ("other", ""))
    allocator.keep_freed_memory()
    assert not opened
    claim_process()
    allocator.keep_freed_memory()
    assert opened


def test_a_borrowed_setting_is_given_back_by_the_last_thread_to_leave():
    events, has_entered, may_leave = [], threading.Event(), threading.Event()

    @contextmanager
    def change():
        events.append("changed")
        yield
        events.append("restored")

    def borrow():
        with setting:
            has_entered.set()
            may_leave.wait()

    setting, other = BorrowedSetting(change), threading.Thread(target=borrow)
    with setting:
        other.start()
        has_entered.wait()
    meanwhile = list(events)
    may_leave.set()
    other.join()
    assert (meanwhile, events) == (["changed"], ["changed", "restored"])
