import io
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image, ImageFilter

from irismask.data.mask_png import encode_mask
from irismask.data.masks import read_mask, read_prediction
from irismask.errors import IrisMaskError


def grey(values):
    return Image.fromarray(np.asarray(values, np.uint8))


def with_palette(indices, *colours):
    picture = grey(indices)
    picture.putpalette([channel for colour in colours for channel in colour])
    return picture


def on_transparent(mask, shade):
    return grey(np.dstack([np.full(mask.shape, shade)] * 3 + [mask * 255]))


WAYS_TO_SAVE = {
    "0-1.png": grey,
    "0-255.tiff": lambda mask: grey(mask * 255),
    "1-bit.png": Image.fromarray,
    "16-bit.png": lambda mask: Image.fromarray(mask * np.uint16(65535)),
    "float.tiff": lambda mask: Image.fromarray(mask.astype(np.float32)),
    "rgba.png": lambda mask: grey(mask * 255).convert("RGBA"),
    "white-first.png": lambda mask: with_palette(~mask, (255, 255, 255), (0, 0, 0)),
    "voc.png": lambda mask: with_palette(mask, (0, 0, 0), (128, 0, 0)),
    "white-on-clear.png": lambda mask: on_transparent(mask, 255),
    "black-on-clear.png": lambda mask: on_transparent(mask, 0),
    "ringed.jpg": lambda mask: grey(mask * 255),
}


@pytest.mark.parametrize("name", WAYS_TO_SAVE)
def test_masks_read_alike_however_saved(tmp_path, ring, name):
    WAYS_TO_SAVE[name](ring).save(path := tmp_path / name)
    for mask in (read_mask(path), read_mask(path, 255), read_mask(path, 1), ~read_mask(path, 0), read_prediction(path)):
        np.testing.assert_array_equal(mask, ring, strict=True)


@pytest.mark.parametrize("quality", [50, 75, 95, 100])
@pytest.mark.parametrize("colour", [(255, 255, 255), (255, 0, 0)])
def test_ringing_is_not_taken_for_classes(tmp_path, ring, quality, colour):
    grey(ring[..., None] * colour).save(path := tmp_path / "mask.jpg", quality=quality)
    assert (read_mask(path) != ring).mean() < 0.01


def test_smoothed_edges_are_cut_in_the_middle(tmp_path, ring):
    grey(ring * 255).filter(ImageFilter.GaussianBlur(1)).save(path := tmp_path / "mask.png")
    assert (read_mask(path) != ring).mean() < 0.005


@pytest.mark.parametrize("values", [(0, 2, 1), (0, 128, 255), (0, 1, 255), (0, 255, 30)])
def test_several_classes_need_the_iris_value(tmp_path, ring, values):
    background, iris, other = values
    levels = np.where(ring, iris, background)
    levels[:, :8] = other
    grey(levels).save(path := tmp_path / "mask.png")
    with pytest.raises(IrisMaskError, match=f"values {', '.join(map(str, sorted(values)))}, so .* --iris-value"):
        read_mask(path)
    with pytest.raises(IrisMaskError, match="white iris on black"):
        read_prediction(path)
    np.testing.assert_array_equal(read_mask(path, iris), ring)


def test_a_coloured_palette_gives_class_numbers_whichever_classes_appear(tmp_path, ring):
    with_palette(ring * 2, (0, 0, 0), (255, 0, 0), (255, 255, 255)).save(path := tmp_path / "mask.png")
    np.testing.assert_array_equal(read_mask(path, 2), ring)
    assert not read_mask(path, 1).any()


def test_inverted_truth_is_refused_but_an_inverted_prediction_is_read(tmp_path, ring):
    grey(~ring * 255).save(path := tmp_path / "mask.bmp")
    with pytest.raises(IrisMaskError, match="--iris-value 0"):
        read_mask(path)
    np.testing.assert_array_equal(read_mask(path, 0), ring)
    np.testing.assert_array_equal(read_prediction(path), ~ring)


def test_a_close_crop_is_not_taken_for_inverted(tmp_path, ring):
    grey(ring[9:42, 14:47] * 255).save(path := tmp_path / "mask.png")
    assert read_mask(path).mean() > 0.7


@pytest.mark.parametrize(("shade", "iris_value"), [(0, None), (0, 2), (255, 0)])
def test_a_closed_eye_has_an_empty_mask(tmp_path, shade, iris_value):
    Image.new("L", (8, 8), shade).save(path := tmp_path / "mask.png")
    assert not read_mask(path, iris_value).any()


def test_many_shades_are_a_probability_map_but_no_ground_truth(tmp_path):
    ramp = np.arange(256).reshape(16, 16)
    grey(ramp).save(path := tmp_path / "ramp.png")
    np.testing.assert_array_equal(read_prediction(path), ramp >= 128)
    with pytest.raises(IrisMaskError, match="256 shades"):
        read_mask(path)


def test_coloured_classes_are_named_by_their_colours(tmp_path):
    colours = np.array([(0, 0, 0), (255, 0, 0), (0, 255, 0)], np.uint8)
    Image.fromarray(colours[np.arange(30)[None].repeat(30, 0) // 10]).save(path := tmp_path / "classes.png")
    with pytest.raises(IrisMaskError, match=r"red \(255, 0, 0\) as 76, green \(0, 255, 0\) as 150"):
        read_mask(path)
    assert read_mask(path, 150)[:, 20:].all()


@pytest.mark.parametrize("rows", [slice(0, 0), slice(0, 1), slice(70, 200), slice(299, 300), slice(0, 300)])
def test_a_mask_s_png_is_read_back_by_pillow_and_opencv(rows):
    mask = np.zeros((301, 300), bool).T
    mask[rows] = np.random.default_rng(0).random(mask[rows].shape) < 0.3
    content = encode_mask(mask)
    with Image.open(io.BytesIO(content)) as picture:
        np.testing.assert_array_equal(picture, mask * np.uint8(255), strict=True)
    np.testing.assert_array_equal(cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED), 255 * mask)
    assert len(zlib.decompress(content[41:-16])) == 300 * 302  # Only this is sure to test the checksum.
