"""A mask as an 8-bit grey PNG. Most of its rows are blank, and those are compressed only once."""

import struct
import zlib
from functools import cache

import numpy as np
from numpy.typing import NDArray

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_ZLIB_HEADER, _LAST_BLOCK = b"\x78\x01", b"\x03\x00"
_ADLER_MODULUS = 65521


def encode_mask(mask: NDArray[np.bool_]) -> bytes:
    """255 where it is true."""
    height, width = mask.shape
    filled = np.flatnonzero(mask.any(axis=1)).tolist()
    top, bottom = (filled[0], filled[-1] + 1) if filled else (0, 0)
    rows = np.zeros((bottom - top, width + 1), np.uint8)  # Each starts with its filter, which is none.
    np.multiply(mask[top:bottom], np.uint8(255), out=rows[:, 1:])
    before, after, content = top * (width + 1), (height - bottom) * (width + 1), rows.tobytes()
    checksum = _after_zeros(zlib.adler32(content, _after_zeros(1, before)), after)
    stream = (
        _ZLIB_HEADER + _zeros(before) + _deflated(content) + _zeros(after) + _LAST_BLOCK + checksum.to_bytes(4, "big")
    )
    header = struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    return _SIGNATURE + _chunk(b"IHDR", header) + _chunk(b"IDAT", stream) + _chunk(b"IEND", b"")


def _chunk(kind: bytes, content: bytes) -> bytes:
    return len(content).to_bytes(4, "big") + kind + content + zlib.crc32(kind + content).to_bytes(4, "big")


def _deflated(content: bytes) -> bytes:
    """Blocks that refer to nothing before them and end on a whole byte, so that they can be joined."""
    compressor = zlib.compressobj(1, wbits=-15, strategy=zlib.Z_RLE)
    return compressor.compress(content) + compressor.flush(zlib.Z_SYNC_FLUSH)


def _zeros(count: int) -> bytes:
    return b"".join(_power_of_zeros(power) for power in range(count.bit_length()) if count >> power & 1)


@cache
def _power_of_zeros(power: int) -> bytes:
    return _deflated(bytes(1 << power))


def _after_zeros(checksum: int, count: int) -> int:
    """Adler-32 holds a sum of the bytes, which zeros leave as it is, and a sum of those sums."""
    sums, total = divmod(checksum, 1 << 16)
    return (sums + count * total) % _ADLER_MODULUS << 16 | total
