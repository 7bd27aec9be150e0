import multiprocessing
import os

import pytest

from irismask.errors import UsageError
from irismask.inference import many
from irismask.inference.many import map_images
from stand_ins import Shade, describe_process


def test_workers_keep_the_order_use_one_thread_and_raise_in_turn(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "7")
    items, outcomes = [0.2, *[0.0, 0.001] * 20], []
    with pytest.raises(UsageError, match="negative"):
        for outcome in map_images(describe_process, [*items, -1, 0], Shade(), Shade, workers=2):
            outcomes.append(outcome)
    seconds, processes, openmp, opencv = zip(*outcomes, strict=True)
    assert list(seconds) == items
    assert len(set(processes) - {os.getpid()}) == 2
    assert (set(openmp), set(opencv), os.environ["OMP_NUM_THREADS"]) == ({"1"}, {1}, "7")
    assert multiprocessing.active_children() == []


def test_workers_start_only_for_a_long_job_and_a_model_that_suits_them(monkeypatch):
    def first_are_here(segmenter, count):
        outcomes = map_images(describe_process, [0.03] * count, segmenter, Shade)
        here = [next(outcomes)[1] == os.getpid() for _ in range(4)]
        outcomes.close()
        return here

    monkeypatch.setattr(many, "spare_cores", lambda: 2)
    unsuited = Shade()
    unsuited.suits_workers = False
    assert first_are_here(Shade(), 8) == first_are_here(unsuited, 1000) == [True] * 4
    assert first_are_here(Shade(), 1000)[::3] == [True, False]
    assert multiprocessing.active_children() == []
