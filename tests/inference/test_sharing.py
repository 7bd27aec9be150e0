"""Threads and forked processes that share a segmenter get what serial calls get."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import irismask
from irismask.data.frames import Size
from irismask.data.rendered import render_eye
from irismask.engines import ENGINES
from irismask.engines.caffe import worker
from irismask.errors import IrisMaskError
from irismask.runs import DEPLOY_NET

EYES = [render_eye(seed, Size(80, 60)).image for seed in range(4)]

FORKING = """
import os, signal, sys, threading
import numpy as np
import irismask

images = np.random.default_rng(0).integers(0, 256, (2, 49, 65), np.uint8)
segmenter = irismask.load(sys.argv[1], sys.argv[2], samples=2)
expected = [segmenter(image).probability for image in images]

def check(number):
    # Rounding, which depends on the number of threads, flips a few pooling windows.
    assert np.median(abs(segmenter(images[number]).probability - expected[number])) < 1e-5
    assert np.median(abs(expected[0] - expected[1])) > 1e-4

def hold():
    with segmenter._net.held():
        is_held.set()
        may_go.wait()

is_held, may_go = threading.Event(), threading.Event()
threading.Thread(target=hold).start()
is_held.wait()
if not (child := os.fork()):
    signal.alarm(100)
    check(0)
    segmenter.close()
    sys.exit(0)
may_go.set()
check(1)
assert os.waitpid(child, 0)[1] == 0
check(0)
"""


def assert_threads_agree(segmenter):
    serial = [segmenter(eye).probability for eye in EYES]
    assert not np.array_equal(serial[0], serial[1])
    with ThreadPoolExecutor(4) as threads:
        np.testing.assert_array_equal([result.probability for result in threads.map(segmenter, EYES * 2)], serial * 2)


@pytest.mark.parametrize("engine", ENGINES)
def test_threads_share_monte_carlo_sampling(run, engine):
    with irismask.load(run.folder, engine, samples=2) as segmenter:
        assert_threads_agree(segmenter)


@pytest.mark.parametrize(("model", "engine"), [*(("lite", engine) for engine in ENGINES), ("caht", None)])
def test_threads_share_the_other_kinds(model, engine):
    with irismask.load(model, engine) as segmenter:
        assert_threads_agree(segmenter)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="no fork")
@pytest.mark.parametrize("engine", ENGINES)
def test_parent_and_child_go_on_after_a_fork_while_another_thread_holds_the_net(run, engine):
    with_thread_pools = {**os.environ, "OMP_NUM_THREADS": "2"}
    subprocess.run([sys.executable, "-c", FORKING, run.folder, engine], env=with_thread_pools, check=True, timeout=200)


def test_after_ctrl_c_caffe_answers_for_the_next_image(run, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    with irismask.load(run.folder, "caffe", samples=1) as segmenter:
        expected = segmenter(EYES[1]).probability
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(worker, "receive", interrupt)
            segmenter(EYES[0])
        np.testing.assert_array_equal(segmenter(EYES[1]).probability, expected)


def test_a_model_edited_after_loading_is_not_taken_for_the_loaded_one(run):
    with irismask.load(run.folder, "onnx") as segmenter, (run.folder / DEPLOY_NET).open("a") as deploy:
        print("# edited", file=deploy, flush=True)
        with pytest.raises(IrisMaskError, match="changed since it was loaded"):
            segmenter.identity  # noqa: B018
