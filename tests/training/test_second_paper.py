"""The FCN, the GAN and the detector, narrowed, through the commands."""

import csv
import json
import shutil
import subprocess

import numpy as np
import pytest

import irismask as api
from fixtures.commands import Irismask
from irismask.data.rendered import render_eye
from irismask.engines.base import LOSS_LINE
from irismask.runs.folder import Run

TINY = ("--narrow", 16, "--size", "64x64")


def summary_of(folder):
    return json.loads((folder / "summary.json").read_text())


@pytest.fixture(scope="module")
def detector(tmp_path_factory, eyes):
    folder = tmp_path_factory.mktemp("detector")
    settings = ("--narrow", 8, "--size", "96x96", "--batch-size", 8, "--iterations", 300, "--engine", "torch")
    Irismask(folder)("train", "yolo", eyes, *settings)
    return folder / "runs" / "yolo-eyes"


def test_the_detector_learns_and_its_region_holds_the_iris(irismask, detector):
    said = irismask("evaluate", detector, "--engine", "caffe").stdout
    summary = summary_of(detector)
    assert (summary["iou"] > 0.6, summary["empty_predictions"], summary["region_holds_iris"] > 0.6) == (True, 0, True)
    assert "box is scored against the box around the true iris" in said
    assert "Trained from random weights, not from ImageNet's." in summary["departures"]


def test_a_detector_goes_in_front_of_any_model(detector):
    image = render_eye(5).image
    with api.load("caht", detector=detector, engine="onnx") as segmenter:
        result = segmenter(image)
    assert result.region.width == result.region.height in (128, 256, 512)
    np.testing.assert_array_equal(result.mask[result.region.window], api.load("caht")(image[result.region.window]).mask)
    assert result.mask.sum() == result.mask[result.region.window].sum() > 0


def test_without_a_detection_the_whole_image_is_segmented(detector, monkeypatch):
    monkeypatch.setattr("irismask.inference.region.LEAST_CONFIDENCE", 1.1)
    image = render_eye(5).image
    with api.load("caht", detector=detector, engine="onnx") as segmenter:
        result = segmenter(image)
    assert result.region is None
    np.testing.assert_array_equal(result.mask, api.load("caht")(image).mask)


def test_a_run_behind_a_detector_keeps_it_and_scores_the_region_apart(irismask, eyes, detector, tmp_path):
    own = shutil.copytree(detector, tmp_path / "mine")
    irismask("train", "gan", eyes, *TINY, "--iterations", 30, "--detector", own, "--out", "run")
    shutil.rmtree(own)
    moved = (tmp_path / "run").rename(tmp_path / "moved")
    irismask("evaluate", moved)
    with (moved / "scores.csv").open() as file:
        assert {"nice1", "region_nice1", "region_holds_iris"} <= set(next(csv.reader(file)))
    summary = summary_of(moved)
    assert (summary["region_holds_iris"] > 0.6, summary["samples"], summary["statistics"], summary["detector"]) == (
        True,
        1,
        "own",
        True,
    )
    assert len(Run.open(moved).snapshot_paths()) <= 3
    image = render_eye(7).image
    masks = [api.load(moved, "onnx", seed=seed)(image).probability for seed in (0, 0, 1)]
    assert (np.array_equal(masks[0], masks[1]), np.array_equal(masks[0], masks[2])) == (True, False)


def test_a_detector_that_saw_the_test_images_is_refused(irismask, eyes, detector):
    refused = irismask("prepare", "fcn", eyes, *TINY, "--detector", detector, "--fold", 1, status=2)
    assert "of this split's test images" in refused.stderr


def test_the_protocol_splits_by_image_and_trains_its_detector_on_that_split(irismask, eyes, tmp_path):
    irismask("train", "gan", eyes, "--size", "480x360", "--protocol", "bezerra", status=2)
    assert not (tmp_path / "runs").exists()
    irismask("train", "fcn", eyes, "--narrow", 32, "--size", "48x40", "--iterations", 1, "--protocol", "bezerra")
    run, its_detector = tmp_path / "runs/fcn-eyes-bezerra", tmp_path / "runs/yolo-eyes-bezerra-1-narrow32"
    assert (run / "split.csv").read_text() == (its_detector / "split.csv").read_text()
    told = irismask("evaluate", "--net", "fcn", "--dataset", eyes, "--protocol", "bezerra", "--engine", "onnx")
    assert "subjects are shared" in told.stdout
    assert "of the test subjects were also trained on" in told.stderr
    irismask("prepare", "fcn", eyes, *TINY, "--protocol", "bezerra", "--by-subject", "--detector", "none")
    assert Run.open(tmp_path / "runs" / "fcn-eyes-bezerra-by-subject").record.data.by_subject


@pytest.mark.usefixtures("caffe")
@pytest.mark.parametrize("net", ["fcn", "yolo", "lite"])
def test_the_printed_line_trains_with_caffe_alone(irismask, eyes, tmp_path, net):
    line = irismask("prepare", net, eyes, *TINY, "--batch-size", 2, "--iterations", 3, "--out", "a run").stdout
    trained = subprocess.run(line, shell=True, cwd=tmp_path, capture_output=True, text=True)
    assert (trained.returncode, len(LOSS_LINE.findall(trained.stderr))) == (0, 4)
    assert ("-weights first_weights.caffemodel" in line) == (net == "fcn")
    assert (
        "plain `caffe train`, which reads the LMDB without augmentation"
        in irismask("evaluate", "a run", "--engine", "onnx").stdout
    )


def test_the_fcn_takes_its_images_size(irismask, eyes, tmp_path):
    irismask("prepare", "fcn", eyes, "--narrow", 32)
    assert Run.open(tmp_path / "runs" / "fcn-eyes").record.settings.size == "130x98"
