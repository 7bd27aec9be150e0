"""Keeping a run's files from naming code to run: Caffe imports whichever module a Python layer gives."""

from collections.abc import Container, Iterator
from pathlib import Path

from google.protobuf.text_format import ParseError, Tokenizer

from irismask import runs
from irismask.errors import IrisMaskError
from irismask.nets.python_layers import REGION_LOSS

_NET_FIELDS = ("net", "train_net", "test_net")


def refuse_foreign_layers(folder: Path) -> None:
    """Check each solver, which can hold nets of its own, and each net that it names."""
    for solver in filter(Path.exists, (folder / runs.SOLVER, folder / runs.ADVERSARY_SOLVER)):
        for path in (solver, *(folder / name for _, name in _strings(solver, _NET_FIELDS))):
            if b"python_param" not in path.read_bytes():
                continue
            if foreign := [text for field, text in _strings(path, REGION_LOSS) if text != REGION_LOSS[field]]:
                raise IrisMaskError(
                    f"{path} has a Python layer that is not irismask's ({foreign[0]}), and irismask runs no code that "
                    f"comes with a run. If the layer is yours, train with plain `caffe train -solver {runs.SOLVER}` "
                    f"in {folder}."
                )


def _strings(path: Path, fields: Container[str]) -> Iterator[tuple[str, str]]:
    """The text values of these fields, at any depth. Parsing would skip what irismask's schema lacks."""
    tokens = Tokenizer(path.read_bytes().decode("utf-8-sig", "replace").split("\n"))
    try:
        while not tokens.AtEnd():
            field = tokens.token
            tokens.NextToken()
            if field in fields and tokens.TryConsume(":"):
                is_list = tokens.TryConsume("[")
                while tokens.token.startswith(("'", '"')):
                    yield field, tokens.ConsumeString()
                    if is_list:
                        tokens.TryConsume(",")
    except ParseError as error:
        raise IrisMaskError(f"{path} is not a valid prototxt, at line {error}") from error
