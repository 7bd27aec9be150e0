"""No call of `segment` replaces the output of another image, or drops what the user wrote."""

import csv
import hashlib
import shutil
from pathlib import Path

import numpy as np
import pytest

import stand_ins
from irismask.data.images import encode, read_image, write_png
from irismask.errors import UsageError
from irismask.inference import models
from irismask.inference.nets import NetSegmenter
from irismask.outputs.batch import segment_files
from irismask.outputs.folder import MODEL_MARK
from segmenting import draw, files, rows, segment

STORED = Path(__file__).parents[1] / "stored" / "segment"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def shade(monkeypatch):
    monkeypatch.setattr(models, "load", stand_ins.Shade)


def masks_by_source():
    """Each row's mask must be that of its source."""
    for row in rows():
        source = Path(row["source_path"])
        assert row["source_sha256"] == hashlib.sha256(source.read_bytes()).hexdigest()
        np.testing.assert_array_equal(read_image(Path("out", row["mask"])) > 0, read_image(source) == stand_ins.IRIS)
    return {Path(row["source_path"]).relative_to(Path.cwd()).as_posix(): row["mask"] for row in rows()}


def save_table(table, delimiter=",", encoding="utf-8-sig"):
    with Path("out/results.csv").open("w", newline="", encoding=encoding) as file:
        csv.writer(file, delimiter=delimiter).writerows(table)


def test_a_loop_over_subjects_keeps_every_mask(shade):
    for x, name in enumerate(["002/1", "002/2", "003/1", "003/2", "003/3", "004/1", "004/2"], 40):
        draw(f"{name}.png", x=x)
    shutil.copy("002/2.png", "004/2.png")
    assert "named to fit" not in segment("002", "--export=usit").output
    assert "3 of 3: named to fit" in segment("003", "--export=usit").output
    draw("004/3.png", x=60)
    segment("004", "--export=usit")
    assert masks_by_source() == {
        **{f"002/{number}.png": f"masks/{number}.png" for number in (1, 2)},
        **{f"{each}/{number}.png": f"masks/{each}/{number}.png" for each in ("003", "004") for number in (1, 2, 3)},
    }
    assert len({row["export"] for row in rows()}) == len(files("out/usit")) / 4 == 8

    before = files()
    for again in ("004", "003/3.png", "002", "003"):
        segment(again, "--export=usit")
    assert files() == before


def test_another_extension_or_content_gets_another_name(shade):
    draw("a.png")
    Path("a.bmp").write_bytes(encode(read_image(Path("a.png"))[:, 5:], ".bmp"))
    segment("a.png"), segment("a.bmp"), segment("a.png", "a.bmp")
    assert masks_by_source() == {"a.png": "masks/a.png", "a.bmp": "masks/a.bmp.png"}
    first = files("out/masks")
    for x, name in [(41, "a.png.png"), (42, "a.png.2.png"), (43, "a.png.3.png"), (42, "a.png.2.png"), (50, "a.png")]:
        draw("a.png", x=x)
        (file,) = segment_files("a.png", "out")
        assert file.mask == Path("out/masks", name)
    assert len(rows()) == len(files("out/masks")) == 5 and first.items() <= files("out/masks").items()


def test_a_note_is_not_repeated(shade):
    draw("solid.png", pupil=0)
    segment("solid.png", "--unrolled")
    before = files()
    segment("solid.png", "--unrolled")
    assert files() == before and "no pupil" in rows()[0]["note"]


def test_a_moved_image_is_known_and_a_damaged_one_costs_no_mask(shade):
    draw("in/a.png")
    segment("in")
    Path("in").rename("moved")
    segment("moved")
    whole = Path("moved/a.png").read_bytes()
    Path("moved/a.png").write_text("damaged")
    segment("moved")
    assert [row["status"] for row in rows()] == ["ok", "unreadable"] and Path("out/masks/a.png").exists()
    Path("moved/a.png").write_bytes(whole)
    segment("moved")
    assert masks_by_source() == {"moved/a.png": "masks/a.png"} and len(rows()) == 1


def test_another_model_does_not_replace_a_namesake_s_output(shade):
    draw("002/a.png"), draw("003/a.png", x=45)
    segment("002")
    before = files()
    with pytest.raises(UsageError, match="another model"):
        segment("003", "--seed", "1")
    assert files() == before


def test_masks_are_kept_without_their_table(shade):
    draw("002/a.png"), draw("003/a.png", x=45)
    segment("002")
    Path("out/results.csv").unlink()
    segment("003"), segment("002")
    assert masks_by_source() == {"002/a.png": "masks/a.png", "003/a.png": "masks/003/a.png"}


