"""A run's Caffe files: generating them, and never replacing one that a user has edited."""

from pathlib import Path

from google.protobuf.message import Message

from irismask import runs
from irismask.caffeio.prototxt import to_text
from irismask.data.frames import Size
from irismask.errors import UsageError
from irismask.files import digest
from irismask.nets import generate
from irismask.nets.recipes import Recipe
from irismask.runs.folder import Run
from irismask.runs.record import Settings


def generate_files(recipe: Recipe, settings: Settings, class_weights: list[float]) -> dict[str, bytes]:
    size = Size.parse(settings.size)

    def solver(net: str, snapshots: str) -> Message:
        return generate.solver(recipe, net, f"{snapshots}/{recipe.name}", settings.iterations, settings.seed)

    messages: dict[str, Message] = {
        runs.TRAIN_NET: generate.train_net(recipe, size, runs.LMDB, class_weights),
        runs.DEPLOY_NET: generate.deploy_net(recipe, size),
        runs.SOLVER: solver(runs.TRAIN_NET, runs.SNAPSHOTS),
    }
    if recipe.adversary:
        messages[runs.ADVERSARY_NET] = generate.adversary_net(recipe, size)
        messages[runs.ADVERSARY_SOLVER] = solver(runs.ADVERSARY_NET, runs.ADVERSARY_SNAPSHOTS)
    return {name: to_text(message).encode() for name, message in messages.items()}


def stale_files(texts: dict[str, bytes], folder: Path, earlier: Run | None) -> list[str]:
    """Those to write. One that the user has edited is kept, unless the settings would change it, which is refused."""
    if earlier is None:
        return list(texts)
    changed = [name for name, text in texts.items() if digest(text) != earlier.record.generated.get(name)]
    if edited := [name for name in changed if name in earlier.edited_files()]:
        raise UsageError(
            f"{folder / edited[0]} was edited, and these settings would replace it. "
            "Repeat the settings that the run was prepared with, or move the file away."
        )
    return [name for name in texts if name in changed or not (folder / name).exists()]
