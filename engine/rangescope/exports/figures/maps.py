"""A selection as a page of maps: a still with a panel for each species and week, or a film with one a species."""

import io
import math
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image

from rangescope.errors import InputError
from rangescope.exports.coverage import check_covered, sample_of
from rangescope.exports.figures.film import write_gif, write_mp4
from rangescope.exports.figures.page import Box, Page
from rangescope.exports.figures.panel import Panel
from rangescope.exports.figures.style import FigureStyle
from rangescope.exports.job import Estimate, Export, Progress, counted, part_of, provenance
from rangescope.exports.suffixes import FILMS, STILLS, kind_of
from rangescope.files import AnyPath, atomic_write
from rangescope.geo.areas import Area
from rangescope.geo.inks import INKS
from rangescope.geo.land import distance_km
from rangescope.geo.sphere import Bounds, checked_box, narrowest_box, wrap_longitude
from rangescope.layers.catalogue import Mask
from rangescope.layers.colours import scale_for
from rangescope.layers.frames import Frame
from rangescope.layers.readout import summarised
from rangescope.layers.regional import range_core
from rangescope.layers.selection import Selection
from rangescope.layers.steps import finish
from rangescope.layers.tiles import WEEKS_AT_ONCE, TileCache
from rangescope.models.card import NOT_STATED
from rangescope.models.model import Model
from rangescope.weeks import MONTHS, WEEKS

MAX_PANELS = 48
_EDGE, _HEADER, _FOOTER, _GAP, _CAPTION = 28, 84, 84, 12, 22
_MAX_STILL_CELL_WEEKS = 2_000_000  # beyond this, cells are 4 units wide instead of 2
_BYTES_A_PIXEL = {".png": 0.25, ".pdf": 0.25, ".gif": 0.08, ".mp4": 0.008}
_SECONDS_A_PIXEL, _PDF_BYTES_A_MAP = 1e-7, 400_000


