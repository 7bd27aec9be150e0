"""LMDBs of Datums, as Caffe's Data layer reads them."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import lmdb
import numpy as np
from google.protobuf.message import DecodeError
from numpy.typing import NDArray

from irismask.caffeio.caffe_pb2 import Datum
from irismask.errors import IrisMaskError

_MAP_SIZE = 1 << 28
_RECORDS_PER_COMMIT = 32


def write_records(folder: Path, records: Iterable[NDArray[np.uint8]]) -> None:
    """Store C×H×W arrays in a new LMDB, under keys that keep their order."""
    _write(folder, map(_encode, records))


def copy_rotated(source: Path, target: Path, start: int) -> None:
    """Copy an LMDB so that it begins with the record that Caffe would read after `start` others."""
    with _open(source) as database, database.begin() as transaction:
        keys = list(transaction.cursor().iternext(values=False))
        _write(target, (transaction.get(keys[(start + n) % len(keys)], b"") for n in range(len(keys))))


def _write(folder: Path, values: Iterable[bytes]) -> None:
    entries = ((b"%010d" % number, value) for number, value in enumerate(values))
    try:
        with lmdb.open(str(folder), map_size=_MAP_SIZE, sync=False, lock=False, meminit=False) as database:
            size = _MAP_SIZE
            while batch := list(islice(entries, _RECORDS_PER_COMMIT)):
                size += 2 * sum(len(value) for _, value in batch)
                database.set_mapsize(size)
                with database.begin(write=True) as transaction:
                    transaction.cursor().putmulti(batch, append=True)
            database.sync(True)
    except lmdb.Error as error:
        raise IrisMaskError(f"The LMDB {folder} could not be written: {error}. Check the free disk space.") from error


def read_records(folder: Path, start: int = 0, *, repeat: bool = False) -> Iterator[NDArray[np.uint8]]:
    """Yield the arrays from number `start` on. With `repeat`, go round for ever as Caffe does."""
    with _open(folder) as database, database.begin() as transaction:
        keys = list(transaction.cursor().iternext(values=False))
        if not keys:
            raise IrisMaskError(f"The LMDB {folder} is empty. Delete it and prepare the run again.")
        number = start
        while repeat or number < len(keys):
            yield _decode(transaction.get(keys[number % len(keys)], b""), folder)
            number += 1


def _open(folder: Path) -> lmdb.Environment:
    try:
        database = lmdb.open(str(folder), readonly=True, lock=False)
    except lmdb.Error as error:
        raise IrisMaskError(f"The LMDB {folder} cannot be opened ({error}). Prepare the run again.") from error
    # Reading past the end of a mapped file would kill the process.
    if (folder / "data.mdb").stat().st_size < (database.info()["last_pgno"] + 1) * database.stat()["psize"]:
        database.close()
        raise IrisMaskError(f"The LMDB {folder} is cut short. Delete it and prepare the run again.")
    return database


def _encode(record: NDArray[np.uint8]) -> bytes:
    channels, height, width = record.shape
    return Datum(channels=channels, height=height, width=width, data=record.tobytes()).SerializeToString()


def _decode(value: bytes, folder: Path) -> NDArray[np.uint8]:
    try:
        datum = Datum.FromString(value)
    except DecodeError as error:
        raise IrisMaskError(f"The LMDB {folder} is damaged. Delete it and prepare the run again.") from error
    pixels = np.frombuffer(datum.data, np.uint8)
    if datum.encoded or pixels.size != datum.channels * datum.height * datum.width:
        raise IrisMaskError(f"The LMDB {folder} holds encoded or float records; irismask reads only raw bytes.")
    return pixels.reshape(datum.channels, datum.height, datum.width)
