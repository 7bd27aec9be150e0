"""The commands that look after the installation: setup-caffe and doctor."""

import platform

import typer

from irismask import __version__
from irismask.cli.console import output, say
from irismask.engines import ENGINES, TRAINING_ENGINES, load_trainer
from irismask.errors import IrisMaskError


def setup_caffe() -> None:
    """Install Caffe 1.0 for the CPU from conda-forge, unless there is a Caffe already. Prints the binary's path."""
    from irismask.engines.caffe.install import install_caffe
    from irismask.engines.caffe.locate import find_binary, managed_prefix, require_supported_platform

    if find_binary() is None:
        require_supported_platform()
        say(f"Installing Caffe into {managed_prefix()} (1.7 GB, about a minute).")
        install_caffe()
    output.print(str(find_binary()))


def doctor() -> None:
    """Say what is installed and usable. Exits with 1 if no engine is."""
    from irismask.engines.gpu import visible_gpu
    from irismask.engines.selfcheck import check_engine
    from irismask.inference.models import bundled_models

    gpu = visible_gpu()
    output.print(f"irismask  {__version__}, Python {platform.python_version()}, {platform.platform()}")
    output.print(f"GPU       {gpu.name if gpu else 'none visible'}")
    output.print(f"models    {', '.join(bundled_models())}")
    usable = False
    for name in ENGINES:
        try:
            failure = f"{name:10}not usable"
            output.print(f"{name:10}usable: {check_engine(name)}")
            usable, failure = True, f"{'':10}only for segmenting"
            if name in TRAINING_ENGINES:
                load_trainer(name)
        except IrisMaskError as error:
            output.print(f"{failure}: {error}")
    raise typer.Exit(0 if usable else 1)
