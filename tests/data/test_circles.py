import shutil
import subprocess
import sys

import h5py
import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

from irismask.data.datasets import check_dataset, load_dataset
from irismask.data.frames import Size
from irismask.data.masks import read_mask, read_prediction
from irismask.data.splits import default_split, read_split, split_csv
from irismask.errors import IrisMaskError
from irismask.evaluation.predictions import match_predictions

SIZE = Size(64, 48)
LIDS = {"upper_eyelid": [31, 112.5, 100], "lower_eyelid": [31, -59.5, 100]}


def write_v5(path, **variables):
    path.parent.mkdir(parents=True, exist_ok=True)
    savemat(path, variables)
    return path


def write_biosec(folder, stem):
    write_v5(folder / f"manual_occlusion_eyelids/{stem}_eyelids_circles.mat", **LIDS)
    path = folder / f"manual_segmentation/{stem}_segmentation_circles.mat"
    return write_v5(path, pupil=[31, 26, 6.01], iris=[31, 26, 17.99])


def write_casia(folder, stem):
    write_v5(folder / f"CASIA_manual_occlusion_eyelids/{stem}_eyelids_circles.mat", **LIDS)
    (path := folder / f"CASIA_manual_segmentation/{stem}.mat").parent.mkdir(exist_ok=True)
    with h5py.File(path, "w", userblock_size=512) as file:
        file.update(CC_PUPIL=[[26, 31]], CC_SCLERA=[[26, 31]], RADIO_PUPIL=[[6.01]], RADIO_SCLERA=[[17.99]])
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    return path


@pytest.fixture
def between_lids(ring):
    y, x = np.ogrid[:48, :64]
    return ring & (np.hypot(x - 30, y - 111.5) < 100) & (np.hypot(x - 30, y + 60.5) < 100)


@pytest.mark.parametrize("write", [write_biosec, write_casia])
def test_both_matlab_formats_give_the_ring_between_the_lids(tmp_path, write, ring, between_lids):
    assert 0 < between_lids.sum() < ring.sum()
    np.testing.assert_array_equal(read_mask(write(tmp_path, "a"), size=SIZE), between_lids, strict=True)


def test_the_published_files_give_the_expected_masks(shared_data):
    if not (package := shared_data / "formats/irisseg-cc").is_dir():
        pytest.skip("no samples of IRISSEG-CC")
    matches = match_predictions(package / "expected", package / "CASIA-IrisV3-Interval_manual_segmentation")
    assert len(matches) == 9
    for match in matches:
        np.testing.assert_array_equal(match.read_truth(None), read_prediction(match.predicted))
    for path in package.glob("biosec/manual_segmentation/*.mat"):
        assert 0.05 < read_mask(path).mean() < 0.15


@pytest.mark.parametrize("name", ["mine", "biosec"])
def test_images_are_paired_with_the_whole_package(tmp_path, make_files, between_lids, name):
    stems = ["u0001s0001_ir_l_0001", "u0002s0001_ir_l_0001"]
    root = make_files(tmp_path / name, *(f"all/biosec/images/{stem}.bmp" for stem in stems))
    write_casia(root / "all/package", "S1001L01")
    for stem in stems:
        write_biosec(root / "all/package/biosec", stem)
    check_dataset(dataset := load_dataset(name, tmp_path))
    (tmp_path / "split.csv").write_bytes(split_csv(default_split(dataset)))
    (sample,) = read_split(tmp_path / "split.csv", root).test
    assert (sample.subject, sample.truth_kind, len(sample.files)) == ("0002", "circles", 3)
    np.testing.assert_array_equal(sample.read()[1], between_lids)


def test_only_a_known_set_may_have_images_without_circles(tmp_path, make_files):
    for name in ("casia4i", "mine"):
        write_casia(make_files(tmp_path / name, "001/R/S1001R01.jpg", "001/R/S1001R02.jpg"), "S1001R01")
    assert len(load_dataset("casia4i", tmp_path).samples) == 1
    with pytest.raises(IrisMaskError, match="no circle file for 001/R/S1001R02"):
        load_dataset("mine", tmp_path)


def test_masks_and_circles_are_never_mixed(tmp_path, make_pairs):
    write_v5(make_pairs(tmp_path, "a", "b") / "notes/a.mat", anything=1)
    assert {sample.truth_kind for sample in load_dataset(str(tmp_path), tmp_path).samples} == {"mask"}
    circles = write_biosec(tmp_path, "a")
    for read in (lambda: load_dataset(str(tmp_path), tmp_path), lambda: match_predictions(tmp_path, tmp_path)):
        with pytest.raises(IrisMaskError, match="two kinds of ground truth"):
            read()
    (tmp_path / "manifest.csv").write_text(f"image,mask\nimages/a.png,{circles}\nimages/b.png,masks/b.png")
    with pytest.raises(IrisMaskError, match="two kinds of ground truth"):
        load_dataset(str(tmp_path), tmp_path)


def test_scoring_draws_circles_at_the_size_of_the_image_or_else_of_the_prediction(tmp_path, make_files):
    predicted, truth = make_files(tmp_path / "out", "a.png"), tmp_path / "truth"
    for stem in "ab":
        write_biosec(truth, stem)
    found, missing = match_predictions(predicted, truth)
    assert Size.of(found.read_truth(None)) == SIZE
    with pytest.raises(IrisMaskError, match=r"size of the image .* is unknown"):
        missing.read_truth(None)
    for stem in "ab":
        Image.new("L", (70, 50)).save(truth / f"{stem}.png")
    assert {Size.of(match.read_truth(None)) for match in match_predictions(predicted, truth)} == {(70, 50)}


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:600]), "cannot be read as a MATLAB file"),
        (lambda path: write_v5(path, pupil=[1, 2, 3], iris="no"), "no circle named iris"),
        (lambda path: write_v5(path, pupil=[1, np.nan, 3], iris=[1, 2, 3]), "no circle named pupil"),
        (lambda path: shutil.rmtree(path.parents[1] / "CASIA_manual_occlusion_eyelids"), "lacks its eyelids"),
    ],
)
def test_faulty_circle_files_are_named(tmp_path, spoil, message):
    spoil(path := write_casia(tmp_path, "a"))
    with pytest.raises(IrisMaskError, match=rf"a\.mat.*{message}"):
        read_mask(path, size=SIZE)


def test_the_matlab_readers_are_imported_only_when_needed():
    code = "import sys, irismask.evaluation.predictions; assert not {'h5py', 'scipy.io'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
