"""The style that QGIS loads with a raster: the window's colours, and each band's dates for the temporal controller."""

import datetime as dt
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from rangescope.files import atomic_write
from rangescope.layers.colours import ColourScale, scale_for
from rangescope.layers.selection import Selection
from rangescope.models.card import ModelInfo
from rangescope.weeks import week_dates

# QGIS drops comments when it saves a style, so one that still has this holds none of the user's work.
_OURS = b"<!-- Written by Rangescope. -->\n"
_RANGE_FOR_EACH_BAND = "3"  # Qgis::RasterTemporalMode::FixedRangePerBand, from QGIS 3.38
_STOPS = 26


def write_style(raster: Path, info: ModelInfo, selection: Selection) -> None:
    path = raster.with_suffix(".qml")
    if path.exists() and not (path.is_file() and path.read_bytes().startswith(_OURS)):
        return
    root = Element("qgis", version="3.38.0", styleCategories="Symbology|Temporal")
    if selection.by_week and len(selection.weeks) > 1:
        _add_dates(root, selection.weeks)
    layer = selection.layer
    _add_colours(root, scale_for(layer, layer.feature_in(info), "plasma", dark=False))
    indent(root)
    with atomic_write(path, overwrite=True) as draft:
        draft.write_bytes(_OURS + tostring(root, encoding="utf-8"))


def _add_dates(root: Element, weeks: tuple[int, ...]) -> None:
    """The values hold for any year, but QGIS needs one."""
    ranges = SubElement(SubElement(root, "temporal", enabled="1", mode=_RANGE_FOR_EACH_BAND), "ranges")
    years = dt.date.today().year + np.cumsum(np.diff(weeks, prepend=0) <= 0)
    for band, (week, year) in enumerate(zip(weeks, years.tolist(), strict=True), 1):
        first, last = week_dates(week, year)
        span = {"begin": f"{first}T00:00:00Z", "end": f"{last + dt.timedelta(1)}T00:00:00Z"}
        SubElement(ranges, "range", span, band=str(band), includeBeginning="1", includeEnd="0")


def _add_colours(root: Element, scale: ColourScale) -> None:
    limits = {"classificationMin": str(scale.low), "classificationMax": str(scale.high)}
    renderer = SubElement(SubElement(root, "pipe"), "rasterrenderer", limits, type="singlebandpseudocolor", band="1")
    kind = "EXACT" if scale.classes else "INTERPOLATED"
    shader = SubElement(SubElement(renderer, "rastershader"), "colorrampshader", colorRampType=kind, clip="0")
    values = scale.along(len(scale.colours) if len(scale.colours) < 100 else _STOPS)
    labels = ["Absent", *scale.classes] if scale.classes else [f"{value:.3g}" for value in values]
    for value, label, (*rgb, alpha) in zip(values, labels, scale.pixels(values[None]).tolist(), strict=True):
        SubElement(shader, "item", value=f"{value:.6g}", label=label, color=f"#{bytes(rgb).hex()}", alpha=str(alpha))
