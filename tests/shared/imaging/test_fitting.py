from io import BytesIO
from random import Random

from PIL import Image

from stillwatch.imaging.fitting import fit_jpeg


def test_a_picture_shrinks_only_as_far_as_it_must():
    buffer = BytesIO()
    Image.frombytes("RGB", (800, 600), Random(1).randbytes(800 * 600 * 3)).save(buffer, "JPEG", quality=80)
    noise = buffer.getvalue()

    assert fit_jpeg(noise, len(noise)) is noise
    fitted = fit_jpeg(noise, 50_000)
    assert 25_000 < len(fitted) <= 50_000
    picture = Image.open(BytesIO(fitted))
    assert abs(picture.width * 3 / 4 - picture.height) <= 1
