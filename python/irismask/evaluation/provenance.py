"""What a score must say about the model that earned it and the images that it was earned on."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from irismask.classical import METHODS
from irismask.data.catalogue import family, ground_truth_of
from irismask.data.datasets import Sample
from irismask.data.frames import Size
from irismask.data.images import content_digest
from irismask.data.manifests import relative_name
from irismask.data.splits import Split
from irismask.evaluation.protocols import CROSS, FIVE_FOLDS, HOLDOUT, OTHER, PER_DATASET, Protocol
from irismask.evaluation.published import published_for
from irismask.evaluation.summary import Conditions
from irismask.files import digest
from irismask.inference.methods import MethodSegmenter
from irismask.inference.models import BUNDLED
from irismask.inference.nets import NetSegmenter
from irismask.inference.region import RegionSegmenter
from irismask.inference.segmenter import Segmenter
from irismask.matching.digests import digest_of_images
from irismask.parallel import ordered_map
from irismask.runs.departures import list_departures
from irismask.runs.deploy import statistics_of
from irismask.runs.seen import seen_in_training


def digest_of_samples(samples: Sequence[Sample], root: Path) -> str:
    """The same wherever the set lies."""

    def describe(sample: Sample) -> list[object]:
        name = relative_name(sample.image, root).as_posix()
        return [name, sample.subject, sample.iris_value, *map(content_digest, sample.files)]

    return digest(json.dumps(list(ordered_map(describe, samples))).encode())


def conditions_of(
    segmenter: Segmenter, split: Split, root: Path, protocol: Protocol | None, frame: Size | None = None
) -> Conditions:
    """Without a `protocol`, it is that of the paper which has figures for this model and set."""
    model, detector = (
        (segmenter.inner, segmenter.detector) if isinstance(segmenter, RegionSegmenter) else (segmenter, None)
    )
    facts = _of_model(model, split)
    if detector:
        both = facts, _of_model(detector, split)
        facts = replace(
            facts,
            detector=True,
            departures=[*facts.departures, *(f"Detector: {text}" for text in both[1].departures)],
            reduced=any(each.reduced for each in both),
            subjects_seen_in_training=_at_least(each.subjects_seen_in_training for each in both),
            images_seen_in_training=_at_least(each.images_seen_in_training for each in both),
        )
    is_as_published = split.dataset.known and split.method not in ("file", "all")
    protocol = protocol or _usual_protocol(model, facts, split, is_as_published)
    frame = frame or protocol.frame
    if protocol.paper and frame != protocol.frame:
        protocol = OTHER
    figures = published_for(facts.net, facts.dataset, protocol.name) if is_as_published else []
    return replace(
        facts,
        data_root=root.absolute(),
        protocol=protocol,
        frame=frame,
        published={figure.metric: figure.mean for figure in figures},
        model_digest=model.identity,
        data_digest=digest_of_samples(split.test, root),
        settings_digest=digest(repr((facts.samples, detector and detector.identity, frame)).encode()),
        images_digest=digest_of_images(sample.image for sample in split.test),
        segmenter_digest=segmenter.identity,
    )


def _of_model(model: Segmenter, split: Split) -> Conditions:
    assert isinstance(model, MethodSegmenter | NetSegmenter)
    truths = {(sample.part or split.dataset.name, sample.truth_kind): None for sample in split.test}
    facts = Conditions(
        net=model.name if isinstance(model, MethodSegmenter) else model.run.record.settings.net,
        dataset=split.dataset.name,
        ground_truth="; ".join(dict.fromkeys(ground_truth_of(*truth) for truth in truths)),
        partial=split.dataset.partial,
        split=split.rule,
        all_images=split.method == "all",
        fold=split.fold,
        by_subject=split.by_subject,
    )
    if isinstance(model, MethodSegmenter):
        facts = replace(facts, engine="numpy and OpenCV", departures=[METHODS[model.name].origin])
        return replace(facts, subjects_seen_in_training=0, images_seen_in_training=0)
    run, record, settings = model.run, model.run.record, model.run.record.settings
    seen, bundled = seen_in_training(record.data, split), run.folder.resolve().parent == BUNDLED.resolve()
    departures = list_departures(run, model.iteration)
    if bundled:  # The model card tells of its data, and of a recipe that is no paper's.
        departures = [each for each in departures if run.record.recipe.paper and each.kind != "data"]
    return replace(
        facts,
        predicts_boxes=record.recipe.is_detector,
        bundled=bundled,
        run=run.folder.resolve(),
        trained_on=None if record.imported else settings.dataset,
        started_from=None
        if bundled or settings.first_weights == record.recipe.first_weights
        else settings.first_weights,
        size=settings.size,
        iterations=None if record.imported else model.iteration,
        finished=run.is_last(model.iteration),
        narrowing=settings.narrowing,
        seed=settings.seed,
        statistics=statistics_of(run),
        departures=[each.text for each in departures],
        reduced=any(each.kind == "reduced" for each in departures),
        samples=model.samples,
        engine=model.engine.describe(),
        engine_name=model.engine.name,
        subjects_seen_in_training=seen.subjects,
        images_seen_in_training=seen.images,
    )


def _at_least(counts: Iterable[int | None]) -> int | None:
    """None were seen only if every net is known to have seen none."""
    return max(counts, key=lambda count: 0.5 if count is None else count)


def _usual_protocol(model: Segmenter, facts: Conditions, split: Split, is_as_published: bool) -> Protocol:
    trained_on = set(map(family, model.run.record.data.parts if isinstance(model, NetSegmenter) else ()))
    tested_on = set(map(family, split.dataset.part_names))
    if trained_on and trained_on != tested_on:
        return OTHER if trained_on & tested_on or facts.was_seen else CROSS
    if split.method == "random_images":
        return PER_DATASET
    usual = [FIVE_FOLDS] if split.fold else [HOLDOUT, PER_DATASET]
    published = [each for each in usual if published_for(facts.net, facts.dataset, each.name)]
    return published[0] if published and is_as_published else OTHER
