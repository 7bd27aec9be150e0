import base64
import csv
import re
import shutil
from functools import partial
from xml.etree import ElementTree

import pytest

import irismask
from irismask.data.frames import Size
from irismask.data.rendered import write_rendered_dataset
from irismask.data.selection import Selection
from irismask.data.splits import split_csv
from irismask.errors import UsageError
from irismask.evaluation.models import score_model
from irismask.evaluation.protocols import PER_DATASET
from irismask.inference.models import load
from irismask.matching.summary import Matching, write_matching
from irismask.recognition.rates import Rates
from irismask.reproduction.report import write_report
from irismask.reproduction.statistics import holm_corrected


@pytest.fixture
def report(tmp_path):
    return lambda **options: write_report([tmp_path / "results"], tmp_path / "out", **options).read_text("utf-8")


@pytest.fixture
def table(tmp_path):
    def read(name):
        with (tmp_path / f"out/tables/{name}.csv").open(encoding="utf-8") as file:
            return [row for row in csv.DictReader(file) if row.get("images") != "0"]

    return read


def test_figures_stand_beside_the_papers_with_their_conditions(result, report, table):
    basic = result("a", departures=["Trained for 100 iterations, not 10,000."])
    result("b", "osiris", iterations=None, trained_on=None, error=400)
    result("c", "yolo", predicts_boxes=True, region_holds_iris=0.75)
    result("d", "original", subjects_seen_in_training=2)
    page = report()
    original, first, second = table("holdout")
    assert [row["method"] for row in (original, first, second)] == ["Original †", "Basic", "Osiris (re-implementation)"]
    assert (float(first["f1"]), float(first["f1_std"])) == pytest.approx((basic.f1, basic.f1_std))
    assert (first["paper_f1"], first["split"], first["iterations"]) == ("0.9072", "by subject", "100")
    assert float(first["f1_low"]) < basic.f1 < float(first["f1_high"])
    assert [text for text in ("IRISSEG-EP", "not 10,000") if text not in first["notes"] or text not in page] == []
    assert [row["method"] for row in table("detector")] == ["Fast-YOLO (holdout)"]
    assert "holds the whole iris in 75.0%" in table("detector")[0]["notes"]
    assert len(table("t_tests")) == 3
    assert not re.search(r"<script|https?://|url\(|@import", page)


def test_only_the_same_images_in_the_same_frame_are_paired(result, report, table):
    result("a")
    result("b", "original", seed=1, names=range(11, -1, -1))
    result("c", "lite", names=range(1, 13))
    result("d", "fcn", frame=Size(480, 360))
    report()
    assert [(row["first"], row["second"]) for row in table("t_tests")] == [("Original", "Basic")]


def write_rates(folder, eer, segmenter, images="images"):
    rates = None if eer is None else Rates(eer, None, 1 / eer)
    counts = {
        "images": 12,
        "failures": 0,
        "unreadable": 0,
        "duplicate_pairs": 0,
        "genuine_pairs": 6,
        "impostor_pairs": 60,
    }
    digests = {"images_digest": images, "segmenter_digest": segmenter}
    write_matching(folder, Matching(model="basic", dataset="casia4i", rates=rates, **digests, **counts))


