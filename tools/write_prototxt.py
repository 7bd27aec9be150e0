"""Generate prototxt/ and solvers/ again."""

from pathlib import Path

from irismask.files import write_bytes
from repository.prototxt import committed_files

if __name__ == "__main__":
    for path, text in committed_files().items():
        write_bytes(Path(__file__).parents[1] / path, text.encode())
