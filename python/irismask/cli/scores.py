"""The commands that score masks: score and evaluate."""

import json
from pathlib import Path
from typing import Annotated

import typer

from irismask.cli import options
from irismask.cli.console import meter, say
from irismask.errors import UsageError
from irismask.inference.defaults import DEFAULT_SAMPLES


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
) -> None:
    """Score masks against the truth."""
    from irismask.cli.summaries import print_scores
    from irismask.data.frames import Size
    from irismask.experiments.scoring import score_masks, write_scores

    frame = Size.parse(size) if size else None
    summary, confusions = score_masks(predicted, truth, split=split, iris_value=iris_value, frame=frame)
    if per_image:
        write_scores(per_image, confusions)
    if as_json:
        print(json.dumps(summary, indent=2))
    else:
        print_scores(summary)


def evaluate(
    run: Annotated[
        Path | None, typer.Argument(help="A run's folder, or a snapshot in it.", callback=options.home_expanded)
    ] = None,
    engine: options.Engine = None,
    data: options.MovedData = None,
    samples: options.Samples = DEFAULT_SAMPLES,
    net: Annotated[str | None, typer.Option(help="With --dataset, names the run that `train` made by default.")] = None,
    dataset: Annotated[str | None, typer.Option(help="As it was given to `train`.")] = None,
    fold: options.Fold = None,
) -> None:
    """Score a run on its test images, and draw its errors."""
    from irismask.cli.summaries import print_evaluation
    from irismask.experiments import evaluation
    from irismask.experiments.prepare import default_folder

    if run is None:
        if not (net and dataset):
            raise UsageError("Name the run to evaluate, as in: irismask evaluate runs/basic-casia4i")
        run = default_folder(net, dataset, fold)
    with meter("Evaluating") as show:
        result = evaluation.evaluate(run, engine=engine, data=data, samples=samples, on_image=show)
    print_evaluation(result.summary)
    say(f"See {evaluation.SCORES} and the errors in {evaluation.OVERLAYS}/, in {result.folder}")