def test_methods_of_any_paper_share_a_table_with_the_recognition_of_their_own_masks(result, report, table, tmp_path):
    scored = partial(result, images_digest="images")
    scored("a", segmenter_digest="a", error=400)
    scored("b", "fcn", protocol="per_dataset", segmenter_digest="b", error=390, seed=1)
    best = scored("c", "lite", protocol="cross", segmenter_digest="c")
    scored("d", "original", segmenter_digest="d", error=10, subjects_seen_in_training=1)
    scored("e", "gan", frame=Size(480, 360))
    for number, facts in enumerate([(0.02, "a"), (0.01, "b"), (0.5, "c", "others"), (0.001, "d")]):
        write_rates(tmp_path / f"results/matching{number}", *facts)
    page = report()
    rates = {row["method"]: row["eer"] for row in table("compared_casia4i_own_size")}
    assert rates == {"Original †": "0.001", "Basic": "0.02", "FCN": "0.01", "lite": ""}
    assert len(table("recognition")) == 4
    latex = (tmp_path / "out/tables/compared_casia4i_own_size.tex").read_text("ascii")
    bold = {f"{best.score(metric)[0]:.4f}" for metric in ("nice1", "nice2", "f1")} | {"1.000", "100.00"}
    assert set(re.findall(r"textbf{(.*?)}", latex)) == bold
    assert (latex.count("12 images, by subject, own size"), "Frame" in latex, "Notes" in latex) == (1, False, False)
    assert "Iterations: 100." in latex
    tests = table("t_tests")
    assert [float(row["f1_p_holm"]) for row in tests] == holm_corrected([float(row["f1_p"]) for row in tests])
    plots = re.findall(r'href="(plots/.*?)"', page)
    assert [(tmp_path / "out" / name).read_bytes()[:5] for name in plots] == [b"%PDF-"] * 2


def test_matchings_are_reported_alone_and_those_that_disagree_join_no_score(result, report, table, tmp_path):
    write_rates(tmp_path / "results/unknown", None, "a")
    with pytest.raises(UsageError, match="eyes are unknown"):
        report()
    write_rates(tmp_path / "results/one", 0.25, "a")
    write_rates(tmp_path / "results/two", 0.5, "a")
    (tmp_path / "results/matching.json").write_text("[]")
    assert "is not a matching" in report()
    assert [(row["method"], row["eer"]) for row in table("recognition")] == [
        ("Basic (results/one)", "0.25"),
        ("Basic (results/two)", "0.5"),
    ]
    result("a", images_digest="images", segmenter_digest="a")
    assert "compared_" not in report()


def test_results_with_other_settings_are_never_merged(result, report, table):
    scores = [result(f"f{fold}", protocol="5fold", fold=fold, seed=fold).f1 for fold in range(1, 6)]
    result("longer", protocol="5fold", fold=1, iterations=900)
    result("one")
    result("again")
    report()
    whole, longer = table("5fold")
    assert (whole["method"], longer["method"]) == ("Basic (100 iterations)", "Basic (900 iterations)")
    assert float(whole["f1"]) == pytest.approx(sum(scores) / 5)
    assert "Not all five folds" in longer["notes"]
    assert [row["method"] for row in table("holdout")] == ["Basic (again)", "Basic (one)"]
    assert len(table("method_means")) == 2


def test_one_models_images_are_pooled_and_crossed_sets_make_a_matrix(result, report, table):
    merged = partial(result, protocol="robustness", trained_on="casiai3+iitd1+oz")
    small, large = merged("a", "fcn", "casiai3"), merged("b", "fcn", "iitd1", names=range(36), error=500)
    merged("c", "fcn", "oz", spectrum="vis")
    own = result("d", "gan", "oz", protocol="per_dataset", run="../run")
    result("e", "gan", "iitd1", protocol="cross", trained_on="oz", run="../run")
    result("f", "gan", "oz", protocol="cross", trained_on="iitd1")
    report()
    rows = {row["set"]: row for row in table("robustness")}
    assert float(rows["Near infrared"]["f1"]) == pytest.approx((small.f1 + 3 * large.f1) / 4)
    assert (rows["Near infrared"]["paper_f1"], rows["Visible"]["paper_f1"], rows["All"]["images"]) == (
        "0.9689",
        "",
        "60",
    )
    assert float(table("cross_matrix")[1]["f1 on oz"]) == own.f1


def test_names_stay_text(result, report, table, tmp_path):
    name = "=_a$\\b$ <i>|&%"
    result("a", name, name, protocol="other", run=".")
    result("b", "basic", name, protocol="other")
    (tmp_path / "results/a/train.log").write_text("Iteration 0, loss = 0.7\nIteration 1, loss = 0.5\n")
    page = report()
    assert "<i>" not in page
    assert table("other")[1]["method"] == f"'{name}"
    assert r"=\_a\$\\b\$ \<i>\|\&%" in (tmp_path / "out/tables/other.md").read_text("utf-8")
    latex = r"=\_a\$\textbackslash{}b\$ \textless{}i\textgreater{}\textbar{}\&\%"
    assert latex in (tmp_path / "out/tables/other.tex").read_text("utf-8")
    plots = [ElementTree.fromstring(base64.b64decode(svg)) for svg in re.findall(r'svg\+xml;base64,([^"]+)', page)]
    assert [name in "".join(plot.itertext()) for plot in plots] == [True, True]


