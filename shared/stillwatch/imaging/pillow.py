"""YUV 4:2:0 planes to a Pillow image."""

from PIL import Image

from stillwatch.imaging.pixels import Pixels


def yuv420_to_image(luma: Pixels, chroma: tuple[Pixels, Pixels] | None, longest_side: int | None = None) -> Image.Image:
    """Full-range planes as a YCbCr image, or mode L without chroma, scaled down to fit `longest_side` pixels."""
    grey = Image.fromarray(luma)
    if longest_side:
        grey.thumbnail((longest_side, longest_side), Image.Resampling.BILINEAR)
    if chroma is None:
        return grey
    # At full size, JPEG halves the chroma again, so repeating each sample loses nothing.
    resampling = Image.Resampling.NEAREST if grey.width == luma.shape[1] else Image.Resampling.BOX
    return Image.merge("YCbCr", [grey, *(Image.fromarray(each).resize(grey.size, resampling) for each in chroma)])
