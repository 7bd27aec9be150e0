import csv
import shutil
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import irismask as api
from irismask.data.rendered import render_eye
from irismask.inference.montecarlo import dropout_masks, sample_iris
from irismask.nets.recipes import RECIPES
from irismask.runs.deploy import Dropout


def rows_of(folder):
    with (folder / "results.csv").open(encoding="utf-8") as file:
        return {row["file"]: row for row in csv.DictReader(file)}


def test_a_folder_is_segmented_to_its_end_whatever_is_in_it(irismask, learned, tmp_path):
    eye = Image.fromarray(render_eye(1).image)
    (tmp_path / "in/left é").mkdir(parents=True)
    eye.save(tmp_path / "in/left é/a.PNG"), eye.save(tmp_path / "in/b.bmp"), eye.save(tmp_path / "in/b.tiff")
    eye.resize((321, 241)).save(tmp_path / "in/=odd.jpg")
    (tmp_path / "in/a broken.png").write_text("not a picture")

    assert "a broken.png" in irismask("segment", "in", "-o", "out", "--model", learned, status=1).stderr
    rows = rows_of(tmp_path / "out")
    assert {name: (row["status"], row["mask"]) for name, row in rows.items()} == {
        "'=odd.jpg": ("ok", "masks/=odd.png"),
        "a broken.png": ("unreadable", ""),
        "b.bmp": ("ok", "masks/b.bmp.png"),
        "b.tiff": ("ok", "masks/b.tiff.png"),
        "left é/a.PNG": ("ok", "masks/left é/a.png"),
    }
    assert Image.open(tmp_path / "out/masks/=odd.png").size == (321, 241)
    with api.load(learned) as segmenter:
        expected = segmenter(np.asarray(eye)).mask * 255
    for name in ("b.bmp", "b.tiff", "left é/a.PNG"):
        np.testing.assert_array_equal(Image.open(tmp_path / "out" / rows[name]["mask"]), expected)


def test_batches_give_each_image_its_own_mask(run, tmp_path, monkeypatch):
    (tmp_path / "in").mkdir()
    for seed in (0, 2, 3):
        Image.fromarray(render_eye(seed).image).save(tmp_path / f"in/{seed}.png")
    (tmp_path / "in/1.png").write_text("not a picture")
    monkeypatch.setattr("irismask.engines.base.Net.batch_size", 3)
    monkeypatch.setitem(RECIPES, "bayesian_basic", replace(RECIPES["bayesian_basic"], samples=1))
    done = api.segment_files(tmp_path / "in", tmp_path / "out", run.folder, "torch")
    assert done.pop(1).status == "unreadable"
    with api.load(run.folder, "torch") as segmenter:
        assert segmenter.batch_size == 3
        for file in done:
            np.testing.assert_array_equal(Image.open(file.mask), segmenter(file.source).mask * 255)


def test_an_output_folder_gathers_the_masks_of_one_model(irismask, learned, eyes, tmp_path):
    first, second = (shutil.copy(eyes / f"images/s001_0{number}.png", tmp_path) for number in (1, 2))
    options = ("-o", "out", "--model", learned)
    irismask("segment", first, *options, "--maps")
    irismask("segment", second, *options)
    assert list(rows_of(tmp_path / "out")) == ["s001_01.png", "s001_02.png"]
    assert "another model" in irismask("segment", first, *options, "--seed", 1, status=2).stderr

    irismask("segment", first, second, *options, "--seed", 1)
    assert sorted((tmp_path / "out").rglob("*.png")) == [tmp_path / f"out/masks/s001_0{each}.png" for each in (1, 2)]


def test_true_masks_in_the_output_folder_are_not_overwritten(irismask, learned, eyes, tmp_path):
    shutil.copytree(eyes, tmp_path / "eyes")
    assert (
        "would be overwritten" in irismask("segment", "eyes/images", "-o", "eyes", "--model", learned, status=2).stderr
    )


def test_outputs_inside_the_input_folder_are_not_segmented_again(irismask, learned, eyes, tmp_path):
    shutil.copy(eyes / "images/s001_01.png", tmp_path)
    for _ in range(2):
        irismask("segment", ".", "-o", ".", "--model", learned, "--maps")
    assert list(rows_of(tmp_path)) == ["s001_01.png"]
    assert (tmp_path / "uncertainty/s001_01.png").exists()


@pytest.mark.parametrize("engine", ["caffe", "torch"])
def test_sampling_is_seeded_and_owes_nothing_to_earlier_images(learned, engine):
    first, second = render_eye(1).image, render_eye(2).image
    with api.load(learned, engine) as segmenter, api.load(learned, engine, seed=1) as reseeded:
        result = segmenter(first)
        segmenter(second)
        np.testing.assert_array_equal(segmenter(first).probability, result.probability)
        assert not np.array_equal(reseeded(first).probability, result.probability)
    assert result.uncertainty.shape == first.shape
    assert 0 < result.uncertainty.max() <= 0.25


def test_sampling_uses_the_dropout_ratio_that_was_trained_with(moved):
    net = moved / "train.prototxt"
    net.write_text(net.read_text().replace("dropout_ratio: 0.5", "dropout_ratio: 0"))
    with api.load(moved) as segmenter:
        assert segmenter(render_eye(1).image).uncertainty.max() < 1e-12
    with pytest.raises(api.IrisMaskError, match="closed"):
        segmenter(render_eye(1).image)


def test_monte_carlo_gives_the_mean_and_the_population_variance():
    class EchoesItsMask:
        def forward(self, inputs):
            return inputs["drop"] / 2

    shapes = {"drop": Dropout((1, 2, 30, 30), 0.5)}
    draws = np.array([dropout_masks(shapes, 5, sample)["drop"][0, 1] for sample in range(6)])
    assert (set(np.unique(draws)), draws.mean()) == ({0, 2}, pytest.approx(1, abs=0.05))
    mean, variance = sample_iris(EchoesItsMask(), {}, shapes, samples=6, seed=5)
    np.testing.assert_allclose([mean, variance], [(draws / 2).mean(axis=0), (draws / 2).var(axis=0)], atol=1e-6)


@pytest.mark.parametrize("trainer", ["caffe", "torch"])
def test_weights_from_one_engine_give_the_same_masks_in_the_other(irismask, learned, eyes, tmp_path, trainer):
    if trainer == "torch":
        irismask(
            "train", "bayesian_basic", eyes, "--size", "49x37", "--iterations", 300, "--engine", "torch", "--out", "run"
        )
    run = tmp_path / "run" if trainer == "torch" else learned
    images = [render_eye(seed).image for seed in range(6)]
    with api.load(run, "caffe") as in_caffe, api.load(run, "torch") as in_torch:
        masks = np.array([[in_caffe(image).mask, in_torch(image).mask] for image in images])
    assert 0.05 < masks.mean() < 0.5
    assert (masks[:, 0] == masks[:, 1]).mean() >= 0.999


def test_an_unknown_model_is_named(irismask, eyes):
    assert (
        "no model nothing" in irismask("segment", eyes / "images", "-o", "out", "--model", "nothing", status=2).stderr
    )


def test_doctor_runs_both_engines(irismask):
    report = irismask("doctor").stdout
    assert "caffe     usable: Caffe 1.0" in report
    assert "torch     usable" in report
