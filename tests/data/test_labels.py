"""What each kind of ground truth says about lite's maps, against rendered eyes that know all five."""

import numpy as np
import pytest

from irismask.data.datasets import Sample
from irismask.data.frames import Size
from irismask.data.images import write_png
from irismask.data.labels import deriving
from irismask.data.labels.labels import Labels, labels_in, to_map_record
from irismask.data.labels.reading import read_labels
from irismask.data.rendered import render_labelled
from irismask.data.selection import Selection
from irismask.data.splits import read_split, split_csv
from irismask.errors import IrisMaskError, UsageError
from irismask.geometry.shapes import Ellipse
from irismask.maps import Map
from irismask.training.prepare import check
from irismask.training.request import Request


@pytest.fixture(scope="module")
def truths():
    return [render_labelled(seed)[1] for seed in range(12)]


def wrong_share(labels, truth, which):
    """The weight of the wrong labels, against the map's true area."""
    wrong = labels.region(which) != truth.region(which)
    return (labels.weights[..., which] / 255)[wrong].sum() / max(truth.region(which).sum(), 1)


def classes_of(truth, values):
    return np.array(values, np.uint8)[
        truth.region(Map.OPENING) * (1 + truth.region(Map.IRIS) + 2 * truth.region(Map.VISIBLE_PUPIL))
    ]


@pytest.mark.parametrize("which", Map, ids=lambda which: which.name)
def test_what_follows_from_an_iris_mask_is_true_where_it_has_weight(truths, which):
    shares = [wrong_share(deriving.from_iris(truth.region(Map.IRIS)), truth, which) for truth in truths]
    assert np.median(shares) < 0.06


def test_an_iris_mask_never_calls_the_sclera_skin(truths):
    for truth in truths:
        labels = deriving.from_iris(truth.region(Map.IRIS))
        sclera = truth.region(Map.OPENING) & ~truth.region(Map.LIMBUS)
        denied = sclera & ~labels.region(Map.OPENING) & (labels.weights[..., Map.OPENING] > 0)
        assert denied.sum() < 0.15 * sclera.sum()


@pytest.mark.parametrize("values", [(0, 1, 2, 3), (0, 200, 120, 40), (3, 2, 1, 0)])
def test_a_mask_of_classes_gives_the_opening_however_they_are_numbered(truths, values, tmp_path):
    truth = next(each for each in truths if each.region(Map.VISIBLE_PUPIL).sum() == each.region(Map.PUPIL).sum())
    write_png(tmp_path / "mask.png", classes_of(truth, values))
    labels = read_labels(Sample(tmp_path / "mask.png", tmp_path / "mask.png", None, iris_value=values[2]))[1]
    assert labels.weights[..., Map.OPENING].all()
    assert max(wrong_share(labels, truth, which) for which in (Map.OPENING, Map.VISIBLE_PUPIL, Map.IRIS)) < 0.02


def test_with_a_further_class_the_sclera_is_not_guessed(truths):
    classes = classes_of(truths[0], (0, 1, 2, 3))
    classes[20:70, 20:120] = 4
    assert deriving.find_classes(classes, classes == 2) is None


def test_a_pupils_mask_and_loose_ellipses_say_little_and_nothing_false(truths):
    size, limbus, pupil = Size(200, 160), Ellipse(100, 80, 30, 30, 0), Ellipse(100, 80, 10, 10, 0)
    loose = deriving.from_ellipses(size, limbus, pupil)
    assert [loose.weights[row, 120, Map.IRIS] > 0 for row in (80, 62, 10)] == [True, False, True]
    assert loose.region(Map.IRIS)[80, 120]
    for truth in truths:
        labels = deriving.from_visible_pupil(truth.region(Map.VISIBLE_PUPIL))
        said = labels.weights[..., Map.IRIS][truth.region(Map.IRIS)]
        assert (said < 128).all() and labels.region(Map.IRIS)[truth.region(Map.IRIS)][said > 0].all()
        assert wrong_share(labels, truth, Map.VISIBLE_PUPIL) == 0


@pytest.mark.parametrize("size", [Size(48, 48), Size(49, 49), Size(192, 160)], ids=str)
def test_a_record_holds_all_labels_at_any_size(size):
    planes = np.random.default_rng(0).integers(
        256, size=(-(-size.height // 2), -(-size.width // 2), 10), dtype=np.uint8
    )
    record = to_map_record(np.full(size[::-1], 7, np.uint8), Labels(planes))
    assert (record[:3] == 7).all()
    np.testing.assert_array_equal(labels_in(record).planes, planes)


@pytest.fixture
def helping_sets(few_eyes, tmp_path):
    """Sets without iris masks, under their known names."""
    rows = ["image,pupil_x,pupil_y,pupil_rx,pupil_ry,pupil_angle,iris_x,iris_y,iris_rx,iris_ry,iris_angle"]
    for number in range(5):
        picture = np.full((60, 80), 100 + number, np.uint8)
        write_png(tmp_path / "portrait_eyes" / "images" / f"{number}_left.png", picture)
        rows.append(f"images/{number}_left.png,40,30,5,5,0,40,30,12,15,0")
        write_png(tmp_path / "meye" / "images" / f"{number}.png", picture + 20)
        write_png(tmp_path / "meye" / "masks" / f"{number}.png", np.pad(np.full((8, 8), 255, np.uint8), [(26,), (36,)]))
    (tmp_path / "portrait_eyes" / "ellipses.csv").write_text("\n".join(rows))
    return {"dataset": f"{few_eyes}+meye+portrait_eyes", "data": tmp_path}


def test_sets_without_iris_masks_are_trained_on_and_never_scored(helping_sets, tmp_path):
    split = Selection(**helping_sets).load()
    assert ({each.truth_kind for each in split.train}, {each.part for each in split.test}) == (
        {"mask", "pupil", "outlines"},
        {"eyes"},
    )
    (tmp_path / "split.csv").write_bytes(split_csv(split))
    assert read_split(tmp_path / "split.csv", split.dataset.root).train == split.train
    limbus = read_labels(split.train[-1])[1].region(Map.LIMBUS)
    assert (limbus[43, 40], limbus[30, 54]) == (True, False)
    with pytest.raises(UsageError, match="meye has no iris masks, so it can train only lite"):
        check(Request(net="basic", out=tmp_path / "run", **helping_sets))
    with pytest.raises(UsageError, match="meye has no iris masks, so nothing can be scored"):
        Selection(dataset="meye", data=tmp_path).load()


def test_a_bad_row_of_ellipses_is_named(helping_sets, tmp_path):
    with (tmp_path / "portrait_eyes" / "ellipses.csv").open("a") as table:
        table.write("\nimages/9_left.png,40,30,,5,0,40,30,12,15,0")
    with pytest.raises(IrisMaskError, match="line 7"):
        Selection(**helping_sets).load()
