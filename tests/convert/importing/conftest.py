import pytest

from irismask.convert.importing.importer import import_model


@pytest.fixture
def imported(tmp_path):
    """Import a prototxt's and a caffemodel's content, and give the run."""

    def run_import(prototxt, caffemodel, out="run", **options):
        paths = tmp_path / "net.prototxt", tmp_path / "old.caffemodel"
        paths[0].write_bytes(prototxt.encode() if isinstance(prototxt, str) else prototxt)
        paths[1].write_bytes(caffemodel)
        return import_model(*paths, tmp_path / out, **options).run

    return run_import
