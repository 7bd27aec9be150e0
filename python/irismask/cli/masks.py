"""The commands that make and score masks: segment, score and evaluate."""

import json
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from irismask.cli import options
from irismask.cli.console import meter, say, warn
from irismask.errors import UsageError
from irismask.inference.defaults import DEFAULT_MODEL, DEFAULT_SAMPLES


def segment(
    paths: Annotated[list[Path], typer.Argument(help="Image files, or folders to search.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="The folder for masks/ and results.csv.")],
    model: Annotated[str, typer.Option(help="A run's folder, a snapshot, or a bundled model.")] = DEFAULT_MODEL,
    engine: options.Engine = None,
    samples: options.Samples = DEFAULT_SAMPLES,
    seed: Annotated[int, typer.Option(min=0, help="Seeds the Monte Carlo samples.")] = 0,
    maps: Annotated[bool, typer.Option("--maps", help="Also write probability/ and uncertainty/.")] = False,
) -> None:
    """Write an iris mask for each image. Exits with 1 if some files could not be read."""
    from irismask.inference.batch import RESULTS, UNREADABLE, Row, plan, segment_files
    from irismask.inference.models import load

    tasks = plan(paths, out)
    statuses: Counter[str] = Counter()
    notes: Counter[str] = Counter()
    with load(model, engine, samples=samples, seed=seed) as segmenter, meter("Segmenting") as show:

        def on_row(row: Row) -> None:
            statuses[row.status] += 1
            if row.status == UNREADABLE:
                warn(row.note)
            elif row.note:
                notes[row.note] += 1
            show(statuses.total(), len(tasks))

        segment_files(segmenter, tasks, out, maps=maps, on_row=on_row)
    for note, count in notes.items():
        warn(f"{count:,} of {len(tasks):,}: {note}.")
    say(f"{', '.join(f'{count:,} {status}' for status, count in statuses.items())}. See {out / RESULTS}")
    raise typer.Exit(1 if statuses[UNREADABLE] else 0)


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
