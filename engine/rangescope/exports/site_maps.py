"""A picture of how well models did at each site."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from rangescope.arrays import Floats
from rangescope.errors import InputError
from rangescope.files import AnyPath, atomic_write
from rangescope.geo import basemap
from rangescope.geo.sphere import narrowest_box
from rangescope.geo.viewport import Camera, Viewport
from rangescope.surveys.comparison import Comparison
from rangescope_resources import FOLDER

_WIDTH, _HEIGHT, _HEADER = 1200, 680, 70
_SMOOTHING = 2  # drawn this much larger and then reduced, since Pillow does not antialias shapes
_ACCURACY = ((253, 231, 37), (94, 201, 98), (33, 145, 140), (59, 82, 139), (68, 1, 84))
_ADVANTAGE = ((33, 102, 172), (146, 197, 222), (225, 225, 225), (244, 165, 130), (178, 24, 43))


def check_map_name(path: AnyPath) -> None:
    if Path(path).suffix.lower() != ".png":
        raise InputError(f"The map's name must end in .png, and {Path(path).name} does not.")


def write_site_map(comparison: Comparison, path: AnyPath, *, overwrite: bool = False) -> None:
    """The first model's top-k at each site; under it, for each of the others, where the first beats it."""
    check_map_name(path)
    (name, top_k), *others = comparison.site_top_k.items()
    panels = [_panel(comparison, f"Top-k accuracy of {name}", top_k, _ACCURACY, 0, 1)]
    for other, theirs in others:
        title = f"{name} minus {other}: better at {(top_k > theirs).sum():,} sites, worse at {(top_k < theirs).sum():,}"
        panels.append(_panel(comparison, title, top_k - theirs, _ADVANTAGE, -0.15, 0.15))
    with atomic_write(path, overwrite=overwrite) as draft:
        Image.fromarray(np.vstack([np.asarray(panel) for panel in panels])).save(draft)


def _panel(
    comparison: Comparison,
    title: str,
    values: Floats,
    colours: tuple[tuple[int, int, int], ...],
    low: float,
    high: float,
) -> Image.Image:
    def colour(value: float) -> tuple[int, ...]:
        return tuple(
            int(np.interp(value, np.linspace(low, high, len(colours)), one)) for one in zip(*colours, strict=True)
        )

    whole = Viewport(Camera(), _WIDTH, _HEIGHT)
    view = Viewport(whole.framing(*narrowest_box(comparison.lat, comparison.lon, margin=0.1)), _WIDTH, _HEIGHT)
    image = Image.new("RGB", (_WIDTH * _SMOOTHING, _HEIGHT * _SMOOTHING), "#e1e9ef")
    draw = ImageDraw.Draw(image)
    layers: list[tuple[basemap.Outline, str]] = [("land", "#fcfbf8"), ("lakes", "#e1e9ef"), ("states", "#dddddd"),
                                                 ("borders", "#aaaaaa"), ("coast", "#a5b1bb")]  # fmt: skip
    for name, tint in layers:
        x, y, joined = basemap.projected(basemap.outline(name, view), view)
        for run in np.split(np.column_stack([x, y]) * _SMOOTHING, np.flatnonzero(~joined) + 1)[:-1]:
            if name in ("land", "lakes"):
                draw.polygon(run.ravel().tolist(), tint)
            else:
                draw.line(run.ravel().tolist(), tint, _SMOOTHING)
    across, down, _ = view.pixels_of(comparison.lat, comparison.lon)
    radius = 5 if len(values) < 3000 else 2.5
    for x, y, value in np.column_stack([across, down, values])[~np.isnan(values)].tolist():
        draw.circle((x * _SMOOTHING, y * _SMOOTHING), radius * _SMOOTHING, colour(value), "#555555")

    panel = Image.new("RGB", (_WIDTH, _HEADER + _HEIGHT), "white")
    panel.paste(image.reduce(_SMOOTHING), (0, _HEADER))
    draw, left = ImageDraw.Draw(panel), _WIDTH - 270
    large, small = (ImageFont.truetype(FOLDER / "fonts/SourceSansPro-Regular.ttf", size) for size in (22, 14))
    draw.text((20, _HEADER / 2), title, "#1d232a", large, "lm")
    for step, value in enumerate(np.linspace(low, high, 241)):
        draw.line((left + step, 20, left + step, 32), colour(value))
        if step % 120 == 0:
            draw.text((left + step, 38), f"{round(value, 6):g}", "#667079", small, "mt")
    return panel
