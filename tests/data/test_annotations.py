"""The files of labelling tools, written as each tool's documentation describes them."""

import base64
import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as coco_codec

import irismask
from irismask.data.datasets import check_dataset, load_dataset
from irismask.data.images import encode, write_png
from irismask.data.masks import mask_picture
from irismask.data.selection import Selection
from irismask.data.splits import split_csv
from irismask.errors import IrisMaskError, IrisMaskWarning
from irismask.files import file_digest
from irismask.metrics import Confusion

WIDTH, HEIGHT = 200, 150
CENTRES = {"a": (80, 70), "b": (120, 75), "c": (100, 80)}
RADII = {"sclera": 66, "iris": 55, "pupil": 20}
COLOURS = {"sclera": (250, 50, 83), "iris": (0, 128, 0), "pupil": (0, 0, 255)}


def disc(stem, part):
    (x, y), (rows, columns) = CENTRES[stem], np.ogrid[:HEIGHT, :WIDTH]
    return np.hypot(columns + 0.5 - x, rows + 0.5 - y) < RADII[part]


def ring(stem):
    return disc(stem, "iris") & ~disc(stem, "pupil")


def corners(stem, part):
    angles = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    return CENTRES[stem] + RADII[part] * np.column_stack([np.cos(angles), np.sin(angles)])


def painted(stem, values):
    picture = np.zeros((HEIGHT, WIDTH, *np.shape(values["iris"])), np.uint8)
    for part, value in values.items():
        picture[disc(stem, part)] = value
    return picture


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def images(folder, stems=CENTRES):
    for stem in stems:
        write_png(folder / f"{stem}.png", painted(stem, {"sclera": 200, "iris": 100, "pupil": 10}))


def compressed(stem, part):
    found = coco_codec.encode(np.asfortranarray(disc(stem, part), np.uint8))
    return {"size": found["size"], "counts": found["counts"].decode()}


def uncompressed(stem, part):
    changes = np.flatnonzero(np.diff(disc(stem, part).T.ravel(), prepend=False))
    return {"size": [HEIGHT, WIDTH], "counts": np.diff([0, *changes, WIDTH * HEIGHT]).tolist()}


def coco(stems=CENTRES, shape=lambda *key: [corners(*key).ravel().tolist()], names=("Pupil", "left_iris", "Sclera")):
    return {
        "categories": [{"id": number + 5, "name": name} for number, name in enumerate(names)],
        "images": [{"id": stem, "file_name": f"{stem}.png", "width": WIDTH, "height": HEIGHT} for stem in stems],
        "annotations": [
            {"image_id": stem, "category_id": number + 5, "segmentation": shape(stem, part)}
            for stem in stems
            for number, part in enumerate(("pupil", "iris", "sclera"))
        ],
    }


def roboflow(folder, **options):
    images(folder)
    write(folder / "_annotations.coco.json", coco(**options))


def cvat_coco(folder):
    for subset, stems in (("Train", "ab"), ("Test", "c")):
        images(folder / "images", stems)
        write(folder / f"annotations/instances_{subset}.json", coco(stems, uncompressed))


def labelme(folder):
    images(folder)
    for stem, (x, y) in CENTRES.items():
        pupil = mask_picture(disc(stem, "pupil")[y - 25 : y + 25, x - 25 : x + 25])
        shapes = [
            {"label": "pupil", "shape_type": "mask", "points": [[x - 25, y - 25], [x + 24, y + 24]]}
            | {"mask": base64.b64encode(encode(pupil, ".png")).decode()},
            {"label": "Iris", "shape_type": "circle", "points": [[x, y], [x + 54, y]]}
            if stem == "a"
            else {"label": "iris", "points": corners(stem, "iris").tolist()},
            {"label": "eyelid", "shape_type": "linestrip", "points": [[0, 0], [9, 9]]},
        ]
        facts = {"imagePath": f"..\\old\\{stem}.jpg", "imageWidth": WIDTH, "imageHeight": HEIGHT}
        write(folder / f"{stem}.json", {"shapes": shapes, **facts})


