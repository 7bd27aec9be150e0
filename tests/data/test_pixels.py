"""Pixels are read as they are meant, whatever saved them."""

import io

import cv2
import numpy as np
import pytest
from PIL import Image

import irismask
from irismask.data.datasets import Sample
from irismask.data.frames import Size
from irismask.data.images import as_image, read_image, write_png
from irismask.data.masks import mask_picture
from irismask.data.rendered import render_eye
from irismask.data.sources import find_sources
from irismask.errors import IrisMaskError

EYE = render_eye(3, Size(160, 120))
COLOUR = (EYE.image[..., None] * [1, 0.8, 0.6]).astype(np.uint8)


def assert_near(found, expected, levels=0):
    assert (found.shape, found.dtype) == (expected.shape, np.uint8)
    assert np.abs(found.astype(int) - expected).mean() <= levels + 0.05


@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
@pytest.mark.parametrize("stray", [None, 1024, 65535])
def test_stray_pixels_do_not_decide_a_deep_image_s_scale(tmp_path, bits, stray):
    deep = EYE.image.astype(np.uint16) << bits - 8
    deep[0, :3] = stray or deep[0, :3]
    cv2.imwrite(path := tmp_path / "eye.png", deep)
    assert_near(read_image(path), EYE.image)


@pytest.mark.parametrize("stray", [1.6, -3, 1e9, np.nan, np.inf])
def test_nor_that_of_floats(stray):
    floats = EYE.image / np.float32(255)
    floats[5, 5] = stray
    assert_near(as_image(floats), EYE.image)


@pytest.mark.parametrize("suffix", ["ppm", "jp2", "png", "tiff"])
@pytest.mark.parametrize("bits", [10, 14])
def test_deep_colour_keeps_its_low_bits(tmp_path, suffix, bits):
    deep = COLOUR[..., ::-1].astype(np.uint16) << bits - 8
    deep[0, 0] = 65535
    cv2.imwrite(
        path := tmp_path / f"eye.{suffix}", deep, [cv2.IMWRITE_JPEG2000_COMPRESSION_X1000, 1000] * (suffix == "jp2")
    )
    assert_near(read_image(path), COLOUR, 1)


@pytest.mark.parametrize(("white", "factor"), [(65535, 257), (4095, 16), (65535, 4)])
def test_a_tiff_whose_white_is_zero_is_no_negative(tmp_path, white, factor):
    Image.fromarray(white - EYE.image.astype(np.uint16) * factor).save(path := tmp_path / "eye.tif", tiffinfo={262: 0})
    assert_near(read_image(path), EYE.image)


@pytest.mark.parametrize("mode", ["P", "PA", "LA", "La", "RGBa", "CMYK", "YCbCr", "HSV", "I", "F", "I;16"])
def test_a_pillow_picture_of_any_mode_is_taken(mode):
    picture = Image.fromarray(EYE.image)
    if mode.startswith("P"):
        picture = Image.fromarray(255 - EYE.image)
        picture.putpalette(np.arange(256)[::-1].repeat(3).tolist())
    elif mode in ("La", "RGBa"):
        picture = picture.convert(mode.upper())
    found = as_image(picture.convert(mode))
    assert_near(found if found.ndim == 2 else found[..., 0], EYE.image, 1)


def test_encoded_bytes_are_an_image():
    Image.fromarray(EYE.image).save(encoded := io.BytesIO(), "PNG")
    np.testing.assert_array_equal(irismask.segment(encoded.getvalue()).mask, irismask.segment(EYE.image).mask)
    with pytest.raises(IrisMaskError, match="encoded image is not"):
        irismask.segment(b"eye.png")


def test_avif_jpe_and_a_turned_heic_are_read(tmp_path, repository):
    Image.fromarray(COLOUR).save(tmp_path / "eye.avif", quality=90)
    Image.fromarray(COLOUR).save(tmp_path / "eye.jpe", quality=95)
    for path in (*find_sources(tmp_path), repository / "tests/data/turned_eye.heic"):
        assert_near(read_image(path), COLOUR, 3)
    assert (len(find_sources(tmp_path)), "HEIF" in Image.OPEN) == (2, False)


@pytest.mark.parametrize("tag", range(2, 9))
def test_a_mask_must_follow_its_image_s_exif_tag(tmp_path, tag):
    exif, undo = Image.Exif(), {2: 0, 3: 3, 4: 1, 5: 5, 6: 2, 7: 6, 8: 4}[tag]
    exif[0x0112] = tag
    Image.fromarray(EYE.image).transpose(undo).save(tmp_path / "eye.png", exif=exif)
    sample, mask = Sample(tmp_path / "eye.png", tmp_path / "mask.png", None), Image.fromarray(mask_picture(EYE.mask))
    for saved, options in ((mask, {}), (mask.transpose(undo), {"exif": exif})):
        saved.save(sample.mask, **options)
        np.testing.assert_array_equal(sample.read()[1], EYE.mask)
    mask.transpose(undo).save(sample.mask)
    with pytest.raises(IrisMaskError, match="EXIF"):
        sample.read()


def scored(tmp_path, picture, name="eye.png"):
    write_png(tmp_path / "truth/eye.png", mask_picture(EYE.mask))
    Image.fromarray(picture).save(tmp_path / name)
    return irismask.score(tmp_path / name, tmp_path / "truth").summary.f1


@pytest.mark.parametrize("name", ["eye.png", "eye.jpg"])
def test_a_prediction_may_be_red_on_black(tmp_path, name):
    assert scored(tmp_path, (EYE.mask[..., None] * [255, 0, 0]).astype(np.uint8), name) > 0.98


@pytest.mark.parametrize(("picture", "message"), [(mask_picture(~EYE.mask), "inverted"), (EYE.image, "photograph")])
def test_predictions_that_are_none_are_named(tmp_path, picture, message):
    with pytest.raises(IrisMaskError, match=message):
        scored(tmp_path, picture)
