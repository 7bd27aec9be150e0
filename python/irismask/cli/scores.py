"""The commands that score masks: score and evaluate."""

import json
from pathlib import Path
from typing import Annotated

import typer

from irismask.cli import options
from irismask.cli.console import meter, say
from irismask.errors import UsageError


def score(
    predicted: Annotated[Path, typer.Argument(help="A folder of masks from any method, white for iris.")],
    truth: Annotated[Path, typer.Argument(help="A folder of true masks, a dataset's folder, or a manifest.")],
    split: options.SplitFile = None,
    iris_value: options.IrisValue = None,
    size: Annotated[
        str | None, typer.Option(metavar="WxH", help="Score in this frame; the first paper's is 480x360.")
    ] = None,
    per_image: Annotated[Path | None, typer.Option(help="Write each image's scores to this CSV file.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the summary as JSON.")] = False,
    out: Annotated[
        Path | None, typer.Option(help="Keep the result here, for `irismask report`.", callback=options.home_expanded)
    ] = None,
    name: Annotated[
        str | None, typer.Option(help="The method's name in a report.", show_default="that of --out")
    ] = None,
) -> None:
    """Score masks against the truth."""
    from irismask.cli.summaries import print_scores
    from irismask.data.frames import Size
    from irismask.evaluation.scoring import score_masks, write_scores

    frame = Size.parse(size) if size else None
    if out:
        from irismask.evaluation import own_masks

        name = out.resolve().name if name is None else name
        own_masks.check_result(out, name, (predicted, truth))
    elif name:
        raise UsageError("--name names a result that is kept. Say where with --out.")
    summary, confusions = score_masks(predicted, truth, split=split, iris_value=iris_value, frame=frame)
    if per_image:
        write_scores(per_image, {match.name: confusion for match, confusion in confusions.items()})
    if out and name:
        own_masks.write_result(out, name, summary, confusions, truth=truth, split=split, iris_value=iris_value)
    if as_json:
        print(json.dumps(summary, indent=2))
    else:
        print_scores(summary)


def evaluate(
    model: Annotated[
        str | None, typer.Argument(help="A run or a snapshot; with --dataset, also a bundled model or a method.")
    ] = None,
    engine: options.Engine = None,
    data: options.MovedData = None,
    samples: options.Samples = None,
    net: Annotated[str | None, typer.Option(help="With --dataset, names the run that `train` made by default.")] = None,
    dataset: Annotated[str | None, typer.Option(help="Score on this set's test images.")] = None,
    all_images: Annotated[bool, typer.Option("--all-images", help="Score on the whole of --dataset.")] = False,
    out: Annotated[
        Path | None,
        typer.Option(
            help="For the results on --dataset.", show_default="runs/MODEL-on-DATASET", callback=options.home_expanded
        ),
    ] = None,
    split: options.SplitFile = None,
    fold: options.Fold = None,
    protocol: options.Protocol = None,
    by_subject: options.BySubject = False,
    iris_value: options.IrisValue = None,
    subject_pattern: options.SubjectPattern = None,
    detector: options.Detector = None,
    pupil_radius: options.Radius = None,
    iris_radius: options.Radius = None,
) -> None:
    """Score a model on test images, and draw its errors."""
    from irismask.classical import METHODS
    from irismask.cli.summaries import print_evaluation
    from irismask.data.selection import Selection
    from irismask.evaluation import models as evaluation
    from irismask.evaluation.heldout import held_out_of_dataset, held_out_of_run
    from irismask.evaluation.scoring import SCORES
    from irismask.outputs.pictures import OVERLAYS
    from irismask.training.request import default_folder

    selection = None
    if dataset:
        selection = Selection(
            dataset=dataset,
            data=data or Path("data"),
            split=split,
            fold=fold,
            protocol=protocol,
            by_subject=by_subject,
            iris_value=iris_value,
            subject_pattern=subject_pattern,
        )
    if model is None:
        if not (net and selection):
            raise UsageError("Name the run to evaluate, as in: irismask evaluate runs/basic-casia4i")
        model, selection = (net, selection) if net in METHODS else (str(default_folder(net, selection)), None)
    if selection:
        held_out, folder = held_out_of_dataset(model, selection, out, all_images=all_images)
    elif all_images or (split and not net):
        raise UsageError("--all-images and --split choose among the images of a --dataset. Name one.")
    else:
        held_out, folder = held_out_of_run(model, data, out)
    factory = options.model_factory(model, engine, samples, detector, pupil_radius, iris_radius)
    with meter("Evaluating") as show:
        summary = evaluation.evaluate(factory, held_out, folder, on_image=show)
    print_evaluation(summary)
    say(f"See {SCORES} and the errors in {OVERLAYS}/, in {folder}")
