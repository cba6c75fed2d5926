"""Serves a site's pictures, and works out what a screen needs to show two of them."""

import re
import struct
from importlib.util import find_spec
from typing import NamedTuple

from fastapi import APIRouter, Response

from webmon.content.picture import Area, Look, strips_around
from webmon.store.history.queries import History
from webmon.store.rows import Version
from webmon.web.services import Id, Services, found

routes = APIRouter()

_MARGIN, _TALLEST = 150, 1_000  # pixels of a picture that is shown in brief


class Shown(NamedTuple):
    pictures: list[tuple[str, int, int]]  # before and after: each one's address, width and height
    areas: list[Area]
    width: int
    strips: list[tuple[int, int]]  # the top and bottom of each part that is shown


@routes.get("/sites/{site_id}/pictures/{digest}")
def picture(services: Services, site_id: Id, digest: str) -> Response:
    image = found(services.history.picture(site_id, digest) if re.fullmatch("[0-9a-f]{64}", digest) else None)
    return Response(image, media_type="image/png", headers={"Cache-Control": "private, max-age=3600"})


def to_show(history: History, site_id: int, look: Look | None, whole: bool) -> Shown | None:
    """Unless `whole`, only the parts around the changes."""
    images = [history.picture(site_id, digest) for digest in (look.before, look.after)] if look else []
    sizes = [struct.unpack(">II", image[16:24]) for image in images if image]  # as a PNG's head gives them
    if look is None or len(sizes) < 2:
        return None
    pictures = [(f"/sites/{site_id}/pictures/{digest}", w, h) for digest, (w, h) in zip(look[1:3], sizes, strict=True)]
    width, height = max(w for w, _ in sizes), max(h for _, h in sizes)
    return Shown(
        pictures, look.areas, width, [(0, height)] if whole else strips_around(look.areas, _MARGIN, height, _TALLEST)
    )


def look_between(history: History, old: Version, new: Version) -> Look | None:
    images = [
        image
        for each in (old, new)
        if old.picture != new.picture and (image := history.picture(each.site_id, each.picture))
    ]
    if len(images) < 2 or find_spec("PIL") is None:
        return None
    from webmon.diff.pictures import areas_of, changed_cells, opened

    areas = areas_of(changed_cells(*map(opened, images)))
    return Look(new.url, old.picture, new.picture, areas) if areas else None