def yolo(folder, names="names:\n  0: pupil\n  1: iris\n"):
    write(folder / "data.yaml", names)
    for subset, stems in (("train", "ab"), ("val", "c")):
        images(folder / "images" / subset, stems)
        for stem in stems:
            shares = ((corners(stem, part) - 0.5) / (WIDTH, HEIGHT) for part in ("pupil", "iris"))
            lines = (" ".join(map(str, [number, *each.ravel()])) for number, each in enumerate(shares))
            write(folder / f"labels/{subset}/{stem}.txt", "\n".join(lines))


def voc(folder):
    images(folder / "JPEGImages")
    lines = (f"{part}:{','.join(map(str, colour))}::" for part, colour in {"background": (0, 0, 0), **COLOURS}.items())
    write(folder / "labelmap.txt", "\n".join(["# label:color_rgb:parts:actions", *lines]))
    for subset, stems in (("train", "ab"), ("val", "c"), ("trainval", "abc")):
        write(folder / f"ImageSets/Segmentation/{subset}.txt", "\n".join(stems))
    for stem in CENTRES:
        for kind in ("SegmentationClass", "SegmentationObject"):
            write_png(folder / kind / f"{stem}.png", painted(stem, COLOURS))


def per_class(folder, name="{stem}_{part}.png"):
    images(folder / "images")
    for stem in CENTRES:
        for part in RADII:
            write_png(folder / name.format(stem=stem, part=part), mask_picture(disc(stem, part)))


def arrays(folder):
    images(folder)
    for stem in CENTRES:
        np.save(folder / f"{stem}.npy", painted(stem, {"sclera": 1, "iris": 2, "pupil": 3}).astype(np.int64))


def coloured(folder, mode="RGB"):
    images(folder / "images")
    (folder / "masks").mkdir()
    for stem in CENTRES:
        picture = Image.fromarray(painted(stem, COLOURS))
        if mode == "P":
            picture = Image.fromarray(painted(stem, {"sclera": 1, "iris": 2, "pupil": 3}))
            picture.putpalette([0, 0, 0, *np.ravel(list(COLOURS.values())).tolist()])
        picture.save(folder / f"masks/{stem}.png")


LAYOUTS = {
    "coco polygons": (roboflow, None),
    "coco compressed": (lambda folder: roboflow(folder, shape=compressed), None),
    "coco by number": (lambda folder: roboflow(folder, names=("pupil", "ring", "white")), 6),
    "cvat coco": (cvat_coco, None),
    "labelme": (labelme, None),
    "yolo": (yolo, None),
    "voc": (voc, None),
    "voc by colour": (voc, "green"),
    "suffixes": (per_class, None),
    "folders": (lambda folder: per_class(folder, "masks/{part}/{stem}.png"), None),
    "npy": (arrays, "2"),
    "colour name": (coloured, "green"),
    "colour numbers": (coloured, "0, 128, 0"),
    "palette": (lambda folder: coloured(folder, "P"), "#008000"),
}


@pytest.mark.filterwarnings("error::irismask.errors.IrisMaskWarning")
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_the_ring_for_training_and_for_scoring(tmp_path, layout):
    make, iris_value = LAYOUTS[layout]
    make(folder := tmp_path / "set")
    split = Selection(dataset=str(folder), iris_value=iris_value).load()
    check_dataset(split.dataset)
    assert sorted(sample.image.stem for sample in split.dataset.samples) == list(CENTRES)
    for sample in split.dataset.samples:
        assert Confusion.between(sample.read()[1], ring(sample.image.stem)).scores()["f1"] > 0.975
        write_png(tmp_path / "predicted" / sample.image.name, mask_picture(sample.read()[1]))
    scored = irismask.score(tmp_path / "predicted", folder, iris_value=iris_value).summary
    assert (scored.images, scored.f1) == (3, 1)


@pytest.mark.parametrize("make", [cvat_coco, yolo, voc])
def test_a_tool_s_subsets_are_the_split(tmp_path, make):
    make(tmp_path)
    assert [sample.image.stem for sample in Selection(dataset=str(tmp_path)).load().test] == ["c"]