def test_a_seen_or_doubtful_score_is_marked_across_sets(result, report, table):
    crossed = partial(result, dataset="iitd", protocol="cross", trained_on="oz")
    crossed("a", "original")
    crossed("b", "basic", images_seen_in_training=None)
    crossed("c", "lite", images_seen_in_training=3)
    page = report()
    for name in ("cross", "cross_matrix"):
        assert [row["method"] for row in table(name)] == ["Original", "Basic §", "lite †"]
        assert "also trained on: unknown" in table(name)[1]["notes"]
    assert "§ It is unknown whether" in page


def test_lite_is_told_from_a_run_that_was_fine_tuned_from_it(report, table, few_eyes, tmp_path):
    run = irismask.finetune(few_eyes, out=tmp_path / "results/mine", iterations=1, batch_size=1)
    irismask.evaluate(run)
    irismask.evaluate("lite", dataset=few_eyes, out=tmp_path / "results/lite")
    report()
    assert table("cross")[0]["method"].startswith("lite (bundled)")
    assert table("other")[0]["method"] == "lite (fine-tuned from lite)"


def test_what_cannot_be_reported_is_named(result, report, tmp_path):
    (tmp_path / "results/fresh").mkdir(parents=True)
    (tmp_path / "results/fresh/run.json").write_text("{}")
    with pytest.raises(UsageError, match=r"irismask evaluate .*fresh"):
        report()
    result("good")
    result("cut")
    (tmp_path / "results/cut/scores.csv").write_text("image,nice1\n")
    problems = []
    report(on_problem=problems.append)
    assert ["cut" in problems[0], "fresh" in problems[1]] == [True, True]


def test_a_report_replaces_only_its_own_files(result, report, tmp_path):
    result("a", "yolo", predicts_boxes=True)
    report()
    (tmp_path / "out/tables/mine.csv").write_text("mine")
    result("a")
    report()
    assert {"mine.csv", "detector.csv"} & {path.name for path in (tmp_path / "out/tables").iterdir()} == {"mine.csv"}
    (tmp_path / "out/index.html").write_text("edited")
    with pytest.raises(UsageError, match=r"index\.html"):
        report()
    assert (tmp_path / "out/index.html").read_text() == "edited"


@pytest.mark.parametrize("truth", ["eyes", "eyes/masks"])
def test_own_masks_join_and_images_appear_only_when_asked(report, table, tmp_path, truth):
    write_rendered_dataset(tmp_path / "eyes", subjects=10, images_per_subject=2, size=Size(96, 72))
    split = Selection(dataset=str(tmp_path / "eyes")).load()
    score_model(partial(load, "osiris"), split, [tmp_path / "results/osiris"], protocol=PER_DATASET, overlays=False)
    assert not (tmp_path / "results/osiris/overlays").exists()
    (tmp_path / "split.csv").write_bytes(split_csv(split))
    shutil.copytree(tmp_path / "eyes/masks", tmp_path / "mine", ignore=shutil.ignore_patterns("s010_01.png"))
    keep = partial(irismask.score, tmp_path / "mine", tmp_path / truth, split=tmp_path / "split.csv")
    with pytest.raises(UsageError, match="--name"):
        keep(out=tmp_path / "results/mine", name="Basic")
    keep(out=tmp_path / "results/mine")

    page = report()
    assert "image/jpeg" not in page
    assert "s010" not in page
    assert [(row["method"], row["f1"]) for row in table("per_dataset")][1] == ("mine", "0.75")
    assert [row["second"] for row in table("t_tests")] == ["mine"]
    assert report(with_images=True).count("image/jpeg") == 2 + 2 * 3
