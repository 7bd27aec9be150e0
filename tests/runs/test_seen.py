"""A model's training images are known again under any name, and through any later model."""

import shutil

import pytest
from PIL import Image

from irismask.data.frames import Size
from irismask.data.images import write_png
from irismask.data.masks import mask_picture
from irismask.data.rendered import render_eye, write_rendered_dataset
from irismask.data.selection import Selection
from irismask.data.splits import all_images
from irismask.inference.models import find_run
from irismask.runs.folder import Run
from irismask.runs.seen import Seen, seen_in_training


def seen(run, dataset, *, whole=True):
    split = Selection(dataset=str(dataset)).load()
    return seen_in_training(Run.open(run.folder).record.data, all_images(split.dataset) if whole else split)


def rendered(folder, seed):
    write_rendered_dataset(folder, subjects=5, images_per_subject=2, size=Size(80, 60), seed=seed)
    return folder


def test_a_set_is_known_by_its_manifest_its_folder_and_a_converted_copy(trials, tmp_path):
    run = trials.prepare(dataset=str(trials.eyes / "manifest.csv"))
    copy = tmp_path / "renamed"
    for kind in ("images", "masks"):
        (copy / kind).mkdir(parents=True)
        for number, path in enumerate(sorted((trials.eyes / kind).iterdir())):
            Image.open(path).convert("RGB").save(copy / kind / f"{number}.bmp")
    assert (seen(run, trials.eyes), seen(run, copy)) == (Seen(8, 4), Seen(8, 0))
    assert seen(run, trials.eyes, whole=False) == Seen(0, 0)


def test_copies_of_training_files_on_the_test_side_are_seen(trials, tmp_path):
    eyes = shutil.copytree(trials.eyes, tmp_path / "eyes")
    shutil.copy(eyes / "images/s001_01.png", eyes / "images/s005_02.png")
    run = trials.prepare(dataset=str(eyes))
    assert seen_in_training(run.record.data, run.split()) == Seen(1, 1)


def test_a_subject_is_seen_by_its_other_images(trials, tmp_path):
    (tmp_path / "sides.csv").write_text("image,split\ns001_01,train\ns002_01,test\n")
    run, renamed = trials.prepare(split=tmp_path / "sides.csv"), shutil.copytree(trials.eyes, tmp_path / "renamed")
    rows = "".join(f"images/s001_0{n}.png,masks/s001_0{n}.png,ann,{side}\n" for n, side in ((1, "train"), (2, "test")))
    (renamed / "manifest.csv").write_text(f"image,mask,subject,split\n{rows}")
    assert seen(run, renamed, whole=False) == Seen(0, 1)


def test_another_set_with_the_same_names_is_not_seen(trials, tmp_path):
    assert seen(trials.prepare(), rendered(tmp_path / "elsewhere/eyes", seed=99)) == Seen(0, 0)


def test_a_merged_run_s_data_is_known_after_an_edit_and_after_fine_tuning(trials, tmp_path):
    second, third = rendered(tmp_path / "b", seed=50), rendered(tmp_path / "c", seed=99)
    merged = trials.prepare(dataset=f"{trials.eyes}/manifest.csv+{second}/manifest.csv", iterations=1)
    trials.train(merged)
    assert merged.record.data.parts == ["manifest-1", "manifest-2"]
    listing = merged.folder / "split.csv"
    listing.write_text(listing.read_text().replace(",train,", ",test,", 3))
    assert (seen_in_training(merged.record.data, merged.split()), merged.split().method) == (Seen(3, 2), "file")
    tuned = trials.prepare(dataset=str(third), weights=str(merged.folder), out=tmp_path / "tuned")
    assert [seen(tuned, each) for each in (trials.eyes, second, third)] == [Seen(8, 4)] * 3


def test_weights_from_outside_a_run_leave_it_unknown(trials, tmp_path):
    trials.train(source := trials.prepare(iterations=1))
    loose = shutil.copy(source.folder / "weights.caffemodel", tmp_path / "loose.caffemodel")
    other = rendered(tmp_path / "other", seed=99)
    tuned = trials.prepare(dataset=str(other), weights=loose, out=tmp_path / "tuned")
    assert (seen(tuned, trials.eyes), seen(tuned, other)) == (Seen(None, None), Seen(8, 4))


def test_a_known_set_s_subjects_are_known_by_their_files_names_in_any_folder(tmp_path):
    for subject in (1, 200):
        eye = render_eye(subject, Size(80, 60))
        write_png(tmp_path / "images" / f"S1{subject:03}R01.png", eye.image)
        write_png(tmp_path / "masks" / f"S1{subject:03}R01.png", mask_picture(eye.mask))
    assert seen(find_run("lite")[0], tmp_path) == Seen(0, 1)


@pytest.mark.parametrize("model", ["lite", "bayesian_basic"])
def test_a_bundled_model_knows_its_real_training_images(shared_data, tmp_path, model):
    for number, name in enumerate(("001/R/S1001R01", "249/R/S1249R01")):
        for kind, source in (
            ("images", f"CASIA-Iris-Interval/{name}.jpg"),
            ("masks", f"masks/OperatorA_{name[6:]}.tiff"),
        ):
            (tmp_path / kind).mkdir(exist_ok=True)
            Image.open(shared_data / "casia4i" / source).save(tmp_path / kind / f"{number}.png")
    assert seen(find_run(model)[0], tmp_path).images == 1
