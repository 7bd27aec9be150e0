import numpy as np
import pytest

from irismask.data.images import write_png
from irismask.errors import IrisMaskError
from irismask.evaluation import scoring


def test_processes_give_the_same_scores_and_the_same_errors(tmp_path, monkeypatch):
    for number in range(7):
        for side, width in (("mine", 3 + number), ("truth", 6)):
            mask = np.zeros((20, 20), np.uint8)
            mask[5:12, 5 : 5 + width] = 255
            write_png(tmp_path / side / f"{number}.png", mask)

    def score():
        return scoring.score_masks(tmp_path / "mine", tmp_path / "truth", split=None, iris_value=None, frame=None)

    in_threads = score()
    monkeypatch.setattr(scoring, "spare_cores", lambda: 2)
    monkeypatch.setattr(scoring, "_LEAST_FOR_A_PROCESS", 1)
    monkeypatch.setattr(scoring, "_MASKS_IN_A_CALL", 2)
    assert score() == in_threads
    (tmp_path / "mine/4.png").write_bytes(b"not a picture")
    with pytest.raises(IrisMaskError, match=r"4\.png"):
        score()
