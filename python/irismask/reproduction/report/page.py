"""The page's sections, from the results."""

from base64 import b64encode
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from jinja2 import Environment, PackageLoader, StrictUndefined

from irismask import __version__
from irismask.evaluation.protocols import CROSS, FIVE_FOLDS, HOLDOUT, OTHER, PROTOCOLS, Protocol
from irismask.nets.recipes import SECOND_PAPER
from irismask.reproduction.report import comparisons, entries, plots, score_tables
from irismask.reproduction.report.finding import grouped
from irismask.reproduction.report.formats import FORMATS, Table, file_stems
from irismask.reproduction.report.gallery import Strip, gallery
from irismask.reproduction.report.plots import Plot
from irismask.reproduction.report.recognition import recognition_table
from irismask.reproduction.report.results import Reported, ReportedMatching
from irismask.reproduction.statistics import RESAMPLES

TABLES, PLOTS = "tables", "plots"
_BOXES = (
    "Each image is one value. A box spans the quartiles and marks the median. Dots lie more than 1.5 interquartile "
    "ranges outside it, and whiskers end at the last other value."
)
_FOLDS = "A numbered dot is one fold's mean, the bar the mean of the folds, and the red diamond the paper's figure."
_LOSSES = "Running means from each run's log. Nets have different losses, so compare curves only within a plot."
_PICTURES = (
    "Green is a false positive, red a false negative, and the agreed iris is tinted blue. Uncertainty is the standard "
    "deviation of the iris's probability between dropout samples, from black at 0 to pale yellow at 0.25 and above."
)


@dataclass
class Section:
    anchor: str
    title: str
    about: str = ""
    tables: list[Table] = field(default_factory=list)
    folded_tables: list[Table] = field(default_factory=list)
    exports: list[Table] = field(default_factory=list)
    """Written as files, but too long for the page."""
    plots: list[Plot] = field(default_factory=list)
    galleries: dict[str, list[Strip]] = field(default_factory=dict)

    @property
    def plots_by_file(self) -> dict[str, Plot]:
        stems = file_stems(f"{self.anchor} {plot.place}" for plot in self.plots)
        return {f"{PLOTS}/{stem}.pdf": plot for stem, plot in zip(stems, self.plots, strict=True)}


def build_sections(
    results: Sequence[Reported], matchings: Sequence[ReportedMatching], problems: list[str], *, with_images: bool
) -> list[Section]:
    with plots.plot_style():
        sections = list(_sections(results, matchings, problems, with_images))
    for section in sections:
        section.tables = [table for table in section.tables if table.rows]
    return [each for each in sections if each.tables or each.folded_tables or each.plots or each.galleries]


def _sections(
    results: Sequence[Reported], matchings: Sequence[ReportedMatching], problems: list[str], with_images: bool
) -> Iterator[Section]:
    masks = [result for result in results if not result.summary.predicts_boxes]
    by_protocol = {protocol: [each for each in masks if each.protocol == protocol] for protocol in PROTOCOLS.values()}
    groups = comparisons.comparable_groups([each for group in by_protocol.values() for each in group])
    # Folds have a table and a plot of their own.
    unfolded = {title: group for title, group in groups.items() if not all(each.summary.fold for each in group)}
    compared = list(score_tables.side_by_side(groups, matchings))
    whole, of_folds = ([each for each in compared if (each.title in unfolded) is wanted] for wanted in (True, False))
    yield Section("compared", "On the same images", tables=whole, folded_tables=of_folds)
    labelled = [each for group in groups.values() for each in group]
    yield Section("recognition", "Recognition", tables=[recognition_table(matchings, labelled)])

    def tables(*protocols: Protocol) -> list[Table]:
        return [score_tables.protocol_table(each, by_protocol[each]) for each in protocols if by_protocol[each]]

    means = score_tables.means_table(by_protocol[HOLDOUT])
    yield Section("first-paper", "Jalilian and Uhl (2017)", tables=[*tables(HOLDOUT), means, *tables(FIVE_FOLDS)])
    second_papers = tables(*(protocol for protocol in by_protocol if protocol.paper == SECOND_PAPER))
    yield Section("second-paper", "Bezerra et al. (2018)", tables=second_papers)
    yield Section("across-sets", "Across sets", tables=[comparisons.cross_matrix(masks)], folded_tables=tables(CROSS))
    detectors = score_tables.detector_table([result for result in results if result.summary.predicts_boxes])
    yield Section("other", "Beyond the papers' tables", tables=[*tables(OTHER), detectors])
    yield Section("box-plots", "Box plots", _BOXES, plots=[plots.box_plots(*each) for each in unfolded.items()])
    folds = grouped(entries.fold_means(by_protocol[FIVE_FOLDS]), lambda entry: entry.dataset)
    yield Section("folds", "Folds", _FOLDS, plots=[plots.fold_plot(*each) for each in folds.items()])
    listed, matrices = comparisons.t_tests(groups)
    yield Section("tests", "Significance", listed.about, folded_tables=matrices, exports=[listed])
    yield Section("losses", "Loss curves", _LOSSES, plots=list(plots.loss_curves(results)))
    yield Section("times", "Speed", tables=[comparisons.running_times(results)])
    if with_images:
        drawn = {title: strips for title, group in (unfolded or groups).items() if (strips := gallery(group, problems))}
        yield Section("images", "Images", _PICTURES, galleries=drawn)


def table_files(sections: Sequence[Section]) -> dict[str, str]:
    tables = [
        table
        for each in sections
        for table in (*each.tables, *each.folded_tables, *each.exports)
        if table.name and table.rows
    ]
    return {f"{TABLES}/{table.name}.{suffix}": write(table) for table in tables for suffix, write in FORMATS.items()}


def plot_files(sections: Sequence[Section]) -> dict[str, bytes]:
    return {name: plot.pdf for section in sections for name, plot in section.plots_by_file.items()}


def render_page(
    sections: Sequence[Section],
    results: Sequence[Reported],
    matchings: Sequence[ReportedMatching],
    problems: Sequence[str],
) -> str:
    environment = Environment(
        loader=PackageLoader(__package__ or "", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda content: b64encode(content).decode()
    distinct = {result.name: result for result in results}.values()
    return environment.get_template("page.html").render(
        sections=sections,
        problems=problems,
        results=distinct,
        matchings=matchings,
        methods=len({result.method for result in distinct}),
        sets=sorted({result.dataset for result in distinct}),
        has_images=any(section.galleries for section in sections),
        resamples=RESAMPLES,
        version=__version__,
    )