def test_a_run_trains_on_a_coco_file_and_knows_when_a_label_changes(tmp_path, trials):
    roboflow(folder := tmp_path / "set", shape=compressed)
    trials.train(run := trials.prepare(dataset=str(folder / "_annotations.coco.json"), iterations=1))
    assert irismask.evaluate(run.folder).summary.images == 1
    write(folder / "_annotations.coco.json", coco())
    with pytest.raises(IrisMaskError, match="other images, masks"):
        trials.prepare(dataset=str(folder), iterations=1)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("make", [roboflow, labelme])
def test_json_reads_alike_as_editors_save_it(tmp_path, make, encoding):
    make(tmp_path)
    before = [sample.read()[1] for sample in load_dataset(str(tmp_path), tmp_path).samples]
    for path in tmp_path.glob("*.json"):
        path.write_bytes(json.dumps(json.loads(path.read_text()), indent=1).replace("\n", "\r\n").encode(encoding))
    np.testing.assert_array_equal(
        [sample.read()[1] for sample in load_dataset(str(tmp_path), tmp_path).samples], before
    )


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


@pytest.mark.parametrize(
    ("make", "spoil", "message"),
    [
        (lambda folder: roboflow(folder, names=("a", "b", "c")), None, r"classes a \(5\), b \(6\).*--iris-value"),
        (lambda folder: roboflow(folder, shape=lambda *_: []), None, "only a box"),
        (lambda folder: roboflow(folder, shape=lambda *_: [[0, 0, 1e9, 0, 5, 5]]), None, "far outside"),
        (lambda f: roboflow(f, shape=lambda *_: {"size": [HEIGHT, WIDTH], "counts": [9**12]}), None, "do not fill"),
        (roboflow, lambda folder: (folder / "b.png").unlink(), r"lists b\.png, not found"),
        (roboflow, lambda folder: edit(folder / "_annotations.coco.json", "]}", ""), "not valid JSON"),
        (roboflow, lambda folder: edit(folder / "_annotations.coco.json", '"width": 200', '"width": 100'), "100x150"),
        (labelme, lambda folder: edit(folder / "b.json", '"iris"', '"irsi"'), "'irsi'"),
        (labelme, lambda folder: edit(folder / "b.json", "{", ""), r"b\.json is not valid JSON"),
        (lambda folder: yolo(folder, "names: [a, b]"), None, "none is called iris"),
        (yolo, lambda folder: (folder / "data.yaml").unlink(), "has the class 1"),
        (images, lambda folder: write(folder / "via.json", {"_via_img_metadata": {}}), "layout that irismask does not"),
        (images, lambda folder: write(folder / "annotations.xml", "<annotations/>"), "layout that irismask does not"),
        (arrays, None, "values 0, 1, 2, 3.*--iris-value"),
        (arrays, lambda folder: np.save(folder / "a.npy", np.array([{}], object)), "not a plain array"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, make, spoil, message):
    make(tmp_path)
    if spoil:
        spoil(tmp_path)
    with pytest.raises(IrisMaskError, match=message):
        check_dataset(load_dataset(str(tmp_path), tmp_path))


def test_a_filled_iris_without_a_pupil_gets_a_word(tmp_path):
    roboflow(tmp_path / "set", names=("other", "iris", "sclera"))
    with pytest.warns(IrisMaskWarning, match="no hole"):
        Selection(dataset=str(tmp_path / "set")).load()
    write_png(tmp_path / "predicted/a.png", mask_picture(ring("a")))
    with pytest.warns(IrisMaskWarning, match="no hole"):
        irismask.score(tmp_path / "predicted", tmp_path / "set")


@pytest.mark.parametrize(
    ("name", "iris_value"),
    [("coco", None), ("npy", 2), ("per-class", None), ("rgb", "green"), ("voc", None), ("yolo-seg", None)],
)
def test_the_shared_cases_agree(shared_data, name, iris_value):
    cases = shared_data.parent / "cases/label-files"
    samples = load_dataset(str(cases / name), cases, iris_value=iris_value).samples
    assert len(samples) == 6
    for sample in samples:
        truth = cv2.imread(cases / "per-class" / f"{sample.image.stem}_iris.png", cv2.IMREAD_GRAYSCALE) > 0
        pupil = cv2.imread(cases / "per-class" / f"{sample.image.stem}_pupil.png", cv2.IMREAD_GRAYSCALE) > 0
        # The polygons are mostly of a filled iris.
        mask = sample.read()[1] & ~(pupil & (name in ("coco", "yolo-seg")))
        assert Confusion.between(mask, truth).scores()["f1"] > 0.97
    boxes = load_dataset(str(cases / "yolo-yaml"), cases)
    assert (len(boxes.samples), boxes.iris_value) == (6, 0)


def predictions(folder):
    for stem in CENTRES:
        write_png(folder / f"{stem}.png", mask_picture(ring(stem)))
    return folder


def held_out(dataset, **options):
    return sorted(sample.image.name for sample in Selection(dataset=str(dataset), **options).load().test)


@pytest.mark.parametrize("make", [roboflow, cvat_coco, labelme, yolo, voc, per_class])
def test_a_kept_score_and_a_split_tell_the_images_apart(tmp_path, make):
    make(folder := tmp_path / "set")
    split = Selection(dataset=str(folder)).load()
    (tmp_path / "split.csv").write_bytes(split_csv(split))
    kept = irismask.score(predictions(tmp_path / "mine"), folder, out=tmp_path / "all")
    assert sorted(Path(each.image).stem for each in kept.per_image) == list(CENTRES)
    for out in (None, tmp_path / "some"):
        (one,) = irismask.score(tmp_path / "mine", folder, split=tmp_path / "split.csv", out=out).per_image
        assert (Path(one.image).stem, one.scores["f1"] > 0.97) == (split.test[0].image.stem, True)


def test_images_and_plain_masks_may_have_iris_in_their_names(tmp_path):
    for stem in CENTRES:
        write_png(tmp_path / f"set/images/{stem}_iris.png", painted(stem, {"sclera": 200, "iris": 100, "pupil": 10}))
        for folder in ("set/masks", "mine"):
            write_png(tmp_path / folder / f"{stem}_iris.png", mask_picture(ring(stem)))
    for truth in ("set", "set/masks"):
        assert irismask.score(tmp_path / "mine", tmp_path / truth).summary.f1 == 1


@pytest.mark.parametrize("make", [roboflow, labelme, yolo, per_class, None])
def test_labels_come_before_the_masks_that_segment_wrote_beside_them(tmp_path, make):
    (make or images)(tmp_path)
    for stem in CENTRES:
        write_png(tmp_path / f"out/masks/{stem}.png", mask_picture(disc(stem, "pupil")))
    write(tmp_path / "out/.irismask", "")
    write(tmp_path / "out/.irismask-folders", "coco")
    write(export := tmp_path / "out/coco/annotations.json", coco())
    write(tmp_path / "out/coco/.written", file_digest(export))
    if not make:
        assert {sample.mask.parent.name for sample in load_dataset(str(tmp_path), tmp_path).samples} == {"masks"}
        write(export, coco(shape=compressed))
    for sample in load_dataset(str(tmp_path), tmp_path).samples:
        assert Confusion.between(sample.read()[1], ring(sample.image.stem)).scores()["f1"] > 0.975


@pytest.mark.parametrize("stated", ["../images/later", "/content/set/images/later", "[images/later]", "held.txt"])
def test_a_yaml_file_of_any_name_gives_the_classes_and_the_split(tmp_path, stated):
    yolo(folder := tmp_path / "set", f"train: images/val\nval: {stated}\nnames: [pupil, iris]")
    (folder / "data.yaml").rename(folder / "eyes-seg.yaml")
    for kind in ("images", "labels"):
        (folder / kind / "train").rename(folder / kind / "later")
    write(folder / "held.txt", "./images/later/a.png\ndata/images/later/b.png\n")
    assert held_out(folder) == held_out(folder / "eyes-seg.yaml") == ["a.png", "b.png"]
    assert irismask.score(predictions(tmp_path / "mine"), folder / "eyes-seg.yaml").summary.f1 > 0.97


def test_the_folders_of_images_give_the_split_wherever_the_labels_lie(tmp_path):
    images(tmp_path / "coco/images/train", "c")
    images(tmp_path / "coco/images/test", "ab")
    write(tmp_path / "coco/annotations/all.json", coco())
    assert held_out(tmp_path / "coco/annotations/all.json") == ["a.png", "b.png"]
    labelme(tmp_path / "store")
    for stem, side in zip(CENTRES, ("test", "test", "train"), strict=True):
        write(tmp_path / f"linked/{side}/{stem}.json", (tmp_path / f"store/{stem}.json").read_text())
        (tmp_path / f"linked/{side}/{stem}.png").symlink_to(tmp_path / f"store/{stem}.png")
    assert held_out(tmp_path / "linked") == ["a.png", "b.png"]


def test_roboflow_s_augmented_copies_stay_on_one_side(tmp_path, make_pairs):
    make_pairs(tmp_path, *(f"{stem}_jpg.rf.{copy:032x}" for stem in "abcde" for copy in range(3)))
    for number, path in enumerate(tmp_path.glob("images/*")):
        path.write_bytes(path.read_bytes() + bytes(number))
    assert sorted("".join(name[0] for name in held_out(tmp_path, fold=fold)) for fold in range(1, 6)) == [
        stem * 3 for stem in "abcde"
    ]


def test_what_tools_add_to_coco_is_no_label(tmp_path):
    images(tmp_path)
    content = coco(names=("pupil", "iris", "iris_box"))
    content["images"].append({"id": "d", "file_name": "images/d.png", "width": None, "height": None})
    write(tmp_path / "result.json", content)
    samples = load_dataset(str(tmp_path), tmp_path).samples
    assert [Confusion.between(s.read()[1], ring(s.image.stem)).scores()["f1"] > 0.98 for s in samples] == [True] * 3
    content = coco(names=("0", "1", "2"))
    content["categories"] = [{**each, "supercategory": "iris-seg"} for each in content["categories"]]
    content["categories"].append({"id": 0, "name": "iris-seg", "supercategory": "none"})
    write(tmp_path / "result.json", content)
    with pytest.raises(IrisMaskError, match="none is called iris"):
        load_dataset(str(tmp_path), tmp_path).samples[0].read()


def test_evaluate_refuses_boxes_and_names_filled_irises(tmp_path):
    images(tmp_path / "boxes")
    for stem in CENTRES:
        write(tmp_path / f"boxes/{stem}.txt", "0 0.5 0.5 0.4 0.4")
    with pytest.raises(IrisMaskError, match="only a detector"):
        irismask.evaluate("lite", dataset=tmp_path / "boxes", out=tmp_path / "one")
    roboflow(tmp_path / "filled", names=("other", "iris", "sclera"))
    with pytest.warns(IrisMaskWarning, match="no hole"):
        irismask.evaluate("lite", dataset=tmp_path / "filled", all_images=True, out=tmp_path / "two")


def test_a_yaml_file_is_never_taken_for_another(tmp_path):
    yolo(folder := tmp_path / "set")
    write(folder / "fold2.yaml", "val: images/train\nnames: [pupil, iris]")
    with pytest.raises(IrisMaskError, match=r"data\.yaml would be read in its place"):
        held_out(folder / "fold2.yaml")
    (folder / "data.yaml").rename(folder / "fold1.yaml")
    with pytest.raises(IrisMaskError, match="differ"):
        held_out(folder)
    for path in folder.glob("*.yaml"):
        path.rename(tmp_path / path.name)
    with pytest.raises(IrisMaskError, match="Name the classes"):
        check_dataset(load_dataset(str(folder), tmp_path))
