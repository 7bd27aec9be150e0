import json

import numpy as np
from PIL import Image

import irismask
from irismask.data.images import as_image, write_png
from irismask.data.rendered import render_eye

EYE = render_eye(3).image


def test_a_result_shows_as_its_overlay_with_one_line():
    result = irismask.segment(Image.fromarray(EYE))
    np.testing.assert_array_equal(as_image(result._repr_png_()), result.overlay())
    assert (result.overlay() != EYE[..., None]).any(axis=2)[result.mask].mean() > 0.99
    assert f"pupil radius {result.pupil.r:.1f}" in repr(result)
    assert ("\n" in repr(result), repr(result)[1:-1] in result._repr_html_()) == (False, True)


def test_many_images_give_plain_records_with_the_same_keys(tmp_path):
    write_png(tmp_path / "a.png", EYE)
    sources = [tmp_path, np.stack([EYE, EYE * 0]), np.hstack([EYE, EYE])]
    records = [record for result in irismask.segment_each(sources) for record in result.records(quality=True)]
    assert [(record["file"], record["eye"]) for record in records] == [
        (str(tmp_path / "a.png"), 1),
        *((None, eye) for eye in (1, None, 1, 2)),
    ]
    assert len({tuple(record) for record in records}) == 1
    assert json.loads(json.dumps(records)) == records
