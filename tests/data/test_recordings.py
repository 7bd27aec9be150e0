import os

import cv2
import numpy as np
import pytest
from PIL import Image

from irismask.data.frames import Size
from irismask.data.images import read_image
from irismask.data.recordings import is_recording, read_frames, stated_frames
from irismask.data.rendered import render_eye
from irismask.errors import IrisMaskError

EYES = [render_eye(seed, Size(100, 76)).image for seed in range(3)]


def assert_frames(path, images, levels, step):
    frames = list(read_frames(path))
    assert (is_recording(path), stated_frames(path)) == (True, len(images))
    assert [frame.number for frame in frames] == list(range(len(images)))
    assert [frame.time for frame in frames] == [step and pytest.approx(n * step) for n in range(len(images))]
    for frame, image in zip(frames, images, strict=True):
        assert np.abs(frame.image.astype(int) - image).mean() <= levels


def save_pages(path, images, **options):
    first, *rest = map(Image.fromarray, images)
    first.save(path, save_all=True, append_images=rest, **options)
    return path


@pytest.mark.parametrize("suffix", ["mp4", "avi", "mov", "mkv"])
@pytest.mark.parametrize("tint", [1, [[[1, 0.7, 0.5]]]])
def test_a_video_gives_its_frames_and_their_times(tmp_path, video, suffix, tint):
    images = [((eye if tint == 1 else eye[..., None]) * tint).astype(np.uint8) for eye in EYES]
    assert_frames(video(tmp_path / f"eye.{suffix}", images), images, 3, 0.04)


def test_a_gif_has_times_and_a_tiff_none(tmp_path):
    assert_frames(save_pages(tmp_path / "eye.gif", EYES, duration=50), EYES, 0, 0.05)
    assert_frames(save_pages(tmp_path / "eye.png", EYES, duration=50), EYES, 0, 0.05)
    assert_frames(save_pages(tmp_path / "last.gif", EYES, duration=[50, 50, 0]), EYES, 0, 0.05)
    assert_frames(save_pages(tmp_path / "eye.tif", EYES), EYES, 0, None)
    with pytest.raises(IrisMaskError, match="several frames"):
        read_image(tmp_path / "eye.tif")


def test_a_thumbnail_or_a_phone_s_second_view_is_no_frame(tmp_path):
    thumbnail = Image.fromarray(EYES[0][::4, ::4])
    thumbnail.encoderinfo = {"tiffinfo": {254: 1}}
    Image.fromarray(EYES[0]).save(tmp_path / "eye.tif", save_all=True, append_images=[thumbnail, thumbnail])
    save_pages(tmp_path / "eye.jpg", EYES, format="MPO")
    for path in tmp_path.iterdir():
        assert (is_recording(path), read_image(path).shape) == (False, EYES[0].shape)


def test_deep_frames_share_one_scale(tmp_path, video):
    images = [EYES[0] // 8, EYES[1], EYES[2] // 8]
    deep = [image.astype(np.uint16) << 4 for image in images]
    assert_frames(save_pages(tmp_path / "eye.tif", deep), images, 0, None)
    assert_frames(video(tmp_path / "eye.mkv", deep, "ffv1", "gray16le"), images, 0, 0.04)


@pytest.mark.parametrize("suffix", ["mp4", "avi", "mkv", "gif", "tif"])
def test_a_cut_recording_gives_its_whole_frames_and_says_where_it_ends(tmp_path, video, suffix):
    noise = np.random.default_rng(0).integers(0, 255, (40, 76, 100), np.uint8)
    path = tmp_path / f"eye.{suffix}"
    save_pages(path, noise) if suffix in ("gif", "tif") else video(path, noise, "mpeg4", movflags="faststart")
    os.truncate(path, int(path.stat().st_size * 0.61))
    frames = []
    with pytest.raises(IrisMaskError, match="ends early") as failure:
        frames.extend(read_frames(path))
    assert 10 < len(frames) < 30
    assert f"after frame {frames[-1].number}" in str(failure.value)


def test_a_playlist_under_a_video_s_name_is_not_followed(tmp_path, video):
    video(tmp_path / "other.avi", EYES)
    (tmp_path / "eye.mp4").write_text("ffconcat version 1.0\nfile other.avi\n")
    with pytest.raises(IrisMaskError, match="cannot be read"):
        next(read_frames(tmp_path / "eye.mp4"))


def test_reordered_frames_of_an_avi_keep_their_times(tmp_path, video):
    images = [np.roll(EYES[0], shift, 1) for shift in range(12)]
    assert_frames(video(tmp_path / "eye.avi", images, "libx264"), images, 3, 0.04)


@pytest.mark.parametrize("compression", [1, 5])
def test_deep_colour_frames_keep_their_low_bits(tmp_path, compression):
    images = [
        (eye[..., None] * [gain, gain / 2, gain / 3]).astype(np.uint8)
        for eye, gain in zip(EYES, (0.2, 1, 0.5), strict=True)
    ]
    deep = [image[..., ::-1].astype(np.uint16) << 4 for image in images]
    cv2.imwritemulti(str(tmp_path / "eye.tif"), deep, [cv2.IMWRITE_TIFF_COMPRESSION, compression])
    assert_frames(tmp_path / "eye.tif", images, 0, None)


@pytest.mark.parametrize("suffix", ["mkv", "mp4", "mts", "flv"])
@pytest.mark.parametrize("seconds", [0.05, 2])
def test_a_sound_track_of_another_length_is_no_damage(tmp_path, video, suffix, seconds):
    assert len(list(read_frames(video(tmp_path / f"eye.{suffix}", EYES * 4, sound=seconds)))) == 12


def test_a_cut_is_noticed_beside_a_sound_track(tmp_path, video):
    path = video(tmp_path / "eye.mkv", EYES * 15, "ffv1", "gray", sound=1.8)
    os.truncate(path, path.stat().st_size // 2)
    with pytest.raises(IrisMaskError, match="ends early"):
        list(read_frames(path))
