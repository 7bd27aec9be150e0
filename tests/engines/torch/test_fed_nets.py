"""The nets that train on drawn records, narrowed: pycaffe and the torch engine take the same steps."""

from pathlib import Path

import numpy as np
import pytest

from irismask.caffeio.prototxt import to_text
from irismask.caffeio.weights import read_weights, write_weights
from irismask.data.frames import Size, resize_image
from irismask.data.labels.labels import label_size, to_map_record
from irismask.data.rendered import render_labelled
from irismask.nets import generate
from irismask.nets.recipes import find_recipe
from trials import ON_CPU, PLAIN, Trial, assert_close, eye_records, update_error, without_frozen_history

SIZES = {"fcn": (75, 54), "gan": (64, 32), "yolo": (96, 64), "lite": (70, 52)}
BATCHES = {"yolo": 16, "lite": 3}
# A large delta keeps Adam from magnifying the rounding of gradients that are nearly 0.
ADAM = 'type: "Adam" base_lr: 0.001 lr_policy: "fixed" momentum: 0.5 delta: 0.01 weight_decay: 0.0005'
SOLVERS = {"yolo": 'base_lr: 0.001 lr_policy: "fixed" momentum: 0.9 iter_size: 2', "fcn": f"{ADAM} clip_gradients: 1"}


def map_record(seed, size):
    image, labels = render_labelled(seed)
    return to_map_record(resize_image(image, size), labels.resized(label_size(size)))


def fed_trial(folder, name):
    recipe, size = find_recipe(name, narrowing=16 if name != "lite" else 4, batch_size=BATCHES.get(name)), SIZES[name]
    net = generate.train_net(recipe, size, "records", ())
    for layer in net.layer:
        if layer.type == "Dropout":
            layer.dropout_param.dropout_ratio = 0  # The engines draw differently.
    batch_size = net.layer[0].data_param.batch_size
    # The detector's input changes size as it trains.
    records = [np.stack(eye_records(each, 8)) for each in (size, (64, 128) if name == "yolo" else size)]
    if recipe.has_maps:
        records = [np.stack([map_record(seed, Size(*size)) for seed in range(4)])] * 2
    job = {"feed": lambda number: np.roll(records[number // 2 % 2], number, axis=0)[:batch_size]}
    if recipe.adversary:
        folder.mkdir(exist_ok=True)
        (folder / "judge.prototxt").write_text(to_text(generate.adversary_net(recipe, size)))
        (folder / "judge_solver.prototxt").write_text(
            f'net: "judge.prototxt" snapshot_prefix: "judge" random_seed: 2 {ADAM}'
        )
        job["adversary"] = Path("judge_solver.prototxt")
    return Trial(folder, net, SOLVERS.get(name, ADAM), records[0], **job)


@pytest.mark.parametrize("name", SIZES)
def test_three_steps_end_where_caffes_do(name, caffe, tmp_path):
    trial = fed_trial(tmp_path, name)
    expected = trial.train(caffe, 3)
    for engine in (PLAIN, ON_CPU):
        found = trial.train(engine, 3)
        assert found.losses == pytest.approx(expected.losses, rel=1e-3)
        assert update_error(*without_frozen_history(found, expected)) < 0.01
        for layer, blobs in expected.weights.items():
            if not layer.endswith("_bn") or name != "gan":  # Caffe's generator passes twice, and so gathers twice.
                assert_close(found.weights[layer][0], blobs[0], 5e-3)


@pytest.mark.parametrize("caffe_first", [True, False])
def test_either_engine_resumes_the_others_gan(caffe_first, caffe, tmp_path):
    trial = fed_trial(tmp_path, "gan")
    unbroken = trial.train(caffe, 4)
    first, second = (caffe, ON_CPU) if caffe_first else (ON_CPU, caffe)
    assert trial.train(first, 2).losses + trial.train(second, 4, start=2).losses == pytest.approx(
        unbroken.losses, rel=1e-3
    )


def test_the_generator_is_judged_by_the_discriminator_as_it_has_just_learned(caffe, tmp_path):
    trial, name = fed_trial(tmp_path, "gan"), "training/judge1"
    for engine in (caffe, ON_CPU):
        held = trial.train(engine, 1).weights[name][0]
        np.testing.assert_array_equal(held, read_weights(tmp_path / "judge_iter_1.caffemodel")[name][0])
        assert not np.array_equal(held, read_weights(tmp_path / "judge_iter_0.caffemodel")[name][0])


def test_first_weights_set_the_layers_that_they_name(caffe, tmp_path):
    trial = fed_trial(tmp_path, "lite")
    given = {
        "maps": [np.full_like(blob, 0.25) for blob in trial.first_weights["maps"]],
        "absent": [np.ones(1, np.float32)],
    }
    write_weights(tmp_path / "first.caffemodel", given)
    trial.job["first_weights"] = Path("first.caffemodel")
    for engine in (caffe, ON_CPU):
        weights = trial.train(engine, 0, start=None).weights
        assert (weights["maps"][0] == 0.25).all()
        assert weights["conv1_down"][0].std() > 0.1