class FigureExport(Export):
    def __init__(
        self,
        model: Model,
        selection: Selection,
        path: AnyPath,
        style: FigureStyle,
        bounds: Bounds | None,
        area: Area | None,
        mask: Mask,
        overwrite: bool,
    ) -> None:
        self._suffix = kind_of(path, STILLS + FILMS)
        self._is_film, self._pixels = self._suffix in FILMS, style.pixels(self._suffix)
        if self._is_film and len(selection.bands) < 2:
            raise InputError("A film needs a layer that changes by week, and several weeks. Make a .png or .pdf.")
        self._count = len(selection.layers) * (1 if self._is_film else len(selection.bands))
        if self._count > MAX_PANELS:
            raise InputError(
                f"That is {self._count:,} maps, and a page holds {MAX_PANELS}. Choose fewer, or a summary."
            )
        if sum(given is not None for given in (bounds, area, style.view)) > 1:
            raise InputError("Give only one of the bounds, the area and the view.")
        super().__init__([path], overwrite)
        self._model, self._selection, self._style, self._area = model, selection, style, area
        self._land_only = [layer.masks_sea(model.info, mask) for layer in selection.layers]
        bounds = area.bounds if area else bounds
        box = checked_box(*bounds) if bounds else None if style.view else self._around_ranges()
        self._page = Page(self._pixels, style.dpi, INKS[style.theme])
        self._boxes = self._lay_out(style.aspect(box))
        self._viewport = style.viewport(box, *self._boxes[0][2:])
        cell_weeks = self._viewport.width * self._viewport.height / 4 * len(selection.weeks)
        self._lattice = self._viewport.lattice(2 if cell_weeks < _MAX_STILL_CELL_WEEKS else 4)

    @property
    def description(self) -> str:
        kind = f"A film of {len(self._selection.bands)} weeks" if self._is_film else "A figure"
        return f"{kind} with {counted(self._count, 'map')}, {self._pixels[0]:,} × {self._pixels[1]:,} pixels"

    def estimate(self) -> Estimate:
        lat, lon, inside = self._lattice.centres()
        inside = inside & (distance_km(lat, lon) <= 50) if all(self._land_only) else inside
        order = np.random.default_rng(0).permutation(int(inside.sum()))
        computing = sample_of(self._model, self._selection, lat[inside][order], lon[inside][order], len(order)).seconds
        pixels = math.prod(self._pixels) * (len(self._selection.bands) if self._is_film else 1)
        outlines = self._count * _PDF_BYTES_A_MAP * (self._suffix == ".pdf")
        return Estimate(pixels * _BYTES_A_PIXEL[self._suffix] + outlines, computing + 1 + pixels * _SECONDS_A_PIXEL)

    def write(self, progress: Progress) -> None:
        panels = [Panel(self._page, box, self._viewport, labels=self._style.labels) for box in self._boxes]
        for panel in panels if self._area else ():
            assert self._area
            panel.outline(self._area.outline())
        self._write_around()
        frames = self._frames(part_of(progress, 0, 0.6 if self._is_film else 0.9))
        tags = provenance(self._model.info, self._selection, projection=self._style.projection)
        with atomic_write(self.paths[0], overwrite=self.overwrite) as draft:
            if self._is_film:
                pictures = self._pictures(panels, frames, part_of(progress, 0.6, 1))
                (write_gif if self._suffix == ".gif" else write_mp4)(draft, pictures, self._style.fps, tags)
            else:
                bands = len(self._selection.bands)
                for number, panel in enumerate(panels):
                    self._show(panel, number // bands, frames[number // bands][number % bands])
                self._save_still(draft, tags)
            progress(1)

    def _around_ranges(self) -> Bounds | None:
        """The world, unless the species keep to a part of it."""
        boxes = [finish(range_core(self._model, species)).bounds for species in self._selection.species]
        if not boxes:
            return None
        lon = np.concatenate([np.linspace(west, east, 200) for west, _, east, _ in boxes])
        box = narrowest_box(np.array([box[1::2] for box in boxes]), wrap_longitude(lon), margin=3)
        return box if box[2] - box[0] < 240 else None

    def _lay_out(self, aspect: float | None) -> list[Box]:
        """In as many columns as make the maps largest."""
        across, down = self._page.width - 2 * _EDGE, self._page.height - _HEADER - _FOOTER
        caption = _CAPTION if self._count > 1 else 0

        def cell(columns: int) -> tuple[float, float]:
            rows = math.ceil(self._count / columns)
            return (across + _GAP) / columns - _GAP, (down + _GAP) / rows - _GAP - caption

        def scale(columns: int) -> float:
            return min(cell(columns)[0] / (aspect or across / down), cell(columns)[1])

        columns = max(range(1, self._count + 1), key=scale)
        width, height = cell(columns)
        return [
            Box(_EDGE + column * (width + _GAP), _HEADER + caption + row * (height + caption + _GAP), width, height)
            for row, column in (divmod(number, columns) for number in range(self._count))
        ]

    def _write_around(self) -> None:
        """The title, the panels' captions, the legend and the credit."""
        page, info, selection, style = self._page, self._model.info, self._selection, self._style
        species, layer, muted = [info.species[row] for row in selection.species], selection.layer, page.ink.muted
        names, bands = [one.name_in(style.language) for one in species], [band.name for band in selection.bands]
        heading = names[0] if len(names) == 1 else f"{len(names)} species" if names else layer.kind.title
        room = page.width - 2 * _EDGE - 250
        page.text(_EDGE, 46, heading if style.title is None else style.title, 27, "Semibold", room=room)
        if len(species) == 1:
            page.text(_EDGE, 69, species[0].scientific_name, 16, "It", color=muted, room=room)
        if len(bands) == 1:
            page.text(page.width - _EDGE, 46, bands[0][:1].upper() + bands[0][1:], 18, ha="right", room=240)
        for number, box in enumerate(self._boxes if self._count > 1 else []):
            row, band = (number, 0) if self._is_film else divmod(number, len(bands))
            parts = [*names[row : row + 1] * (len(names) > 1), *[bands[band]] * (len(bands) > 1 and not self._is_film)]
            page.text(box.left, box.top - 6, " · ".join(parts), 14, "Semibold", room=box.width)
        self._scale = scale_for(layer, layer.feature_in(info), style.colours, style.theme == "dark", style.ceiling)
        top = page.height - _FOOTER + 16
        room = page.width - _EDGE - 24 - page.legend(_EDGE, top, self._scale)
        card = [one for one in (info.card.name, info.card.short_credit, info.card.licence) if one != NOT_STATED]
        lines = [
            "Grey: not covered by the model" if info.season else "Model output, not an authoritative range map",
            " · ".join(card),
            "Made with Rangescope · Natural Earth" + " · GeoNames" * style.labels,
        ]
        for line, words in enumerate(lines):
            page.text(page.width - _EDGE, top + 12 + 17 * line, words, 11, color=muted, ha="right", room=room)

    def _frames(self, progress: Progress) -> list[list[Frame]]:
        """[layers, bands]. The species take turns within each few weeks, so that they share those weeks' latents."""
        selection, tiles = self._selection, TileCache()
        starts = range(0, len(selection.weeks), WEEKS_AT_ONCE) if selection.layer.kind.weekly else [0]
        frames: list[list[Frame]] = [[] for _ in selection.layers]
        for turn, (start, row) in enumerate((start, row) for start in starts for row in range(len(frames))):
            weeks = selection.weeks[start : start + WEEKS_AT_ONCE]
            for frame in tiles.frames(self._model, selection.layers[row], self._lattice, weeks, self._land_only[row]):
                progress(turn / len(starts) / len(frames))
                frames[row] += [frame] if frame else []
        if self._model.info.season:
            check_covered(any(np.isfinite(row[0].values).any() for row in frames))
        if not selection.summary:
            return frames
        return [
            [replace(row[0], values=summarised(selection, np.stack([one.values for one in row])))] for row in frames
        ]

    def _show(self, panel: Panel, row: int, frame: Frame) -> None:
        panel.show(frame, self._scale, land_only=self._land_only[row], mark_missing=bool(self._model.info.season))

    def _save_still(self, path: Path, tags: dict[str, str]) -> None:
        described = "; ".join(f"{name}: {text}" for name, text in tags.items())
        metadata = tags if self._suffix == ".png" else {"Subject": described, "Creator": tags["software"]}
        with matplotlib.rc_context({"pdf.fonttype": 42, "savefig.bbox": None}):  # so that text stays text
            content, page = io.BytesIO(), self._page
            page.figure.savefig(content, format=self._suffix[1:], metadata=metadata, dpi="figure", facecolor="auto")
        path.write_bytes(content.getbuffer())

    def _pictures(self, panels: list[Panel], frames: list[list[Frame]], progress: Progress) -> Iterator[Image.Image]:
        """All that lies under the data is drawn once."""
        page, bands = self._page, self._selection.bands
        right, step = page.width - _EDGE, 240 / WEEKS
        page.patch(Box(right - 240, 55, 240, 3), page.ink.coast).set_alpha(0.4)
        for month, name in enumerate(MONTHS):
            page.text(right - 240 + (4 * month + 2) * step, 71, name[0], 11, color=page.ink.muted, ha="center")
        date, mark = page.text(right, 44, "", 18, ha="right"), page.patch(Box(0, 52, step, 9), page.ink.text)
        for row, panel in enumerate(panels):
            self._show(panel, row, frames[row][0])
        changing = [*(artist for panel in panels for artist in panel.changing), date, mark]
        for artist in changing:
            artist.set_visible(False)
        page.canvas.draw()
        ground = page.canvas.copy_from_bbox(page.figure.bbox)
        for number, band in enumerate(bands):
            progress(number / len(bands))
            for row, panel in enumerate(panels):
                self._show(panel, row, frames[row][number])
            date.set_text(band.name)
            mark.set_x(right - 240 + ((band.week or 1) - 1) * step)
            page.canvas.restore_region(ground)
            for artist in changing:
                artist.set_visible(True)
                page.figure.draw_artist(artist)
            yield Image.fromarray(np.asarray(page.canvas.buffer_rgba())).convert("RGB")
