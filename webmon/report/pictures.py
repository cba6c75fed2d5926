"""Cuts a story's two pictures down to what changed, and marks that."""

import base64
from collections.abc import Callable
from importlib.util import find_spec
from io import BytesIO
from typing import TYPE_CHECKING

from webmon.content.picture import Look, strips_around

if TYPE_CHECKING:
    from PIL.Image import Image

Load = Callable[[str], bytes | None]

_MARK, _MARGIN = "#e0157b", 120
_GROUND, _GAP = "#8c959f", 16  # between the parts
_SMALL_WIDTH = 1_000  # pixels, for both pictures; a mail shows them at half that


def _marked(load: Load, look: Look, tallest: int, least_width: int) -> "list[Image]":
    """Empty if a picture has been pruned, or Pillow is not installed."""
    stored = list(filter(None, map(load, (look.before, look.after))))
    if len(stored) < 2 or find_spec("PIL") is None:
        return []
    from PIL import ImageDraw

    from webmon.diff.pictures import alike_in_size, around, opened

    images = alike_in_size(*map(opened, stored))
    left, _, right, _ = around(look.areas)
    width = min(images[0].width, max(least_width, right - left + 2 * _MARGIN))
    left = min(max(0, (left + right - width) // 2), images[0].width - width)
    for image in images:
        for a, b, c, d in look.areas:
            ImageDraw.Draw(image).rectangle((a - 4, b - 4, c + 4, d + 4), outline=_MARK, width=3)
    strips = strips_around(look.areas, _MARGIN, images[0].height, tallest)
    return [_stacked([each.crop((left, top, left + width, bottom)) for top, bottom in strips]) for each in images]


def _stacked(parts: "list[Image]") -> "Image":
    from PIL import Image

    whole, top = Image.new("RGB", (parts[0].width, sum(each.height + _GAP for each in parts) - _GAP), _GROUND), 0
    for part in parts:
        whole.paste(part, (0, top))
        top += part.height + _GAP
    return whole


def _as_jpeg(image: "Image", quality: int) -> bytes:
    image.save(out := BytesIO(), "JPEG", quality=quality, optimize=True)
    return out.getvalue()


def as_data_addresses(load: Load, look: Look) -> list[str]:
    """Before and after, for a page that loads nothing."""
    images = _marked(load, look, tallest=1_600, least_width=800)
    return [f"data:image/jpeg;base64,{base64.b64encode(_as_jpeg(each, 80)).decode()}" for each in images]


def side_by_side(load: Load, look: Look, largest: int) -> bytes | None:
    """One small JPEG, of at most so many bytes."""
    if not (images := _marked(load, look, tallest=600, least_width=500)):
        return None
    from PIL import Image

    both = Image.new("RGB", (2 * images[0].width + _GAP, images[0].height), _GROUND)
    for number, image in enumerate(images):
        both.paste(image, (number * (image.width + _GAP), 0))
    for width in (_SMALL_WIDTH, _SMALL_WIDTH * 2 // 3):
        both.thumbnail((width, 2 * width))
        if len(small := _as_jpeg(both, 60)) <= largest:
            return small
    return None
