"""Markdown in which names stay text."""

import re
from collections.abc import Iterable, Sequence


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(map(markdown_text, cells))} |" for cells in (header, ["---"] * len(header), *rows))


def markdown_list(items: Iterable[str]) -> str:
    return "\n".join(f"{number}. {markdown_text(item)}" for number, item in enumerate(items, 1))


def markdown_text(text: str) -> str:
    """An underscore inside a word is no markup, so it is left as it is."""
    return re.sub(r"[\\|<*\[`$&~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.splitlines()))
