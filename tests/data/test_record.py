import io

import numpy as np
import pytest
from PIL import Image, ImageDraw
from skimage import data as bundled

from scanpath import Stimulus
from scanpath.data._record import Fingerprint, ImageRecord, code_of


def fingerprint(image):
    return Fingerprint.of(Stimulus("a", *image.size, 24, image=np.asarray(image)))


@pytest.fixture(scope="module")
def photos():
    """Distinct parts of three photographs."""
    whole = map(Image.fromarray, (bundled.astronaut(), bundled.coffee(), bundled.chelsea()))
    corners = [(x, y) for x in range(0, 250, 60) for y in range(0, 150, 40)]
    return [photo.crop((x, y, x + 200, y + 150)) for photo in whole for x, y in corners]


def test_each_copy_is_traced_to_its_own_original(photos):
    originals = list(map(fingerprint, photos))
    record = ImageRecord(originals)
    for photo, original in zip(photos, originals, strict=True):
        photo.resize((160, 160)).save(buffer := io.BytesIO(), "JPEG", quality=70)
        assert record.find(fingerprint(Image.open(buffer))) == record.digests.index(original.key)
        assert fingerprint(photo.transpose(Image.Transpose.FLIP_LEFT_RIGHT)) not in record


def test_displays_that_differ_in_one_object_are_distinct():
    def display(x):
        image = Image.new("L", (320, 320), 200)
        ImageDraw.Draw(image).rectangle((0, 0, 320, 80), 0)
        ImageDraw.Draw(image).rectangle((x, 206, x + 5, 211), 0)
        return fingerprint(image)

    record = ImageRecord([display(47)])
    assert not any(display(x) in record for x in range(87, 300, 20))


def test_a_code_does_not_follow_its_picture(photos):
    """Under any linear map, such as a thumbnail, like pictures would have like codes."""
    thumbnails = np.array([photo.convert("L").resize((16, 16)) for photo in photos])
    thumbnails = thumbnails.reshape(len(photos), -1)
    dimmer = (0.7 * thumbnails).astype(np.uint8)
    codes = [np.ravel([code_of(one) for one in group]) for group in (thumbnails, dimmer)]
    assert abs(np.corrcoef(codes)[0, 1]) < 0.06
    assert np.bincount(codes[0]).max() < 1.5 * codes[0].size / 32
