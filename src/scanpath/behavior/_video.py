"""The frames of a video file: upright, and all of them."""

from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from PIL import Image

from .._checks import optional_import
from .._errors import InputError
from ..data import MAX_PIXELS

_MP4_BOXES = (b"ftyp", b"moov", b"mdat", b"moof", b"free", b"wide", b"skip", b"sidx", b"uuid")
_MATROSKA_ELEMENTS = (b"\x1a\x45\xdf\xa3", b"\x18\x53\x80\x67")  # the header and the segment
_WMV_OBJECTS = (b"\x30\x26\xb2\x75", b"\x36\x26\xb2\x75")  # the header and the data
_LEAST_SHARE, _SPARE_FRAMES = 0.9, 2  # a header's count of frames may be a little off


def video_frames(path: Path) -> Iterator[Image.Image]:
    """Grey frames, as a player shows them."""
    cv2 = optional_import("cv2", "video", "Reading video files")
    stated, found = _stated_bytes(path), path.stat().st_size
    if stated > found:
        raise _cut_off(path, f"{found:,} of {stated:,} bytes")
    capture, n_read, seconds = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG), 0, 0.0
    try:
        capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)  # off by default in OpenCV 4.11
        if (
            capture.get(cv2.CAP_PROP_FRAME_WIDTH) * capture.get(cv2.CAP_PROP_FRAME_HEIGHT)
            > MAX_PIXELS
        ):
            raise InputError(f"Clip {path} must have at most {MAX_PIXELS:,} pixels in a frame.")
        n_stated, rate = capture.get(cv2.CAP_PROP_FRAME_COUNT), capture.get(cv2.CAP_PROP_FPS)
        while (frame := capture.read()[1]) is not None:
            n_read, seconds = n_read + 1, max(seconds, capture.get(cv2.CAP_PROP_POS_MSEC) / 1000)
            yield Image.fromarray(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY))
    finally:
        capture.release()
    if not n_read:
        raise InputError(f"Clip {path} is damaged, or is not a video that OpenCV can read.")
    n_lasted = max(n_read, seconds * rate + 1)  # at an uneven rate, fewer frames fill the time
    if n_lasted + _SPARE_FRAMES < _LEAST_SHARE * n_stated and _missing_frames_are_lost(path):
        raise _cut_off(path, f"{n_read:,} of {n_stated:,.0f} frames")


def _cut_off(path: Path, share: str) -> InputError:
    return InputError(f"Clip {path} is cut off: it has {share}. Copy or export it again.")


def _missing_frames_are_lost(path: Path) -> bool:
    """Outside AVI, a whole file's count can include trimmed frames or a longer sound track."""
    with open(path, "rb") as file:
        if file.read(4) == b"RIFF":
            return _stated_bytes(path) > 0
        file.seek(max(path.stat().st_size - 1024, 0))
        return not any(file.read())  # a download that stopped leaves zeros


def _stated_bytes(path: Path) -> int:
    """Where the parts of an AVI, MP4, MOV, MKV, WebM or WMV file say that it ends; 0 for others."""
    end, found = 0, path.stat().st_size
    with open(path, "rb") as file:
        while end < found and (size := _part_bytes(file, end)):
            end += size
    return end


def _part_bytes(file: BinaryIO, start: int) -> int:
    """The size of the outermost part that begins at `start`; 0 if it states none."""
    file.seek(start)
    head = file.read(24).ljust(24, b"\0")
    if head[:4] == b"RIFF":
        size = int.from_bytes(head[4:8], "little")
        return size + 8 if 0 < size < 2**32 - 1 else 0  # a live recording leaves it open
    if head[4:8] in _MP4_BOXES:
        size = int.from_bytes(head[:4])
        return int.from_bytes(head[8:16]) if size == 1 else size
    if head[:4] in _WMV_OBJECTS:
        return int.from_bytes(head[16:], "little")
    if head[:4] in _MATROSKA_ELEMENTS:
        width = 9 - head[4].bit_length()  # the first set bit gives the number's own length
        open_ended = 2 ** (7 * width) - 1
        size = int.from_bytes(head[4 : 4 + width]) & open_ended
        return 4 + width + size if size < open_ended else 0
    return 0
