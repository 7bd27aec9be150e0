"""The `caffe train` line for a prepared run."""

import shlex
from pathlib import Path

from irismask import runs
from irismask.caffeio.prototxt import read_net, read_solver
from irismask.engines.caffe.engine import CaffeEngine
from irismask.errors import IrisMaskError
from irismask.nets import python_layers
from irismask.nets.builder import RECORDS
from irismask.runs.folder import Run


def committed_solver(net: str) -> Path:
    """Where the repository holds a net's solver, from its root."""
    return Path("solvers") / f"{net}.prototxt"


def plain_caffe_command(run: Run) -> str:
    """The shell line that trains a prepared run, with the committed solver where that trains the same net."""
    committed = _is_committed(run)
    solver = committed_solver(run.record.settings.net) if committed else Path(runs.SOLVER)
    try:
        command = CaffeEngine().train_command(solver)
    except IrisMaskError:
        command = ["caffe", "train", "-solver", str(solver)]  # for a machine that has one
    if (run.folder / runs.FIRST_WEIGHTS).exists():
        command += ["-weights", str(run.folder / runs.FIRST_WEIGHTS if committed else runs.FIRST_WEIGHTS)]
    line = shlex.join(command)
    if any(layer.type == "Python" for layer in read_net(run.folder / runs.TRAIN_NET, strict=False).layer):
        line = f'PYTHONPATH={shlex.quote(str(python_layers.FOLDER))}"${{PYTHONPATH:+:$PYTHONPATH}}" {line}'
        if Path(command[0]).is_absolute():
            # Caffe's embedded Python takes its packages from the first python on PATH, which may be a venv's.
            line = f'PATH={shlex.quote(str(Path(command[0]).parent))}:"$PATH" {line}'
    # `cd` would take a name that starts with a dash for an option.
    folder = run.folder.absolute() if str(run.folder).startswith("-") else run.folder
    return line if committed else f"cd {shlex.quote(str(folder))} && {line}"


def left_out_by_plain_caffe(run: Run) -> list[str]:
    settings, recipe = run.record.settings, run.record.recipe
    sentences = {
        "Caffe alone reads the LMDB, without the recipe's augmentation.": recipe.augmentation,
        "Caffe alone cannot train the discriminator. To train a GAN, use `irismask train`.": recipe.adversary,
        "Caffe alone draws no lashes, so it cannot train this net. Use `irismask train`.": not recipe.finds_iris,
        "Caffe alone does not stop at a loss. `irismask train` does.": settings.stop_loss,
        "Caffe alone scores no snapshot on the validation images. `irismask train` does.": settings.validate,
    }
    return [sentence for sentence, applies in sentences.items() if applies]


def _is_committed(run: Run) -> bool:
    """Whether the committed files are the run's own, with their paths starting here and not in its folder."""
    path = committed_solver(run.record.settings.net)
    if not path.exists() or run.edited_files():
        return False
    committed, solver = read_solver(path, strict=False), run.solver()
    net = read_net(run.folder / solver.net, strict=False)
    solver.net, solver.snapshot_prefix = committed.net, (run.folder / solver.snapshot_prefix).as_posix()
    for layer in net.layer:
        if layer.name == RECORDS:
            layer.data_param.source = (run.folder / layer.data_param.source).as_posix()
    return solver == committed and Path(committed.net).exists() and net == read_net(Path(committed.net), strict=False)
