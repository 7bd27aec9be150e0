import io
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
from PIL import Image

from irismask.data.images import as_image
from irismask.errors import IrisMaskError

SIDE = 16383  # The most that WebP can state: 268 million pixels.
READ_UNDER_A_CAP = """
import resource, sys, time
from pathlib import Path
from PIL import Image
from irismask.data.images import read_image
from irismask.errors import IrisMaskError

Image.init()
cap = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize() + 100 * 2**20
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
for name in sys.argv[1:]:
    start = time.process_time()
    try:
        read_image(Path(name))
    except IrisMaskError as error:
        print(time.process_time() - start, error)
"""


def stating(size, kind, marker, offset, **options):
    """A small picture, with `size` written into its header at `offset` from the marker."""
    Image.new("L", (8, 8)).save(file := io.BytesIO(), kind, **options)
    content = bytearray(file.getvalue())
    start = content.index(marker) + offset
    content[start : start + len(size)] = size
    if kind == "PNG":
        content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    return content


def huge_files():
    def twice(layout, side=SIDE):
        return struct.pack(layout, side) * 2

    tiff_tags = b"".join(struct.pack("<HHII", tag, 4, 1, SIDE) for tag in (256, 257))
    return {
        "a.bmp": stating(twice("<i"), "BMP", b"BM", 18),
        "a.gif": stating(twice("<H"), "GIF", b"GIF", 6),
        "a.jpg": stating(twice(">H"), "JPEG", b"\xff\xc0", 5),
        "a.jp2": stating(twice(">I"), "JPEG2000", b"ihdr", 4),
        "a.j2k": stating(twice(">I"), "JPEG2000", b"\xff\x51", 6, no_jp2=True),
        "a.pgm": f"P5 {SIDE} {SIDE} 255 ".encode(),
        "a.png": stating(twice(">I"), "PNG", b"IHDR", 4),
        "a.tif": stating(tiff_tags, "TIFF", b"II", 10),
        "lossy.webp": stating(twice("<H"), "WEBP", b"VP8 ", 14),
        "lossless.webp": stating(struct.pack("<I", (SIDE - 1) * (1 + 2**14)), "WEBP", b"VP8L", 9, lossless=True),
        "extended.webp": stating(SIDE.to_bytes(3, "little") * 2, "WEBP", b"VP8X", 12, xmp=b"x"),
    }


@pytest.mark.skipif(sys.platform != "linux", reason="RLIMIT_AS is Linux's")
def test_every_format_is_refused_from_its_header_under_a_memory_cap(tmp_path):
    files = huge_files() | {"allowed.png": stating(struct.pack(">II", 16320, 12240), "PNG", b"IHDR", 4)}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    command = [sys.executable, "-c", READ_UNDER_A_CAP, *files]
    lines = subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True).stdout.splitlines()
    for name, line in zip(files, lines, strict=True):
        seconds, message = line.split(" ", 1)
        reason = "does not fit into the free memory" if name == "allowed.png" else "has more than 250,000,000 pixels"
        assert message.startswith(f"{name} {reason}")
        assert float(seconds) < 0.5


@pytest.mark.parametrize("shape", [(10**5, 10**5), (10**5, 10**5, 3)])
def test_a_huge_array_is_refused_before_it_is_copied(shape):
    with pytest.raises(IrisMaskError, match="The array has more than 250,000,000 pixels"):
        as_image(np.broadcast_to(0.5, shape))
