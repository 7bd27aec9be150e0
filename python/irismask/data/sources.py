"""Finding what to segment in a folder: all that looks like a picture or a recording, readable or not."""

from contextlib import suppress
from pathlib import Path

from irismask.data.decoding import IMAGE_SUFFIXES
from irismask.data.pairing import list_files
from irismask.data.recordings import VIDEO_SUFFIXES
from irismask.data.segmented import leave_out_outputs

_UNREAD = (
    "dcm dicom ima dng cr2 cr3 nef arw raf orf rw2 pef srw raw jxl jxr psd exr hdr tga pcx fits nii wsq btf lsm czi "
    "nd2 heics ogv h264 h265 hevc mjpeg mjpg mxf dv y4m seq cine"
)
"""These are named as unreadable, so that none is passed over in silence."""
_SUFFIXES = IMAGE_SUFFIXES | VIDEO_SUFFIXES | {f".{name}" for name in _UNREAD.split()} | {""}
_SIGNATURES = (b"\xff\xd8\xff", b"\x89PNG", b"II*\0", b"MM\0*", b"GIF8")
_DICOM_SIGNATURE = slice(128, 132)


def find_sources(folder: Path) -> list[Path]:
    paths = (folder / name for name in leave_out_outputs(folder, list_files(folder, _SUFFIXES)))
    return [path for path in paths if path.suffix or _starts_as_picture(path)]


def _starts_as_picture(path: Path) -> bool:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                header = file.read(_DICOM_SIGNATURE.stop)
            return header.startswith(_SIGNATURES) or header[_DICOM_SIGNATURE] == b"DICM"
    return False