def test_a_net_is_known_by_the_digest_that_released_versions_stored():
    stored = (models.BUNDLED / "bayesian_basic" / name for name in ("weights.caffemodel", "deploy.prototxt"))
    with models.load("bayesian_basic", samples=1, engine="torch") as segmenter:
        assert segmenter.identity == hashlib.sha256(b"".join(map(Path.read_bytes, stored)) + b"(1, 0)").hexdigest()


@pytest.mark.parametrize(
    ("version", "options"), [("0.1.0", "--model=bayesian_basic --samples=1 --engine=torch"), ("0.2.0", "--model=wahet")]
)
def test_a_released_version_s_folder_is_added_to(version, options, monkeypatch):
    shutil.copytree(STORED / version, "out")
    # 0.1.0's weights are too large to keep here, so the bundled ones take their digest.
    monkeypatch.setattr(NetSegmenter, "identity", Path("out", MODEL_MARK).read_text())
    before, earlier = files(), rows()
    del before["results.csv"]
    write_png(Path("other/01.png"), read_image(STORED / "eyes/01.png")[:, ::-1])
    segment("other", *options.split())
    assert before.items() <= files().items()
    assert [row["mask"] for row in rows()] == ["masks/01.png", "masks/02.png", "masks/other/01.png"]
    assert all(old.items() <= new.items() for old, new in zip(earlier, rows(), strict=False))


def test_an_image_without_a_digest_is_known_by_its_mask():
    shutil.copytree(STORED / "0.2.0", "out")
    before = files()
    with pytest.raises(UsageError, match="not known to come from these images"):
        segment(str(STORED / "eyes"), "--model=caht")
    segment(str(STORED / "eyes"), "--model=wahet", "--export=usit")
    assert files().keys() == before.keys()
    assert [(row["file"], len(row["source_sha256"])) for row in rows()] == [("01.png", 64), ("02.png", 64)]


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
def test_a_table_from_a_spreadsheet_keeps_its_rows_and_the_user_s_cells(shade, delimiter):
    draw("a.png", x=-3), draw("b.png"), draw("c.png")
    segment("a.png", "b.png")
    clean = [row | {"note": "blurred"} for row in rows()]
    table = [["grade", *clean[0], ""]]
    for grade, row in zip(["=1+1", "-2,5; good"], clean, strict=True):
        numbers = (cell.replace(".", ",") if name[-2:] in ("_x", "_y", "_r") else cell for name, cell in row.items())
        table.append([grade, *numbers, "beside"])
    save_table([*table, [], ["mean of all", "total"], ["", "total", "2"]], delimiter)
    segment("b.png", "c.png")
    a, b, mean, total, c = rows()
    assert a == {"grade": "=1+1", **clean[0], "": "beside"} and float(a["iris_x"]) < 0
    assert b == {"grade": "-2,5; good", **clean[1], "": "beside"}
    assert (mean["grade"], total["status"], c["file"], c["grade"]) == ("mean of all", "2", "c.png", "")

    before = files()
    with pytest.raises(UsageError, match="cells that you added"):
        segment("a.png", "b.png", "c.png", "--seed", "1")
    assert files() == before


@pytest.mark.parametrize(
    "content", [b"My results\nfile,mask\n", "file\tmask\n".encode("utf-16"), b'file,mask\n"a.png,masks/a.png\n']
)
def test_a_table_that_cannot_be_read_is_left_as_it_is(shade, content):
    draw("a.png"), draw("b.png")
    segment("a.png")
    Path("out/results.csv").write_bytes(content)
    before = files()
    with pytest.raises(UsageError, match="cannot be added to"):
        segment("b.png")
    assert files() == before


def test_any_file_name_comes_back_from_the_table(shade):
    names = ["a\rb.png", "c\\d.png", 'e\n",f.png', " g;h.png"]
    for name in names:
        draw(f"in/{name}")
    segment("in"), segment("in")
    assert sorted(row["file"] for row in rows()) == sorted(names) and len(masks_by_source()) == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"workers": 50000}, "--workers is 50000"),
        ({"workers": 0}, "--workers is 0"),
        ({"export": "iris"}, "no export for 'iris'"),
        ({"model": "wahet", "engine": "onnx"}, "--engine"),
        ({"model": "wahet", "samples": 4}, "--samples"),
        ({"model": "wahet", "seed": 1}, "--seed"),
        ({"samples": 4}, "--samples"),
        ({"seed": 1}, "--seed"),
        ({"pupil_radius": (10, 20)}, "no radii"),
    ],
)
def test_an_option_that_could_have_no_effect_is_refused(options, message):
    draw("a.png")
    with pytest.raises(UsageError, match=message):
        segment_files("a.png", "out", **options)
    assert not Path("out").exists()
