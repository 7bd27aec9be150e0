from pathlib import Path

import pytest
from hypothesis import settings

from irismask.engines.caffe.engine import CaffeEngine

pytest_plugins = [f"fixtures.{path.stem}" for path in sorted((Path(__file__).parent / "fixtures").glob("*.py"))]

settings.register_profile("seeded", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def repository():
    return Path(__file__).parents[1]


@pytest.fixture(scope="session")
def shared_data(repository):
    """Real eye images, which may not be copied into the project."""
    folder = repository.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("no real eye images beside the repository")
    return folder


@pytest.fixture(scope="session")
def caffe():
    """Real Caffe. `caffe.install.binary` is the program and `caffe.install.python` imports pycaffe."""
    return CaffeEngine()
