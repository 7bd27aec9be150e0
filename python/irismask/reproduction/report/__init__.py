"""Evaluations as one HTML page, with its tables as CSV, Markdown and LaTeX. docs/evaluating.md describes them."""

from collections.abc import Callable, Sequence
from pathlib import Path

from irismask.errors import UsageError

PAGE = "index.html"


def write_report(
    folders: Sequence[Path],
    out: Path,
    *,
    with_images: bool = False,
    on_problem: Callable[[str], None] = lambda message: None,
) -> Path:
    """Report on every result and matching below the folders, and return the path of the page, which lists problems."""
    # Imported here, so that reading summaries does not load matplotlib.
    from irismask.reproduction.report.finding import find_matchings, find_results
    from irismask.reproduction.report.output import write_files
    from irismask.reproduction.report.page import build_sections, plot_files, render_page, table_files

    matchings, unusable = find_matchings(folders)
    results, problems = find_results(folders, may_be_none=bool(matchings or unusable))
    problems += unusable
    if not results and not matchings:
        raise UsageError("\n".join(problems))
    sections = build_sections(results, matchings, problems, with_images=with_images)
    texts = table_files(sections) | {PAGE: render_page(sections, results, matchings, problems)}
    files = {name: text.encode(errors="backslashreplace") for name, text in texts.items()}
    write_files(out, files | plot_files(sections))
    for problem in problems:
        on_problem(problem)
    return out / PAGE
