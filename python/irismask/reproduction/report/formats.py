"""A table, and how it is written as CSV, Markdown and LaTeX. Names stay text in each."""

import io
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, count, groupby

from irismask.files import print_csv
from irismask.reproduction.markdown import markdown_list, markdown_table, markdown_text
from irismask.reproduction.report.results import MAYBE_SEEN, SEEN

MARKS = {
    SEEN: f" {SEEN} Scored on subjects or images that the model was trained on.",
    MAYBE_SEEN: f" {MAYBE_SEEN} It is unknown whether the model was trained on these images.",
}
_LATEX = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{sign: f"{{{sign}}}" for sign in "[]*`"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "†": r"\dag{}",
    "‡": r"\ddag{}",
    "§": r"\S{}",
    "±": r"$\pm$",
    "×": r"$\times$",
    "−": "$-$",
    "′": "$'$",
    "–": "--",
}


@dataclass(frozen=True)
class Cell:
    text: str = ""
    deviation: str = ""
    style: str = ""
    """The page's CSS classes."""
    hint: str = ""
    shade: float = 0.0

    def __str__(self) -> str:
        return self.text + f" ± {self.deviation}" * bool(self.deviation)


@dataclass
class Table:
    name: str
    """The stem of its files."""
    title: str
    about: str
    columns: Sequence[str]
    rows: list[list[Cell]] = field(default_factory=list)
    records: list[Mapping[str, object]] = field(default_factory=list)
    """The CSV's rows, with numbers unrounded and notes spelt out."""
    notes: list[str] = field(default_factory=list)
    marks: set[str] = field(default_factory=set)

    def cite(self, notes: Iterable[str]) -> Cell:
        """The notes' numbers. Rows that say the same share a note."""
        cited = list(dict.fromkeys(filter(None, notes)))
        self.notes += [note for note in cited if note not in self.notes]
        numbers = sorted(self.notes.index(note) + 1 for note in cited)
        stretches = [[number for _, number in same] for _, same in groupby(enumerate(numbers), lambda n: n[1] - n[0])]
        texts = (f"{each[0]}–{each[-1]}" if len(each) > 2 else ", ".join(map(str, each)) for each in stretches)
        return Cell(", ".join(texts), style="notes", hint="\n".join(cited))

    @property
    def caption(self) -> str:
        return self.about + "".join(note for mark, note in MARKS.items() if mark in self.marks)


def score_cell(mean: float, deviation: float | None, style: str = "") -> Cell:
    return Cell(f"{mean:.4f}", "" if deviation is None else f"{deviation:.4f}", f"number {style}".strip())


def is_best(value: float | None, rivals: Iterable[float | None], *, lowest: bool) -> bool:
    """`rivals` include the value. Where all are equal, or it has no rival, none is best."""
    known = {each for each in rivals if each is not None}
    return len(known) > 1 and value == (min if lowest else max)(known)


def file_stems(titles: Iterable[str]) -> list[str]:
    """Names that differ, and that any file system and LaTeX take."""
    stems: list[str] = []
    for title in titles:
        stem = "_".join(re.findall("[a-z0-9]+", title.lower().replace("×", "x")))[:80]
        stems.append(next(each for each in chain([stem], (f"{stem}-{n}" for n in count(2))) if each not in stems))
    return stems


def printable(text: str) -> str:
    """On one line, and without the stray bytes that a file's name may hold."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def as_csv(table: Table) -> str:
    text = io.StringIO()
    print_csv(text, list(table.records[0]), table.records)
    return text.getvalue()


def as_markdown(table: Table) -> str:
    body = markdown_table(table.columns, ([str(cell) for cell in row] for row in table.rows))
    parts = f"### {markdown_text(table.title)}", markdown_text(table.caption), body, markdown_list(table.notes)
    return "\n\n".join(filter(None, parts)) + "\n"


def as_latex(table: Table) -> str:
    """Empty columns are left out, what all rows share goes into the caption, and notes hang on the method."""
    kept, shared = [], []
    scored = [row for row in table.rows if not any("absent" in cell.style for cell in row)]
    for place, heading in enumerate(table.columns):
        cells = [row[place] for row in table.rows]
        texts = {cell.text for cell in cells}
        stated = texts if cells[0].style == "set" else {row[place].text for row in scored}
        if cells[0].style in ("set", "condition", "number count") and len(stated) == 1:
            shared += [f" {heading}: {text}." for text in stated if text != "–" and text not in table.title]
        elif cells[0].style != "notes" and texts != {""}:
            kept.append(place)
    is_number = [any("number" in row[place].style for row in table.rows) for place in kept]
    lines = [
        r"% Needs \usepackage{booktabs,graphicx}.",
        r"\begin{table*}",
        rf"\caption{{{latex_text(f'{table.title}. {table.caption}' + ''.join(shared))}}}",
        r"\smallskip\centering\small\setlength{\tabcolsep}{4pt}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{@{{}}{''.join('lr'[each] for each in is_number)}@{{}}}}",
        r"\toprule",
        " & ".join(latex_text(table.columns[place]) for place in kept) + r" \\",
    ]
    for _, rows in groupby(table.rows, lambda row: row[0].style == "set" and row[0].text):
        lines.append(r"\midrule")
        for number, row in enumerate(rows):
            notes = "".join(cell.text for cell in row if cell.style == "notes")
            shown = (Cell() if number and row[place].style == "set" else row[place] for place in kept)
            lines.append(" & ".join(_latex_cell(cell, notes) for cell in shown) + r" \\")
    lines += [r"\bottomrule", r"\end{tabular}}"]
    if table.notes:
        numbered = (rf"\textsuperscript{{{number}}}{latex_text(note)}" for number, note in enumerate(table.notes, 1))
        lines += [r"\par\smallskip\raggedright\scriptsize", *numbered]
    return "\n".join([*lines, r"\end{table*}"]) + "\n"


def _latex_cell(cell: Cell, notes: str) -> str:
    text = latex_text(cell.text)
    if "best" in cell.style.split():
        text = rf"\textbf{{{text}}}"
    if cell.deviation:
        text += rf"{{\scriptsize$\pm${cell.deviation}}}"
    if notes and cell.style == "method":
        text += rf"\textsuperscript{{{latex_text(notes.replace(' ', ''))}}}"
    return text


def latex_text(text: str) -> str:
    return "".join(_LATEX.get(sign, sign) for sign in printable(text).replace("--", "-\0-")).replace("\0", "{}")


FORMATS = {"csv": as_csv, "md": as_markdown, "tex": as_latex}
