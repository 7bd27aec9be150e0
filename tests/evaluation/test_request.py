"""Every option of `evaluate` takes effect or is refused."""

import json
import shutil
from pathlib import Path
from statistics import fmean

import pytest

from irismask import evaluate, score
from irismask.cli.summaries import print_evaluation
from irismask.data.frames import Size
from irismask.data.selection import Selection
from irismask.errors import UsageError
from irismask.evaluation.formats import read_evaluation
from irismask.evaluation.protocols import HOLDOUT
from irismask.evaluation.provenance import conditions_of
from irismask.inference.models import load


@pytest.fixture
def run(trials):
    """In its default folder."""
    trials.train(trials.prepare(out=None, iterations=1))
    return "runs/basic-eyes"


def test_the_result_is_typed_and_is_what_is_kept(few_eyes):
    result = evaluate("wahet", dataset=str(few_eyes), out="out")
    assert [each.image for each in result.per_image] == ["images/s005_01.png", "images/s005_02.png"]
    assert result.summary.f1 == pytest.approx(fmean(each.scores["f1"] for each in result.per_image))
    kept = read_evaluation(result.folder)
    assert (kept.summary, kept.per_image) == (result.summary, list(result.per_image))
    stored = json.loads(Path("out/summary.json").read_bytes())
    assert (stored["format_version"], stored["protocol"], stored["frame"]) == (3, None, "each image's own size")
    copy = evaluate("wahet", dataset=shutil.copytree(few_eyes, Path("copy"))).summary
    assert [stored[f"{part}_digest"] for part in ("model", "data", "settings")] == [
        copy.model_digest,
        copy.data_digest,
        copy.settings_digest,
    ]


@pytest.mark.parametrize(
    "option",
    [
        {"fold": 2},
        {"iris_value": 7},
        {"iris_value": 0},
        {"protocol": "bezerra"},
        {"by_subject": True},
        {"subject_pattern": "s"},
        {"split": "split.csv"},
        {"all_images": True},
        {"net": "basic"},
    ],
)
def test_a_runs_own_test_set_takes_no_choice_of_images(option):
    with pytest.raises(UsageError, match=f"--{next(iter(option)).replace('_', '-')} would have no effect"):
        evaluate("runs/basic", **option)


def test_an_unknown_protocol_or_keyword_is_refused():
    with pytest.raises(UsageError, match="no protocol named"):
        evaluate("runs/basic", protocol="nonsense")
    with pytest.raises(TypeError, match="folds"):
        evaluate("runs/basic", folds=None)


@pytest.mark.parametrize(
    ("model", "options", "refused"),
    [
        ("wahet", {"all_images": True, "fold": 2}, "--fold"),
        ("wahet", {"protocol": "bezerra", "fold": 2}, "--protocol"),
        ("wahet", {"engine": "torch"}, "--engine"),
        ("wahet", {"samples": 2}, "--samples"),
        ("lite", {"samples": 2}, "--samples"),
    ],
)
def test_what_would_be_ignored_on_a_dataset_is_refused(few_eyes, model, options, refused):
    with pytest.raises(UsageError, match=refused):
        evaluate(model, dataset=few_eyes, **options)
    assert not Path("runs").exists()


def test_the_options_that_name_a_run_must_be_its_own(run, few_eyes):
    assert evaluate(net="basic", dataset=few_eyes, split=f"{run}/split.csv").folder == Path(run)
    with pytest.raises(UsageError, match="another --split, --iris-value"):
        evaluate(net="basic", dataset=few_eyes, iris_value=7)


def test_all_images_are_no_split_by_subject(few_eyes):
    summary = evaluate("wahet", dataset=few_eyes, all_images=True).summary
    assert (summary.images, summary.all_images, summary.by_subject) == (10, True, False)


def test_a_bundled_models_training_sets_are_no_departures(few_eyes):
    summary = evaluate("lite", dataset=few_eyes).summary
    assert summary.bundled
    assert [text for text in summary.departures if "copy of" in text or "split" in text] == []


def test_a_copy_of_the_training_set_is_no_other_set(run, few_eyes):
    summary = evaluate(run, dataset=shutil.copytree(few_eyes, Path("copy")), all_images=True).summary
    assert (summary.images_seen_in_training, summary.protocol.name) == (8, "other")


def test_without_digests_the_images_seen_are_unknown(run, eyes, capsys):
    record = json.loads(Path(run, "run.json").read_bytes())
    record["data"] |= {"image_digests": [], "has_all_digests": False}
    Path(run, "run.json").write_text(json.dumps(record))
    result = evaluate(run, dataset=shutil.copytree(eyes, Path("other")))
    print_evaluation(result.summary)
    assert "images that were also trained on: unknown" in capsys.readouterr().out
    assert json.loads((result.folder / "summary.json").read_bytes())["images_seen_in_training"] is None


def test_the_second_papers_split_is_not_scored_as_the_firsts(few_eyes):
    shutil.copytree(few_eyes, "data/casia4i")
    first, second = (evaluate("wahet", dataset="casia4i", protocol=each).summary for each in (None, "bezerra"))
    assert (first.protocol.name, first.published["f1"], first.frame) == ("holdout", 0.8949, (480, 360))
    assert (second.protocol.name, second.published, second.frame) == ("per_dataset", {}, None)


def test_a_model_and_its_masks_score_alike_on_a_set_s_test_images_in_a_given_frame(few_eyes):
    model = evaluate("wahet", dataset=few_eyes, size="480x360")
    assert (model.folder.name[-8:], model.summary.frame) == ("-480x360", (480, 360))
    assert {sum(vars(each.confusion).values()) for each in model.per_image} == {480 * 360}
    own = score(model.folder / "masks", few_eyes, test_images=True, size=(480, 360), out="mine")
    assert own.per_image == list(model.per_image)
    facts = ("images_digest", "split", "by_subject", "all_images")
    assert [getattr(own.summary, fact) for fact in facts] == [getattr(model.summary, fact) for fact in facts]
    with pytest.raises(UsageError, match="not both"):
        score("mine", few_eyes, test_images=True, split="split.csv")


def test_a_paper_s_figures_stand_only_in_its_frame(few_eyes):
    split = Selection(dataset=str(few_eyes)).load()
    with load("wahet") as model:
        found = [conditions_of(model, split, few_eyes, HOLDOUT, Size(*size)) for size in ((480, 360), (64, 48))]
    assert [each.protocol.name for each in found] == ["holdout", "other"]
    assert found[0].settings_digest != found[1].settings_digest
