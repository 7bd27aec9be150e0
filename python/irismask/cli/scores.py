"""The commands that score masks: score and evaluate."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

import irismask
from irismask.cli import options
from irismask.cli.console import meter, say
from irismask.cli.request import with_options
from irismask.data.selection import Selection

_Frame = Annotated[str | None, typer.Option(metavar="WxH", help="Score in this frame; the first paper's is 480x360.")]


def score(
    predicted: Annotated[Path, typer.Argument(help="A folder of masks from any method, white for iris.")],
    truth: Annotated[Path, typer.Argument(help="A folder of true masks, a dataset's folder, or a manifest.")],
    split: options.SplitFile = None,
    test_images: Annotated[
        bool, typer.Option("--test-images", help="Score only the set's test images, as `evaluate --dataset` does.")
    ] = False,
    iris_value: options.IrisValue = None,
    size: _Frame = None,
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
    from irismask.evaluation import formats

    summary = irismask.score(
        predicted,
        truth,
        split=split,
        test_images=test_images,
        iris_value=iris_value,
        size=size,
        per_image=per_image,
        out=out,
        name=name,
    ).summary
    if as_json:
        print(json.dumps(formats.as_json(summary), indent=2))
    else:
        print_scores(summary)


@with_options(Selection, "split", "fold", "protocol", "by_subject", "iris_value", "subject_pattern")
def evaluate(
    choices: dict[str, Any],
    model: Annotated[
        str | None, typer.Argument(help="A run or a snapshot; with --dataset, also a bundled model or a method.")
    ] = None,
    engine: options.Engine = None,
    data: options.MovedData = None,
    samples: options.Samples = None,
    net: Annotated[str | None, typer.Option(help="With --dataset, names the run that `train` made by default.")] = None,
    dataset: Annotated[str | None, typer.Option(help="Score on this set's test images.")] = None,
    all_images: Annotated[bool, typer.Option("--all-images", help="Score on the whole of --dataset.")] = False,
    usable: Annotated[bool, typer.Option("--usable", help="Score the mask without lashes and reflections.")] = False,
    size: _Frame = None,
    out: Annotated[
        Path | None,
        typer.Option(
            help="For the results.", show_default="the run, or runs/MODEL-on-DATASET", callback=options.home_expanded
        ),
    ] = None,
    detector: options.Detector = None,
    pupil_radius: options.Radius = None,
    iris_radius: options.Radius = None,
) -> None:
    """Score a model on test images, and draw its errors."""
    from irismask.cli.summaries import print_evaluation

    pupil, iris = map(options.radius_range, (pupil_radius, iris_radius))
    choices |= {"net": net, "dataset": dataset, "data": data, "all_images": all_images, "size": size, "out": out}
    choices |= {"engine": engine, "samples": samples, "detector": detector, "pupil_radius": pupil, "iris_radius": iris}
    with meter("Evaluating") as show:
        evaluation = irismask.evaluate(model, **choices, usable=usable, on_image=show)
    print_evaluation(evaluation.summary)
    say(f"See scores.csv and the errors in overlays/, in {evaluation.folder}")
