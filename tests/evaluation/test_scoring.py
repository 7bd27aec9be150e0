import shutil
from pathlib import Path

import numpy as np
import pytest

from irismask import score, segment_files
from irismask.data.images import write_png
from irismask.errors import IrisMaskError, UsageError
from irismask.evaluation import scoring


def test_processes_give_the_same_scores_and_the_same_errors(tmp_path, monkeypatch):
    for number in range(7):
        for side, width in (("mine", 3 + number), ("truth", 6)):
            mask = np.zeros((20, 20), np.uint8)
            mask[5:12, 5 : 5 + width] = 255
            write_png(tmp_path / side / f"{number}.png", mask)

    in_threads = score("mine", "truth").per_image
    monkeypatch.setattr(scoring, "spare_cores", lambda: 2)
    monkeypatch.setattr(scoring, "_LEAST_FOR_A_PROCESS", 1)
    monkeypatch.setattr(scoring, "_MASKS_IN_A_CALL", 2)
    assert score("mine", "truth").per_image == in_threads
    (tmp_path / "mine/4.png").write_bytes(b"not a picture")
    with pytest.raises(IrisMaskError, match=r"4\.png"):
        score("mine", "truth")


@pytest.mark.parametrize(
    "target", ["eyes/manifest.csv", "eyes/masks/s001_01.png", "eyes", "noted.csv", "out/scores.csv"]
)
def test_the_table_of_images_replaces_only_an_earlier_one(few_eyes, target):
    shutil.copytree(few_eyes, "eyes")
    for _ in range(2):
        result = score("eyes/masks", "eyes/manifest.csv", per_image="table.csv")
    assert len(Path("table.csv").read_text().splitlines()) - 1 == len(result.per_image) == 10
    Path("noted.csv").write_text(Path("table.csv").read_text().replace("\n", ",note\n"))
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    with pytest.raises(UsageError, match="--per-image"):
        score("eyes/masks", "eyes/manifest.csv", per_image=target, out="out")
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == before


@pytest.mark.parametrize("truth", ["data/oz", "data/oz/masks"])
def test_a_known_sets_iris_value_is_used(truth):
    classes = np.repeat(np.arange(4, dtype=np.uint8), 100).reshape(20, 20)
    write_png(Path("data/oz/masks/r0.png"), classes)
    write_png(Path("mine/r0.png"), (classes == 2) * np.uint8(255))
    assert (score("mine", truth).summary.f1, score("mine", truth, iris_value=3).summary.f1) == (1, 0)
    write_png(Path("data/oz/masks/r0.png"), (classes == 2) * np.uint8(255))
    with pytest.raises(IrisMaskError, match="holds the value 2"):
        score("mine", truth)


@pytest.mark.parametrize("size", ["200000x200000", (200_000, 200_000), (0, 5), ""])
def test_an_impossible_frame_is_refused(few_eyes, size):
    with pytest.raises(UsageError, match="480x360"):
        score(few_eyes / "masks", few_eyes, size=size)


def test_folders_that_were_segmented_one_by_one_are_scored_each_against_its_own(few_eyes):
    for subject in ("s001", "s002", "s003"):
        for kind in ("images", "masks"):
            Path("eyes", kind, subject).mkdir(parents=True)
            shutil.copy(few_eyes / kind / f"{subject}_01.png", f"eyes/{kind}/{subject}/01.png")
        segment_files([f"eyes/images/{subject}"], "looped", model="wahet")
    segment_files(["eyes/images"], "at once", model="wahet")
    looped = score("looped", "eyes")
    assert (looped.summary.missing_predictions, looped.per_image) == (0, score("at once", "eyes").per_image)
