import csv
import json
import shutil

import numpy as np
import pytest
from typer.testing import CliRunner

import irismask
from irismask.cli.main import app
from irismask.data.images import write_png
from irismask.data.masks import mask_picture
from irismask.data.rendered import render_eye
from irismask.errors import IrisMaskError, UsageError
from irismask.reproduction.report import write_report

EYES = ("S2001L", "S2001R", "S2002L")


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def lamp(tmp_path):
    """Three eyes of two subjects, each taken twice."""
    for seed, name in enumerate(EYES):
        eye = render_eye(seed + 3)
        for take, (shift, gain) in enumerate(((0, 1), (7, 0.8)), start=1):
            write_png(tmp_path / f"set/images/{name}0{take}.png", np.roll(eye.image * gain, shift, 1).astype(np.uint8))
            write_png(tmp_path / f"set/masks/{name}0{take}.png", mask_picture(np.roll(eye.mask, shift, 1)))
    return tmp_path / "set"


def test_a_known_set_s_names_give_the_rates_and_left_and_right_differ(lamp, tmp_path):
    run = CliRunner().invoke(app, ["match", str(lamp), "-o", str(out := tmp_path / "out")])
    found = json.loads((out / "matching.json").read_text())
    assert (run.exit_code, "EER                0.000%" in run.output) == (0, True)
    assert [found[key] for key in ("images", "eyes", "subjects", "genuine_pairs", "impostor_pairs")] == [6, 3, 2, 3, 12]
    assert all(row["nearest"][:13] == row["file"][:13] for row in rows_of(out / "images.csv"))
    pairs, worst = rows_of(out / "pairs.csv"), rows_of(out / "worst_pairs.csv")
    assert worst[0]["distance"] == max(row["distance"] for row in pairs if row["same_eye"] == "1")
    first, second = (irismask.segment(lamp / pairs[0][key]).template for key in ("first", "second"))
    assert (len(pairs), float(pairs[0]["distance"])) == (15, pytest.approx(irismask.compare(first, second), abs=1e-4))
    assert {path.name for path in out.glob("det.*")} == {"det.png", "det.pdf"}
    with pytest.raises(UsageError, match="another model"):
        irismask.match(lamp, out, masks=lamp / "masks")


def test_failures_count_and_copies_make_no_pair(lamp):
    shutil.copy(lamp / "images/S2001L01.png", lamp / "images/S2001L03.png")
    write_png(lamp / "images/S2002L03.png", np.zeros((100, 100), np.uint8))
    (lamp / "images/S2002L04.png").write_bytes(b"cut")
    found = irismask.match(lamp / "images")
    assert (found.failures, found.unreadable, found.duplicate_pairs) == (2, 1, 1)
    # Five of the nine genuine pairs hold a failure.
    assert (found.genuine_pairs, found.impostor_pairs, found.rates.eer) == (9, 26, pytest.approx(5 / 9))


def test_eyes_come_from_a_pattern_or_a_manifest_or_are_unknown(lamp):
    for number, path in enumerate(sorted((lamp / "images").iterdir())):
        path.rename(path.with_name(f"p{number // 4}-e{number // 2}-{number}.png"))
    assert irismask.match(lamp / "images").rates is None
    assert irismask.match(lamp / "images", pattern=r"p(\d)-e(\d)").genuine_pairs == 3
    names, eyes = sorted(path.name for path in (lamp / "images").iterdir()), ("L", "left", "R", "Right", "L", "l")
    rows = [f"images/{name};{name[:2]};{eye}" for name, eye in zip(names, eyes, strict=True)]
    (lamp / "list.csv").write_text("\n".join(["Image;Subject;Eye", *rows]))
    assert (irismask.match(lamp / "list.csv").genuine_pairs, irismask.match(lamp / "list.csv").subjects) == (3, 2)
    (lamp / "list.csv").write_text("\n".join(["Image;Subject;Note", *rows]))
    with pytest.raises(IrisMaskError, match="not their eyes"):
        irismask.match(lamp / "list.csv")


def test_a_set_s_test_images_are_matched_and_join_the_evaluation_of_the_same_masks(lamp, tmp_path):
    names = sorted(path.name for path in (lamp / "images").iterdir())
    rows = [f"images/{n},masks/{n},{n[:5]},{n[5]},{'test' if n[4] == '1' else 'train'}" for n in names]
    (lamp / "manifest.csv").write_text("\n".join(["image,mask,subject,eye,split", *rows]))
    results = tmp_path / "results"
    irismask.evaluate("lite", dataset=lamp, size="480x360", out=results / "lite")
    irismask.score(results / "lite/masks", lamp, test_images=True, size="480x360", out=results / "mine")
    run = CliRunner().invoke(app, ["match", "--dataset", "set", "--data", str(tmp_path), "-o", str(results / "a")])
    assert "2 genuine and 4 impostor pairs" in run.output
    moved = shutil.copytree(lamp / "images", tmp_path / "moved", ignore=shutil.ignore_patterns("S2002*"))
    own = irismask.match(moved, results / "b", masks=results / "mine")
    irismask.match(dataset=lamp, out=results / "c", masks=lamp / "masks")
    write_report([results], tmp_path / "report")
    lite, mine = rows_of(tmp_path / "report/tables/compared_set_480x360.csv")
    assert (lite["eer"], float(mine["d_prime"])) == ("0.0", own.rates.d_prime)
    listed = {row["method"]: row["f1"] for row in rows_of(tmp_path / "report/tables/recognition.csv")}
    assert listed == {lite["method"]: lite["f1"], "mine": mine["f1"], "set/masks": ""}
    for arguments in ({}, {"inputs": lamp, "dataset": lamp}, {"inputs": lamp, "data": lamp}):
        with pytest.raises(UsageError, match="--dataset"):
            irismask.match(**arguments)


def test_own_masks_serve_matching_circles_textures_and_exports(lamp, tmp_path):
    assert irismask.match(lamp, masks=lamp / "masks").rates.eer == 0
    (lamp / "masks/S2002L02.png").unlink()
    files = irismask.segment_files(
        lamp, out := tmp_path / "out", masks=lamp / "masks", unrolled=True, quality=True, export="usit"
    )
    assert [file.status for file in files] == ["ok"] * 5 + ["unreadable"]
    row = rows_of(out / "results.csv")[0]
    assert float(row["pupil_r"]) == pytest.approx(render_eye(3).pupil.r, abs=0.5)
    assert (float(row["sharpness"]) > 0, "quality_failures" in row, len(list(out.glob("usit/*")))) == (True, True, 20)
