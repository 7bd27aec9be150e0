from pathlib import PurePath

import pytest

from irismask.data.pairing import pair, separate
from irismask.errors import IrisMaskError


def paths(*names):
    return [PurePath(name) for name in names]


@pytest.mark.parametrize(
    ("image", "mask"),
    [
        ("images/{}.jpg", "masks/{}.png"),
        ("Eyes/{}.JPG", "Ground Truth/{}.bmp"),
        ("{}.jpg", "masks/{}.jpg.png"),
        ("{}.png", "{}m.png"),
        ("{}.png", "{}_mask.png"),
        ("img_{}.png", "mask_{}.png"),
        ("IMG_{}.jpg", "IMG_{}-gt.png"),
        ("train/{}.png", "trainannot/{}.png"),
        ("images/{}/eye.png", "labels/{}/eye.png"),
        ("{}/images/eye.png", "{}/masks/eye.png"),
        ("{}/image.png", "{}/mask.png"),
        ("s{}_images/eye.png", "s{}_masks/eye.png"),
        ("Iris segmentation/{}.png", "Iris segmentation/masks/{}.png"),
        ("all/a/b/{}.jpg", "all/masks/x/{}.png"),
        ("a/b/c/{}.tiff", "IRISSEG-EP/OperatorA_{}.tiff"),
        ("images/\u00e9{}.png", "masks/e\u0301{}.png"),
    ],
)
def test_usual_layouts_are_paired(image, mask):
    expected = {PurePath(image.format(number)): PurePath(mask.format(number)) for number in (1, 10, 2)}
    assert pair(*separate([*expected, *reversed(expected.values())])) == expected


def test_namesakes_in_other_subjects_folders_are_not_paired():
    left, right = paths("s1/L/01.png", "s1/R/01.png"), paths("s1/L/01.png", "s2/R/01.png")
    assert pair(left, right) == {left[0]: right[0]}


@pytest.mark.parametrize("images", [("a.jpg", "a.png"), ("s1/a.png", "s2/a.png")])
def test_two_images_for_one_mask_are_reported(images):
    with pytest.raises(IrisMaskError, match=f"{images[0]}, {images[1]} could each belong to masks/a.png"):
        pair(paths(*images), paths("masks/a.png"))


def test_a_final_m_alone_makes_no_mask():
    assert separate(paths("01_m.png", "02_f.png"))[1] == []


def test_the_first_operators_masks_are_used():
    assert separate(paths("a.png", "OperatorA_a.tiff", "OperatorB_a.tiff")) == (
        paths("a.png"),
        paths("OperatorA_a.tiff"),
    )
