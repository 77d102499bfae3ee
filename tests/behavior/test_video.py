import struct

import cv2
import numpy as np
import pytest

from scanpath import InputError
from scanpath.behavior import Clip

CODECS = {"avi": "MJPG", "mp4": "mp4v", "mov": "mp4v", "mkv": "mp4v", "wmv": "WMV2"}


def video(folder, suffix):
    """40 frames, 128 wide and 64 high, with a white corner at the top left."""
    path = folder / f"a.{suffix}"
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*CODECS[suffix]), 25, (128, 64))
    for frame in np.random.default_rng(0).integers(100, size=(40, 64, 128, 3), dtype=np.uint8):
        frame[:16, :16] = 255
        writer.write(frame)
    writer.release()
    return path


def patch(path, marker, offset, value):
    content = bytearray(path.read_bytes())
    start = content.rindex(marker) + offset
    content[start : start + len(value)] = value
    path.write_bytes(content)


@pytest.mark.parametrize("share", [0.5, 0.95])
@pytest.mark.parametrize("suffix", CODECS)
def test_a_cut_off_video_is_refused(tmp_path, suffix, share):
    path = video(tmp_path, suffix)
    assert len(Clip(path).pairs()[0]) == 39
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match=rf"a\.{suffix} is cut off"):
        Clip(path).pairs()


@pytest.mark.parametrize("suffix", ["avi", "mkv"])
def test_a_download_that_stopped_is_refused(tmp_path, suffix):
    whole = (path := video(tmp_path, suffix)).read_bytes()
    path.write_bytes(whole[: len(whole) // 2].ljust(len(whole), b"\0"))
    with pytest.raises(InputError, match="of 40 frames"):
        Clip(path).pairs()


@pytest.mark.parametrize(
    ("suffix", "marker", "offset", "value"),
    [
        ("avi", b"strh", 40, struct.pack("<I", 43)),
        ("avi", b"strh", 40, struct.pack("<I", 0)),
        ("avi", b"RIFF", 4, b"\xff" * 4),
        ("mkv", b"\x44\x89\x88", 3, struct.pack(">d", 4000)),
    ],
    ids=["count-off", "no-count", "no-size", "longer-sound"],
)
def test_a_whole_video_with_a_vague_header_is_read(tmp_path, suffix, marker, offset, value):
    patch(path := video(tmp_path, suffix), marker, offset, value)
    assert len(Clip(path).pairs()[0]) == 39


def test_a_rotated_video_is_upright(tmp_path, monkeypatch):
    def as_in_opencv_4_11(*arguments, plain=cv2.VideoCapture):
        capture = plain(*arguments)
        capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 0)
        return capture

    monkeypatch.setattr(cv2, "VideoCapture", as_in_opencv_4_11)
    clockwise = struct.pack(">5i", 0, 65536, 0, -65536, 0)
    patch(path := video(tmp_path, "mp4"), b"tkhd", 44, clockwise)
    frames = Clip(path).pairs()[0]
    assert frames.shape == (39, 128, 64)
    assert frames[:, :12, -12:].min() > 200
