"""A run's Caffe files: generating them, and never replacing one that a user has edited."""

from pathlib import Path

from google.protobuf.message import Message

from irismask import runs
from irismask.caffeio.caffe_pb2 import NetParameter
from irismask.caffeio.prototxt import to_text
from irismask.caffeio.weights import Weights, ends_early, read_weights
from irismask.data.frames import Size
from irismask.errors import IrisMaskError, UsageError
from irismask.nets import generate
from irismask.nets.recipes import FCN, IMAGENET, Recipe
from irismask.runs.folder import Run
from irismask.runs.record import Settings

_ENDS_OF_VGG16 = ("conv5_3", "fc7")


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


def refuse_cut_weights(source: str | None, taken: Weights, net: NetParameter) -> None:
    """The layers that a cut caffemodel has lost would silently start at random."""
    if source in (None, IMAGENET) or not ends_early(taken, net):
        return
    path = Path(source or "").expanduser()
    layers = list(read_weights(path) if path.is_file() else taken)
    if ends_early(layers, net) and not (net.name == FCN.name and layers[-1] in _ENDS_OF_VGG16):
        raise IrisMaskError(f"{source} is cut short: its weights end at the layer {layers[-1]}. Copy it again.")


def needs_writing(name: str, run: Run, earlier: Run | None) -> bool:
    path = run.folder / name
    if earlier is None or not path.exists():
        return True
    if run.record.generated[name] == earlier.record.generated.get(name):
        return False
    if name in earlier.edited_files():
        raise UsageError(
            f"{path} was edited, and these settings would replace it. "
            "Repeat the settings that the run was prepared with, or move the file away."
        )
    return True
