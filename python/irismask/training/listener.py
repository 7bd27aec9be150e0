"""What a training tells its caller."""

import warnings
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from irismask.engines.base import Engine
    from irismask.runs.folder import Run
    from irismask.runs.record import SnapshotScore


class TrainingListener:
    """Override what you want to hear of. A protocol that trains a detector first reports both runs."""

    def prepared(self, run: Run) -> None:
        """The run's folder is ready. It may be finished already."""

    def started(self, engine: Engine) -> None: ...

    def stepped(self, done: int, total: int, loss: float) -> None:
        """`loss` is the mean of the last 20 steps."""

    def scored(self, score: SnapshotScore) -> None: ...

    def finished(self, run: Run) -> None: ...

    def warned(self, message: str) -> None:
        warnings.warn(message, stacklevel=2)
