import os
import shutil
from dataclasses import replace

import numpy as np
import pytest

from irismask.caffeio.records import read_records
from irismask.data.datasets import load_dataset
from irismask.data.frames import Size
from irismask.data.images import write_png
from irismask.data.packing import fingerprint, pack
from irismask.errors import IrisMaskError

SIZE = Size(64, 48)


@pytest.fixture
def samples(tmp_path, ring):
    """Eight images of one colour each, whose red is their number. The first has no iris."""
    for number in range(8):
        write_png(tmp_path / f"eyes/images/{number}.png", np.full((48, 64, 3), (number, 100, 200), np.uint8))
        write_png(tmp_path / f"eyes/masks/{number}.png", ring * np.uint8(255 if number else 0))
    return load_dataset("eyes", tmp_path).samples


def order_in(folder):
    return [int(record[2, 0, 0]) for record in read_records(folder)]


def test_records_hold_bgr_and_the_label(tmp_path, samples, ring):
    result = pack(tmp_path / "lmdb", samples, SIZE, 0)
    for blue, green, red, label in read_records(tmp_path / "lmdb"):
        assert (blue == 200).all() and (green == 100).all()
        np.testing.assert_array_equal(label, ring * (red > 0))
    assert (result.count, result.images_with_iris, result.images_with_background) == (8, 7, 8)
    assert (result.iris_pixels, result.background_pixels) == (7 * ring.sum(), 8 * ring.size - 7 * ring.sum())
    assert result.colour and not result.reused


def test_the_seed_decides_the_order(tmp_path, samples):
    for name, seed in (("a", 0), ("b", 0), ("c", 1)):
        pack(tmp_path / name, samples, SIZE, seed)
    assert order_in(tmp_path / "a") == order_in(tmp_path / "b") != order_in(tmp_path / "c")
    assert order_in(tmp_path / "a") != sorted(order_in(tmp_path / "a")) == list(range(8))


def test_the_fingerprint_follows_contents_and_settings_but_not_the_place(tmp_path, samples):
    original = fingerprint(samples, SIZE, 0)
    shutil.copytree(tmp_path / "eyes", tmp_path / "copy")
    copies = load_dataset("copy", tmp_path).samples
    assert fingerprint(copies, SIZE, 0) == original
    shutil.copy(copies[0].mask, copies[1].mask)
    assert original not in {
        fingerprint(copies, SIZE, 0),
        fingerprint(samples[1:], SIZE, 0),
        fingerprint(samples, Size(48, 64), 0),
        fingerprint(samples, SIZE, 1),
        fingerprint([replace(sample, iris_value=0) for sample in samples], SIZE, 0),
    }


def test_a_current_pack_is_left_alone_or_linked(tmp_path, samples):
    first = pack(tmp_path / "a", samples, SIZE, 0)
    linked = pack(tmp_path / "b", samples, SIZE, 0, reuse=[tmp_path / "absent", tmp_path / "a"])
    assert linked == pack(tmp_path / "a", samples, SIZE, 0) == replace(first, reused=True)
    assert (tmp_path / "a/data.mdb").samefile(tmp_path / "b/data.mdb")

    assert not pack(tmp_path / "b", samples[:3], SIZE, 0, reuse=[tmp_path / "a"]).reused
    assert (len(order_in(tmp_path / "a")), len(order_in(tmp_path / "b"))) == (8, 3)


@pytest.mark.parametrize("name", ["data.mdb", "pack.json"])
def test_a_truncated_pack_is_made_again(tmp_path, samples, name):
    pack(tmp_path / "lmdb", samples, SIZE, 0)
    os.truncate(tmp_path / "lmdb" / name, 50)
    assert not pack(tmp_path / "lmdb", samples, SIZE, 0).reused
    assert len(order_in(tmp_path / "lmdb")) == 8


def test_a_failed_pack_leaves_nothing(tmp_path, samples):
    samples[3].image.write_text("no picture")
    with pytest.raises(IrisMaskError, match=r"3\.png"):
        pack(tmp_path / "run/lmdb", samples, SIZE, 0)
    assert not list((tmp_path / "run").iterdir())


def test_a_folder_of_other_files_is_not_replaced(tmp_path, samples):
    with pytest.raises(IrisMaskError, match="other files"):
        pack(tmp_path / "eyes", samples, SIZE, 0)
    assert samples[0].image.exists()
