"""The library's methods that write files. Each builds one export; its libraries are imported only when it is used."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from rangescope.errors import InputError, RangescopeError
from rangescope.exports.birdnet.lists import ClassFilter, ClassList, ListRules
from rangescope.exports.job import Progress, Report, no_progress
from rangescope.exports.suffixes import POLYGONS, RASTERS, STILLS, kind_of
from rangescope.files import AnyPath
from rangescope.geo.grid import Grid
from rangescope.geo.sphere import Bounds, checked_coordinates
from rangescope.layers.answers import Answer, AreaAnswer
from rangescope.layers.catalogue import DEFAULT_THRESHOLD, Layer, Mask
from rangescope.layers.selection import Selection, SpeciesNames, Summary, species_named
from rangescope.models.model import Model
from rangescope.weeks import YEAR, When, choose_weeks

if TYPE_CHECKING:
    from rangescope.exports.coverage import Coverage
    from rangescope.geo.areas import Area


class Exporter:
    """Each method takes `overwrite`; `progress`, which hears the share done and may raise to cancel; and `dry_run`,
    with which nothing is written and the report holds estimates. `species` may be one, a list, or "all".
    """

    _model: Model

    def export(
        self,
        path: AnyPath,
        species: SpeciesNames = None,
        grid: Grid | None = None,
        *,
        layer: str = "range",
        weeks: When | None = None,
        summary: Summary | None = None,
        threshold: float = DEFAULT_THRESHOLD,
        mask: Mask = "auto",
        area: "Area | None" = None,
        overwrite: bool = False,
        progress: Progress = no_progress,
        dry_run: bool = False,
    ) -> Report:
        """A Cloud-Optimised GeoTIFF (.tif) for each species, or polygons at the threshold (.gpkg, .geojson)."""
        selection = Selection.of(self._model.info, layer, species, weeks, summary, threshold).distinct()
        coverage = self._coverage(selection, grid, mask, area)
        if kind_of(path, RASTERS + POLYGONS) in RASTERS:
            from rangescope.exports.rasters import RasterExport

            return RasterExport(coverage, path, overwrite).run(progress, dry_run)
        from rangescope.exports.polygons import PolygonExport

        return PolygonExport(coverage, threshold, path, overwrite).run(progress, dry_run)

    def export_statistics(
        self,
        path: AnyPath,
        species: SpeciesNames,
        regions: "Sequence[Area]",
        *,
        layer: str = "range",
        weeks: When | None = None,
        summary: Summary | None = None,
        threshold: float = DEFAULT_THRESHOLD,
        resolution: float | None = None,
        mask: Mask = "auto",
        overwrite: bool = False,
        progress: Progress = no_progress,
        dry_run: bool = False,
    ) -> Report:
        """A row for each region, species and week (.csv, .parquet). `Area.each_in` reads regions from a file."""
        from rangescope.exports.statistics import StatisticsExport

        selection = Selection.of(self._model.info, layer, species, weeks, summary, threshold).distinct()
        export = StatisticsExport(self._model, selection, regions, path, resolution, threshold, mask, overwrite)
        return export.run(progress, dry_run)

    def export_figure(
        self,
        path: AnyPath,
        species: SpeciesNames = None,
        *,
        layer: str = "range",
        weeks: When | None = None,
        summary: Summary | None = None,
        threshold: float = DEFAULT_THRESHOLD,
        bounds: Bounds | None = None,
        area: "Area | None" = None,
        mask: Mask = "auto",
        overwrite: bool = False,
        progress: Progress = no_progress,
        dry_run: bool = False,
        **style: Any,
    ) -> Report:
        """Maps (.png, .pdf) or a film of them (.gif, .mp4). `style` takes the fields of `FigureStyle`."""
        from rangescope.exports.figures.maps import FigureExport
        from rangescope.exports.figures.style import FigureStyle

        info = self._model.info
        if weeks is None and str(path).lower().endswith(STILLS):
            weekly = Layer.of(info, layer, species_named(info, species)[0]).kind.weekly
            weeks, summary = YEAR, summary or ("max" if weekly else None)
        selection = Selection.of(info, layer, species, weeks, summary, threshold).distinct()
        export = FigureExport(self._model, selection, path, FigureStyle(**style), bounds, area, mask, overwrite)
        return export.run(progress, dry_run)

    def export_atlas(
        self,
        path: AnyPath,
        species: SpeciesNames,
        grid: Grid | None = None,
        *,
        layer: str = "range",
        weeks: When | None = None,
        summary: Summary | None = None,
        threshold: float = DEFAULT_THRESHOLD,
        mask: Mask = "auto",
        area: "Area | None" = None,
        scheduler: str | None = None,
        worker_device: str = "auto",
        overwrite: bool = False,
        progress: Progress = no_progress,
        dry_run: bool = False,
    ) -> Report:
        """A Zarr store, computed here or on the Dask cluster at `scheduler`. The same call resumes it."""
        try:
            from rangescope.exports.atlas.cluster import AtlasExport
        except ModuleNotFoundError as error:
            raise RangescopeError(f'An atlas needs {error.name}. Run: pip install "rangescope[atlas]"') from error

        selection = Selection.of(self._model.info, layer, species, weeks, summary, threshold).distinct()
        device = worker_device if scheduler else self._model.evaluator.device.type
        export = AtlasExport(self._coverage(selection, grid, mask, area), path, scheduler, device, overwrite)
        return export.run(progress, dry_run)

    def species_list(self, answer: Answer | AreaAnswer, when: When = YEAR, **rules: Any) -> ClassList:
        """A classifier's labels for an answer of `at` or `within`. `rules` takes the fields of `ListRules`."""
        values = self.during(answer.highest if isinstance(answer, AreaAnswer) else answer, when).at(None)
        return ClassFilter(self._model.info.species, ListRules(**rules)).list_for(values)

    def during(self, answer: Answer, when: When) -> Answer:
        """An answer whose "year" is only these weeks. Refuses a place or time that the model does not cover."""
        info = self._model.info
        if not answer.covered:
            raise InputError(f"Not covered: the inputs of {info.card.name} do not reach there.")
        return answer.during(info.weeks_in(when))

    def export_site_lists(
        self,
        folder: AnyPath,
        sites: AnyPath,
        *,
        overwrite: bool = False,
        progress: Progress = no_progress,
        dry_run: bool = False,
        **rules: Any,
    ) -> Report:
        """A species list for each row of a table of sites and dates. `rules` are those of `species_list`."""
        from rangescope.exports.birdnet.site_lists import SiteListsExport

        return SiteListsExport(self._model, sites, ListRules(**rules), folder, overwrite).run(progress, dry_run)

    def annotate(
        self,
        results: AnyPath,
        path: AnyPath,
        *,
        lat: float | None = None,
        lon: float | None = None,
        when: When | None = None,
        sites: AnyPath | None = None,
        threshold: float = DEFAULT_THRESHOLD,
        overwrite: bool = False,
        progress: Progress = no_progress,
        dry_run: bool = False,
    ) -> Report:
        """Copy BirdNET's results with `range_score` and `range_status` added. A place or time is for every row."""
        from rangescope.birdnet.recordings import Given
        from rangescope.birdnet.sites import read_recorder_sites
        from rangescope.exports.birdnet.annotation import AnnotationExport

        if (lat is None) != (lon is None):
            raise InputError("Give both a latitude and a longitude, or neither.")
        if lat is not None and sites:
            raise InputError("Give one place or a table of sites, not both.")
        place = None if lat is None or lon is None else (float(lat), float(lon))
        checked_coordinates(*(place or (0, 0)))
        given = Given(place, None if when is None else choose_weeks(when), read_recorder_sites(sites) if sites else ())
        return AnnotationExport(self._model, results, path, given, threshold, overwrite).run(progress, dry_run)

    def _coverage(self, selection: Selection, grid: Grid | None, mask: Mask, area: "Area | None") -> "Coverage":
        from rangescope.exports.coverage import Coverage

        return Coverage(self._model, selection, grid or Grid.covering(area.bounds if area else None), mask, area)
