import struct

import cv2
import numpy as np
import pytest
from PIL import Image

from irismask.data.images import as_image, find_images, read_image, write_png
from irismask.errors import IrisMaskError

GREY = np.arange(256, dtype=np.uint8).reshape(8, 32)
COLOUR = np.dstack([GREY, 255 - GREY, GREY // 2])


@pytest.mark.parametrize(
    ("mode", "suffix"),
    [("L", suffix) for suffix in ("bmp", "png", "tiff", "pgm", "jp2", "gif")]
    + [("RGB", "bmp"), ("RGBA", "png"), ("LA", "png"), ("P", "png"), ("F", "tiff"), ("I", "tiff"), ("CMYK", "tiff")],
)
def test_a_grey_picture_reads_alike_however_saved(tmp_path, mode, suffix):
    Image.fromarray(GREY).convert(mode).save(path := tmp_path / f"eye.{suffix}")
    np.testing.assert_array_equal(read_image(path), GREY, strict=True)


@pytest.mark.parametrize("factor", [257, 256, 16, 4, 1])
def test_deep_pictures_are_scaled_by_the_bits_that_they_use(tmp_path, factor):
    Image.fromarray(GREY.astype(np.uint16) * factor).save(path := tmp_path / "eye.png")
    np.testing.assert_array_equal(read_image(path), GREY, strict=True)


@pytest.mark.parametrize("suffix", ["png", "tiff"])
@pytest.mark.parametrize("factor", [257, 16, 4, 1])
def test_deep_colour_is_scaled_likewise(tmp_path, suffix, factor):
    cv2.imwrite(path := tmp_path / f"eye.{suffix}", COLOUR[..., ::-1].astype(np.uint16) * factor)
    np.testing.assert_array_equal(read_image(path), COLOUR, strict=True)


@pytest.mark.parametrize("bits", [10, 12, 16])
def test_a_pgm_may_state_its_depth(tmp_path, bits):
    pixels = (GREY.astype(np.uint16) << bits - 8).astype(">u2")
    (path := tmp_path / "eye.pgm").write_bytes(f"P5 32 8 {2**bits - 1} ".encode() + pixels.tobytes())
    np.testing.assert_array_equal(read_image(path), GREY, strict=True)


@pytest.mark.parametrize("suffix", ["png", "tiff", "jpg"])
def test_the_orientation_tag_is_applied_once(tmp_path, suffix):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(GREY)).save(path := tmp_path / f"eye.{suffix}", exif=exif)
    np.testing.assert_allclose(read_image(path).astype(int), GREY, atol=8 if suffix == "jpg" else 0)


@pytest.mark.parametrize("array", [GREY, COLOUR])
def test_written_pngs_read_back(tmp_path, array):
    write_png(path := tmp_path / "new" / "глаз.png", array)
    np.testing.assert_array_equal(np.array(Image.open(path)), array)
    np.testing.assert_array_equal(read_image(path), array)


@pytest.mark.parametrize("kept", [0, 10, 60])
def test_a_damaged_file_is_named(tmp_path, kept):
    write_png(path := tmp_path / "cut.png", COLOUR)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(IrisMaskError, match=r"cut\.png"):
        read_image(path)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize(("width", "height", "message"), [(16320, 12240, "truncated"), (16000, 16000, "250,000,000")])
def test_only_headers_beyond_any_phone_are_refused_for_their_size(tmp_path, width, height, message):
    Image.new("1", (8, 8)).save(path := tmp_path / "huge.bmp")
    content = path.read_bytes()
    path.write_bytes(content[:18] + struct.pack("<ii", width, height) + content[26:])
    with pytest.raises(IrisMaskError, match=message):
        read_image(path)


@pytest.mark.parametrize(
    "array",
    [GREY / 255, GREY.astype(np.float32), GREY.astype(int), GREY[..., None], np.dstack([GREY] * 4), GREY.tolist()],
)
def test_arrays_of_any_usual_kind_give_the_same_image(array):
    np.testing.assert_array_equal(as_image(array), GREY, strict=True)


@pytest.mark.parametrize("array", [COLOUR.transpose(2, 0, 1), GREY[0], GREY[:0], GREY - 99.0, GREY * np.nan, [["a"]]])
def test_other_arrays_are_refused(array):
    with pytest.raises(IrisMaskError, match="The array"):
        as_image(array)


def test_images_are_found_in_natural_order_without_hidden_files(tmp_path, make_files):
    make_files(tmp_path, "a/10.PNG", "a/9.Jpg", "b.bmp", "a/._9.png", ".cache/c.png")
    (tmp_path / "Thumbs.db").touch()
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    assert find_images(tmp_path) == [tmp_path / name for name in ("a/9.Jpg", "a/10.PNG", "b.bmp")]
