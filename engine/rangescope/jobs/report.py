"""The job that writes a site report."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from rangescope.choosing import Sort, SpeciesChoice
from rangescope.choosing.special import world_means
from rangescope.errors import InputError
from rangescope.exports.base import Export
from rangescope.exports.figures.own_layers import OwnLayers
from rangescope.exports.report.style import Measure, ReportStyle
from rangescope.exports.suffixes import REPORTS
from rangescope.files import AnyPath, check_writable
from rangescope.jobs.base import ExportJob, threshold_option
from rangescope.jobs.locations import Location
from rangescope.jobs.maps import area_option, found_area
from rangescope.jobs.names import chosen_species
from rangescope.layers.answers import Answer
from rangescope.layers.catalogue import threshold_for
from rangescope.layers.steps import finish
from rangescope.options import REQUIRED, option

if TYPE_CHECKING:
    from rangescope.geo.areas import Area
    from rangescope.models.model import Model

# The latest dry run's answer. The dialog makes one after every edit, and a large area takes seconds.
_FROM_DRY_RUN: dict[Hashable, Answer] = {}


@dataclass(frozen=True, kw_only=True)
class ReportJob(ExportJob):
    suffixes = REPORTS

    path: AnyPath = option(REQUIRED, "A .pdf, or an .xlsx workbook.", typed_as=Path)
    lat: float | None = option(None, "The site's latitude in degrees. South is negative.")
    lon: float | None = option(None, "Its longitude in degrees. West is negative.")
    area: "Area | AnyPath | None" = area_option()
    measure: Measure = option("highest", "In an area, whether a species has its highest value there, or its mean.")
    choice: SpeciesChoice = field(default_factory=SpeciesChoice)
    sort: Sort = option("taxonomic", "The order of the species: taxonomic, by value, or the most special first.")
    threshold: float | None = threshold_option()
    style: ReportStyle = field(default_factory=ReportStyle)
    own: OwnLayers = field(default_factory=OwnLayers)

    def __post_init__(self) -> None:
        super().__post_init__()
        coordinates = [value for value in (self.lat, self.lon) if value is not None]
        if len(coordinates) != (2 if self.area is None else 0):
            raise InputError("Give a latitude and longitude, or else an area.", options=["lat", "lon", "area"])
        if self.area is None and self.measure != ReportJob.measure:
            raise InputError("A point has one value, and no mean. Leave the measure out.", options=["measure"])
        if self.suffix == ".csv" and not self.style.only:
            message = "A .csv holds one table. Choose the ranking or the calendar, or write a .pdf or .xlsx."
            raise InputError(message, options=["only"])
        if self.suffix == ".csv" and (self.style.title or self.style.paper != ReportStyle.paper):
            raise InputError("A .csv has no title and no pages. Leave them out.", options=["title", "paper"])
        if self.style.only and self.own.listed():
            message = f"The {self.style.only} alone has no map for your own layers. Leave them out."
            raise InputError(message, options=["overlays", "records", "only"])

    def export(self, model: "Model") -> Export:
        from rangescope.exports.report.export import ReportExport
        from rangescope.exports.report.findings import Findings
        from rangescope.exports.report.site import Site

        check_writable(self.path, overwrite=self.overwrite)  # before the work of a large area
        info = model.info
        chosen = chosen_species(info.species, self.choice)
        if area := found_area(self.area):
            location = Location.find(area)
            site = Site.covering(area, self.measure, self.style.title)
        else:
            assert self.lat is not None and self.lon is not None
            location = Location.at(self.lat, self.lon)
            site = Site.at(self.lat, self.lon, self.style.title)
        findings = Findings(
            site=site,
            info=info,
            answer=self._answer(model, location),
            chosen=chosen,
            threshold=threshold_for(info, self.threshold),
            sort=self.sort,
            language=self.style.language,
            world_means=finish(world_means(model)) if self.sort == "special" else None,
        )
        export = ReportExport(findings, self.path, self.style, self.own.listed(), self.overwrite)
        export.notes += [*location.notes(), *chosen.notes]
        return export

    def _answer(self, model: "Model", location: Location) -> Answer:
        question = model.serial, model.limits, model.habitat, location, self.measure
        answer = _FROM_DRY_RUN.get(question) or location.answer(model, self.measure)
        _FROM_DRY_RUN.clear()
        if self.dry_run:
            _FROM_DRY_RUN[question] = answer
        return answer
