"""The methods of `RangeModel` that write a layer to a file."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rangescope.api.docstrings import with_options
from rangescope.exports.base import Progress, Report, no_progress
from rangescope.exports.figures.style import FigureStyle
from rangescope.files import AnyPath
from rangescope.geo.grid import Grid
from rangescope.geo.inks import ThemeName
from rangescope.geo.projections import ProjectionName
from rangescope.geo.sphere import Bounds
from rangescope.jobs.maps import AtlasJob, FigureJob, GisJob, StatisticsJob
from rangescope.layers.catalogue import Mask
from rangescope.layers.colours import ColourMap
from rangescope.layers.selection import SpeciesNames, Summary
from rangescope.weeks import When

if TYPE_CHECKING:
    from rangescope.api.model import RangeModel
    from rangescope.geo.areas import Area


@with_options(GisJob)
def export(
    self: "RangeModel",
    path: AnyPath,
    species: SpeciesNames = None,
    grid: Grid | None = None,
    *,
    layer: str = GisJob.layer,
    weeks: When | None = None,
    summary: Summary | None = None,
    threshold: float | None = None,
    mask: Mask = GisJob.mask,
    area: "Area | AnyPath | None" = None,
    bounds: Bounds | None = None,
    crs: str = GisJob.crs,
    resolution: float | None = None,
    overwrite: bool = False,
    dry_run: bool = False,
    progress: Progress = no_progress,
) -> Report:
    """Write a Cloud-Optimised GeoTIFF for each species, or polygons at the threshold.

    Args:
        {options}
        grid: The cells, in place of `bounds`, `crs` and `resolution`.
        progress: Is called with the share done, and may raise to cancel.

    Returns:
        What was written.

    Raises:
        InputError: An argument is not valid or means nothing for the layer, or the file would be too large.
        ModelError: The model has no such layer.
        OutputError: The file exists, or cannot be written.
    """
    job = GisJob(
        path=path,
        species=species,
        grid=grid,
        layer=layer,
        weeks=weeks,
        summary=summary,
        threshold=threshold,
        mask=mask,
        area=area,
        bounds=bounds,
        crs=crs,
        resolution=resolution,
        overwrite=overwrite,
        dry_run=dry_run,
    )
    return job.run(self._model, progress)


@with_options(StatisticsJob)
def export_statistics(
    self: "RangeModel",
    path: AnyPath,
    species: SpeciesNames,
    regions: "Sequence[Area | AnyPath] | Area | AnyPath",
    *,
    name_column: str | None = None,
    layer: str = StatisticsJob.layer,
    weeks: When | None = None,
    summary: Summary | None = None,
    threshold: float | None = None,
    mask: Mask = StatisticsJob.mask,
    resolution: float | None = None,
    overwrite: bool = False,
    dry_run: bool = False,
    progress: Progress = no_progress,
) -> Report:
    """Write a table of means, extremes and occupied areas, with a row for each region, species and week.

    Args:
        {options}
        progress: Is called with the share done, and may raise to cancel.

    Returns:
        What was written.

    Raises:
        InputError: An argument is not valid or means nothing for the layer, or the table would be too large.
        ModelError: The model has no such layer.
        OutputError: The file exists, or cannot be written.
    """
    job = StatisticsJob(
        path=path,
        species=species,
        regions=regions,
        name_column=name_column,
        layer=layer,
        weeks=weeks,
        summary=summary,
        threshold=threshold,
        mask=mask,
        resolution=resolution,
        overwrite=overwrite,
        dry_run=dry_run,
    )
    return job.run(self._model, progress)


@with_options(FigureJob)
def export_figure(
    self: "RangeModel",
    path: AnyPath,
    species: SpeciesNames = None,
    *,
    layer: str = FigureJob.layer,
    weeks: When | None = None,
    summary: Summary | None = None,
    threshold: float | None = None,
    mask: Mask = FigureJob.mask,
    area: "Area | AnyPath | None" = None,
    bounds: Bounds | None = None,
    view: tuple[float, float, float] | None = None,
    size: str | tuple[int, int] | None = None,
    dpi: float = FigureStyle.dpi,
    title: str | None = None,
    projection: ProjectionName = FigureStyle.projection,
    theme: ThemeName = FigureStyle.theme,
    colours: ColourMap = FigureStyle.colours,
    ceiling: float | None = None,
    relief: bool = FigureStyle.relief,
    labels: bool = FigureStyle.labels,
    language: str = FigureStyle.language,
    fps: int = FigureStyle.fps,
    overwrite: bool = False,
    dry_run: bool = False,
    progress: Progress = no_progress,
) -> Report:
    """Draw maps with a title, legend and credit, or a film of them. With no weeks, a still shows the year's maximum.

    Args:
        {options}
        progress: Is called with the share done, and may raise to cancel.

    Returns:
        What was written.

    Raises:
        InputError: An argument is not valid or means nothing for the figure, or there are over 48 maps.
        ModelError: The model has no such layer.
        OutputError: The file exists, or cannot be written.
        MissingPackageError: It is an MP4, and PyAV is not installed.
    """
    style = FigureStyle(
        view=view,
        size=size,
        dpi=dpi,
        title=title,
        projection=projection,
        theme=theme,
        colours=colours,
        ceiling=ceiling,
        relief=relief,
        labels=labels,
        language=language,
        fps=fps,
    )
    job = FigureJob(
        path=path,
        species=species,
        layer=layer,
        weeks=weeks,
        summary=summary,
        threshold=threshold,
        mask=mask,
        area=area,
        bounds=bounds,
        style=style,
        overwrite=overwrite,
        dry_run=dry_run,
    )
    return job.run(self._model, progress)


@with_options(AtlasJob)
def export_atlas(
    self: "RangeModel",
    path: AnyPath,
    species: SpeciesNames,
    grid: Grid | None = None,
    *,
    layer: str = AtlasJob.layer,
    weeks: When | None = None,
    summary: Summary | None = None,
    threshold: float | None = None,
    mask: Mask = AtlasJob.mask,
    area: "Area | AnyPath | None" = None,
    bounds: Bounds | None = None,
    crs: str = AtlasJob.crs,
    resolution: float | None = None,
    scheduler: str | None = None,
    worker_device: str = AtlasJob.worker_device,
    overwrite: bool = False,
    dry_run: bool = False,
    progress: Progress = no_progress,
) -> Report:
    """Write many species by 48 weeks as a Zarr store. After an interruption, the same call resumes it.

    Args:
        {options}
        grid: The cells, in place of `bounds`, `crs` and `resolution`.
        worker_device: Where the model runs on a cluster's workers: "auto", "cpu" or "cuda".
        progress: Is called with the share done, and may raise to cancel.

    Returns:
        What was written.

    Raises:
        InputError: An argument is not valid or means nothing for the layer, or no scheduler answers.
        ModelError: The model has no such layer.
        OutputError: The store exists, or cannot be written.
        MissingPackageError: Zarr is not installed, or for a cluster, Dask.
    """
    job = AtlasJob(
        path=path,
        species=species,
        grid=grid,
        layer=layer,
        weeks=weeks,
        summary=summary,
        threshold=threshold,
        mask=mask,
        area=area,
        bounds=bounds,
        crs=crs,
        resolution=resolution,
        scheduler=scheduler,
        worker_device=worker_device,
        overwrite=overwrite,
        dry_run=dry_run,
    )
    return job.run(self._model, progress)
