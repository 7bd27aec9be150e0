"""Evaluations as one HTML page, with its tables as CSV, Markdown and LaTeX. docs/report.md describes them."""

from collections.abc import Callable, Sequence
from pathlib import Path

PAGE = "index.html"


def write_report(
    folders: Sequence[Path],
    out: Path,
    *,
    with_images: bool = False,
    on_problem: Callable[[str], None] = lambda message: None,
) -> Path:
    """Report on every result below the folders, and return the page's path. The page also lists the problems."""
    # Imported here, so that reading summaries does not load matplotlib.
    from irismask.reproduction.report.finding import find_results
    from irismask.reproduction.report.output import write_files
    from irismask.reproduction.report.page import build_sections, render_page, table_files

    results, problems = find_results(folders)
    sections = build_sections(results, problems, with_images=with_images)
    texts = table_files(sections) | {PAGE: render_page(sections, results, problems)}
    write_files(out, {name: text.encode(errors="backslashreplace") for name, text in texts.items()})
    for problem in problems:
        on_problem(problem)
    return out / PAGE
