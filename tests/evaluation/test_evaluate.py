import csv
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from irismask.caffeio.weights import read_weights, write_weights
from irismask.metrics import METRICS


def picture(path):
    return np.asarray(Image.open(path))


def summary_of(run):
    return json.loads((run / "summary.json").read_text())


def test_a_net_learns_is_saved_is_loaded_and_predicts(irismask, moved, eyes):
    irismask("evaluate", moved)
    summary = summary_of(moved)
    assert (summary["images"], summary["subjects_seen_in_training"], summary["samples"]) == (12, 0, 8)
    assert summary["f1"] > 0.55  # calling everything iris gives about 0.2
    assert summary["uncertainty_auroc"] > 0.7
    with (moved / "scores.csv").open() as file:
        assert np.mean([float(row["f1"]) for row in csv.DictReader(file)]) == pytest.approx(summary["f1"])

    scored = json.loads(irismask("score", moved, eyes, "--split", moved / "split.csv", "--json").stdout)
    for key in ("images", *METRICS, *(f"{metric}_std" for metric in METRICS)):
        assert scored[key] == pytest.approx(summary[key])

    name = "images/s020_01.png"
    mask, truth = picture(moved / "masks" / name) > 0, picture(eyes / "masks/s020_01.png") > 0
    overlay = picture(moved / "overlays" / name)
    np.testing.assert_array_equal((overlay == (0, 255, 0)).all(axis=2), mask & ~truth)
    np.testing.assert_array_equal((overlay == (255, 0, 0)).all(axis=2), truth & ~mask)
    np.testing.assert_array_equal(picture(moved / "probability" / name) > 127, mask)
    assert picture(moved / "uncertainty" / name).any()


def test_a_dataset_that_has_moved_is_found_with_data(irismask, moved, eyes):
    record = moved / "run.json"
    record.write_text(record.read_text().replace(str(eyes), "/gone/eyes"))
    assert "--data" in irismask("evaluate", moved, status=2).stderr
    irismask("evaluate", moved, "--data", eyes.parent, "--samples", 1)
    assert summary_of(moved)["images"] == 12


def test_a_manifest_that_points_outside_its_folder_writes_only_inside_the_run(irismask, eyes, tmp_path):
    shutil.copytree(eyes, tmp_path / "eyes")
    (tmp_path / "lists").mkdir()
    rows = [f"../eyes/images/s00{n}_01.png,../eyes/masks/s00{n}_01.png,{n}" for n in (1, 2)]
    (tmp_path / "lists/mine.csv").write_text("\n".join(["image,mask,subject", *rows]))
    irismask("train", "basic", "lists/mine.csv", "--size", "24x18", "--iterations", 1)
    irismask("evaluate", "--net", "basic", "--dataset", "lists/mine.csv")
    assert (tmp_path / "runs/basic-mine/masks/eyes/images/s002_01.png").exists()


def test_scoring_on_training_subjects_is_labelled(irismask, moved):
    split = moved / "split.csv"
    split.write_text(split.read_text().replace("s001,train", "s001,test"))
    assert "1 of the test subjects were also trained on" in irismask("evaluate", moved, "--samples", 1).stderr


def test_a_collapsed_net_is_called_so(irismask, moved):
    weights = read_weights(moved / "weights.caffemodel")
    weights["dense_softmax_inner_prod"][1][0] = 1e3
    write_weights(moved / "weights.caffemodel", weights)
    assert "collapsed" in irismask("evaluate", moved, "--samples", 1).stderr


def test_a_known_set_is_scored_in_the_papers_frame_beside_its_figure(irismask, eyes, tmp_path):
    for kind, prefix in (("images", ""), ("masks", "OperatorA_")):
        (tmp_path / "data/casia4i" / kind).mkdir(parents=True)
        for subject in range(1, 6):
            shutil.copy(
                eyes / kind / f"s00{subject}_01.png", tmp_path / f"data/casia4i/{kind}/{prefix}S100{subject}R01.png"
            )
    irismask("train", "basic", "casia4i", "--size", "24x18", "--iterations", 1)
    printed = irismask("evaluate", "--net", "basic", "--dataset", "casia4i").stdout
    assert [text for text in ("0.9072", "scored at 480x360", "casia4i (partial)") if text not in printed] == []


def test_many_runs_make_one_table_and_a_broken_one_is_named(moved, repository, tmp_path):
    command = [sys.executable, repository / "tools/evaluate_runs.py", "--samples", "1", "--csv", tmp_path / "all.csv"]
    done = subprocess.run([*command, tmp_path / "absent", moved], capture_output=True, text=True)
    assert (done.returncode, f"There is no model {tmp_path / 'absent'}" in done.stderr) == (1, True)
    with (tmp_path / "all.csv").open() as file:
        (row,) = csv.DictReader(file)
    assert float(row["f1"]) == summary_of(moved)["f1"]
    assert f"{summary_of(moved)['f1']:.4f}" in done.stdout


def test_finalised_statistics_are_the_mean_over_the_training_images(irismask, moved, tmp_path):
    other = shutil.copytree(moved, tmp_path / "other")
    irismask("finalise", moved)
    irismask("finalise", other, "--engine", "torch")
    weights, from_torch = (read_weights(run / "finalised/weights.caffemodel") for run in (moved, other))
    assert weights["conv1_bn"][2] == 48
    for layer in ("conv1_bn", "conv_decode1_bn"):
        np.testing.assert_allclose(from_torch[layer][1], weights[layer][1], rtol=1e-2)
    irismask("evaluate", moved / "finalised")
    summary = summary_of(moved / "finalised")
    assert summary["statistics"] == "finalised"
    assert summary["f1"] > 0.3


def test_a_missing_prediction_counts_as_empty(irismask, eyes, tmp_path):
    shutil.copytree(eyes / "masks", tmp_path / "mine", ignore=shutil.ignore_patterns("*_03.png"))
    summary = json.loads(irismask("score", "mine", eyes / "masks", "--json").stdout)
    assert (summary["images"], summary["missing_predictions"], summary["f1"]) == (60, 20, pytest.approx(2 / 3))


def test_a_prediction_of_another_size_needs_a_frame(irismask, eyes, tmp_path):
    truth = eyes / "masks/s001_01.png"
    Image.open(truth).resize((260, 196), Image.Resampling.NEAREST).save(tmp_path / "large.png")
    assert "260x196, but its truth" in irismask("score", "large.png", truth, status=1).stderr
    assert json.loads(irismask("score", "large.png", truth, "--size", "130x98", "--json").stdout)["f1"] == 1


def test_a_run_from_a_later_version_is_refused(irismask, moved):
    record = moved / "run.json"
    record.write_text(json.dumps(json.loads(record.read_bytes()) | {"format_version": 99}))
    assert "Upgrade irismask" in irismask("evaluate", moved, status=1).stderr
