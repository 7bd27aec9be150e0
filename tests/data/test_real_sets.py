from dataclasses import replace

import pytest

from irismask.data.datasets import check_dataset, load_dataset
from irismask.data.splits import default_split
from irismask.evaluation.predictions import match_predictions


@pytest.mark.parametrize(
    ("name", "iris_value", "train", "test", "by_subject", "partial"),
    [
        ("casia4i", None, 1043, 264, True, False),
        ("casiai3", None, 2114, 525, True, False),
        ("iitd", None, 900, 220, True, False),
        ("iitd1", None, 1800, 440, True, False),
        ("oz", None, 164, 42, False, False),
        ("inp", None, 258, 94, True, False),
        ("oz_rendered", 2, 356, 89, False, False),
    ],
)
def test_real_sets_load_and_split(shared_data, name, iris_value, train, test, by_subject, partial):
    dataset = load_dataset(name, shared_data, iris_value=iris_value)
    split = default_split(dataset)
    assert (len(split.train), len(split.test), split.by_subject, dataset.partial) == (train, test, by_subject, partial)
    check_dataset(replace(dataset, samples=dataset.samples[::20]))


@pytest.mark.parametrize(("name", "images"), [("casiai3", "CASIA-Iris-Interval"), ("iitd1", "IITD Database")])
def test_files_named_after_the_images_match_their_masks(shared_data, name, images):
    dataset = load_dataset(name, shared_data)
    matches = match_predictions(dataset.root / images, dataset.root)
    assert {(item.predicted, item.truth) for item in matches} == {(s.image, s.mask) for s in dataset.samples}


def test_a_known_sets_folder_is_that_set(shared_data):
    assert load_dataset(f"{shared_data}/casia4i/", shared_data) == load_dataset("casia4i", shared_data)
