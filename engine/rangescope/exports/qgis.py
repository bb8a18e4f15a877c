"""The style that QGIS loads with a raster: the window's colours, and each band's dates for the temporal controller."""

import datetime as dt
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from rangescope.files import atomic_write
from rangescope.layers.colours import ColourScale
from rangescope.layers.selection import Selection
from rangescope.models.card import ModelInfo
from rangescope.weeks import week_dates

# QGIS drops comments when it saves a style, so one that still has this holds none of the user's work.
_SIGNATURE = b"<!-- Written by Rangescope. -->\n"
_RANGE_FOR_EACH_BAND = "3"  # Qgis::RasterTemporalMode::FixedRangePerBand, from QGIS 3.38
_MOST_EXACT_COLOURS = 100  # a scale with more is a smooth ramp, of which a few stops are enough
_STOPS = 26


def write_style(raster: Path, info: ModelInfo, selection: Selection) -> None:
    """Write the .qml beside a raster of one layer, unless the user has saved one there."""
    path = raster.with_suffix(".qml")
    if path.exists() and not (path.is_file() and path.read_bytes().startswith(_SIGNATURE)):
        return
    root = Element("qgis", version="3.38.0", styleCategories="Symbology|Temporal")
    if selection.by_week and len(selection.weeks) > 1:
        _add_dates(root, selection.weeks)
    _add_colours(root, selection.layer.colours(info, "plasma", dark=False))
    indent(root)
    with atomic_write(path, overwrite=True) as draft:
        draft.write_bytes(_SIGNATURE + tostring(root, encoding="utf-8"))


def _add_dates(root: Element, weeks: tuple[int, ...]) -> None:
    """The values hold for any year, but QGIS needs one."""
    temporal = SubElement(root, "temporal", enabled="1", mode=_RANGE_FOR_EACH_BAND)
    ranges = SubElement(temporal, "ranges")
    year = dt.date.today().year
    previous = 0
    for band, week in enumerate(weeks, 1):
        if week <= previous:
            year += 1
        previous = week
        first, last = week_dates(week, year)
        span = {"begin": f"{first}T00:00:00Z", "end": f"{last + dt.timedelta(1)}T00:00:00Z"}
        SubElement(ranges, "range", span, band=str(band), includeBeginning="1", includeEnd="0")


def _add_colours(root: Element, scale: ColourScale) -> None:
    limits = {"classificationMin": str(scale.low), "classificationMax": str(scale.high)}
    renderer = SubElement(SubElement(root, "pipe"), "rasterrenderer", limits, type="singlebandpseudocolor", band="1")
    ramp_type = "EXACT" if scale.classes else "INTERPOLATED"
    shader = SubElement(SubElement(renderer, "rastershader"), "colorrampshader", colorRampType=ramp_type, clip="0")
    values = scale.along(len(scale.colours) if len(scale.colours) < _MOST_EXACT_COLOURS else _STOPS)
    labels = ["Absent", *scale.classes] if scale.classes else [f"{value:.3g}" for value in values]
    for value, label, colour in zip(values, labels, scale.pixels(values[None]).tolist(), strict=True):
        *rgb, alpha = colour
        SubElement(shader, "item", value=f"{value:.6g}", label=label, color=f"#{bytes(rgb).hex()}", alpha=str(alpha))
    if not scale.classes:
        # A ramp's legend shows only its two ends and has no title, so the upper label says what a value is.
        ends = {"minimumLabel": labels[0], "maximumLabel": f"{labels[-1]}  {scale.meaning or scale.title}"}
        SubElement(shader, "rampLegendSettings", ends, useContinuousLegend="1", orientation="2", direction="0")
