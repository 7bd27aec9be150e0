"""Generate prototxt/ and solvers/ again."""

from pathlib import Path

from irismask.experiments.committed import committed_files
from irismask.files import write_bytes

if __name__ == "__main__":
    for path, text in committed_files().items():
        write_bytes(Path(__file__).parents[1] / path, text.encode())
