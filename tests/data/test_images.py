import warnings

import numpy as np
import pytest
from PIL import Image

from scanpath import InputError, ScanpathWarning
from scanpath.data import Stimulus, load_image, pixels_per_degree, resolve_pixels_per_degree
from scanpath.data._images import image_size

GREY = np.array([[0, 51, 255], [102, 204, 153]], dtype=np.uint8)
RGB = np.dstack([GREY] * 3)


@pytest.mark.parametrize(
    "array",
    [
        GREY,
        GREY[..., None],
        GREY / 255,
        GREY.astype(float),
        GREY.astype(int),
        GREY * np.uint16(257),
    ],
    ids=["grey", "one-channel", "fractions", "float-255", "int", "16-bit"],
)
def test_arrays(array):
    np.testing.assert_array_equal(load_image(array), RGB, strict=True)


def test_right_array_is_not_copied():
    assert load_image(RGB) is RGB


def test_bool():
    np.testing.assert_array_equal(load_image(GREY > 127), (RGB > 127) * 255)


@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA", "P", "CMYK", "I;16"])
@pytest.mark.parametrize("opened", [False, True])
def test_modes(tmp_path, mode, opened):
    image = Image.fromarray(GREY * np.uint16(257) if mode == "I;16" else GREY).convert(mode)
    path = tmp_path / ("a.tif" if mode == "CMYK" else "a.png")
    image.save(path)
    np.testing.assert_array_equal(load_image(image if opened else path), RGB, strict=True)


def test_transparency_shows_white(tmp_path):
    rgba = np.array([[[255, 0, 0, 255], [0, 0, 0, 0], [0, 0, 255, 51]]], dtype=np.uint8)
    assert load_image(rgba).tolist() == [[[255, 0, 0], [255, 255, 255], [204, 204, 255]]]
    Image.fromarray(GREY).convert("P").save(tmp_path / "a.png", transparency=0)
    assert load_image(tmp_path / "a.png")[0, :, 0].tolist() == [255, 51, 255]


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif"])
def test_exif_rotation(tmp_path, suffix):
    exif = Image.Exif()
    exif[0x0112] = 6
    path = tmp_path / f"a.{suffix}"
    Image.fromarray(RGB).save(path, exif=exif, quality=100)
    assert image_size(path) == (2, 3)
    np.testing.assert_allclose(load_image(path).astype(int), np.rot90(RGB, -1), atol=4)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("absent.png", "absent.png does not exist"),
        (np.full((2, 2), np.nan), "finite"),
        (np.zeros((0, 4)), "got 4x0"),
        (np.zeros((3, 8, 8)), r"got \(3, 8, 8\)"),
        (np.array([[-1.0, 1.0]]), "from -1 to 1"),
        (np.array([[0.0, 900.0]]), "from 0 to 900"),
        (np.broadcast_to(np.uint8(0), (10_000, 10_000)), "80,000,000"),
        (None, "got NoneType"),
    ],
)
def test_bad_images(source, message):
    with pytest.raises(InputError, match=message):
        load_image(source)


@pytest.mark.parametrize("kept", [0, 20, 2000])
def test_damaged_file(tmp_path, rng, kept):
    path = tmp_path / "a.png"
    Image.fromarray(rng.integers(256, size=(64, 64), dtype=np.uint8)).save(path)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(InputError, match=r"a\.png is damaged"):
        load_image(path)


def test_stimulus():
    stimulus = Stimulus("a", 3, 2, 1, image=GREY)
    assert (stimulus.size, stimulus.center) == ((3, 2), (1.5, 1))
    points = [[0, 0], [2.99, 1.99], [3, 1], [1, 2], [-0.01, 0]]
    assert stimulus.contains(points).tolist() == [True, True, False, False, False]
    np.testing.assert_array_equal(stimulus.load_image(), RGB)
    with pytest.raises(InputError, match=r"is 3x2, but its stated size is 6x4"):
        Stimulus("a", 6, 4, 1, image=GREY).load_image()
    with pytest.raises(InputError, match=r"'a' in pictures\. Pass images="):
        Stimulus("a", 6, 4, 1, looked_in="pictures").load_image()


def test_geometry():
    assert pixels_per_degree(1000, 100, 57.294) == pytest.approx(10, rel=1e-4)
    assert resolve_pixels_per_degree(24, (800, 600)) == 24
    with pytest.warns(ScanpathWarning, match="30 degrees"):
        assert resolve_pixels_per_degree(None, (600, 900)) == 30
    with pytest.raises(InputError, match="pixels_per_degree must be"):
        resolve_pixels_per_degree(0, (800, 600))


@pytest.mark.parametrize("scale", [1, 257], ids=["8-bit", "16-bit"])
def test_int32_files(tmp_path, scale):
    Image.fromarray(GREY.astype(np.int32) * scale).save(path := tmp_path / "a.tif")
    np.testing.assert_array_equal(load_image(path), RGB, strict=True)


def test_int32_of_an_unknown_range_is_refused():
    with pytest.raises(InputError, match="Rescale"):
        load_image(Image.fromarray(GREY.astype(np.int32) * 1000))


def test_a_dark_16_bit_file_stays_dark(tmp_path):
    (tmp_path / "a.pgm").write_bytes(b"P5 1 1 65535 " + (100).to_bytes(2))
    assert load_image(tmp_path / "a.pgm").max() == 0


@pytest.mark.parametrize("action", ["ignore", "error"])
@pytest.mark.parametrize("side", [9_000, 10_000, 20_000])
def test_a_huge_file_is_refused_from_its_header(tmp_path, side, action):
    (tmp_path / "a.pgm").write_bytes(b"P5 %d %d 255 " % (side, side))
    with warnings.catch_warnings(action=action), pytest.raises(InputError, match="80,000,000"):
        load_image(tmp_path / "a.pgm")


def test_opening_leaves_the_warning_filters_alone(tmp_path, monkeypatch):
    """Other threads share them."""
    Image.fromarray(GREY).save(tmp_path / "a.png")
    seen, plain_open = [], Image.open
    monkeypatch.setattr(Image, "open", lambda p: seen.append(warnings.filters) or plain_open(p))
    load_image(tmp_path / "a.png")
    assert seen[0] is warnings.filters
