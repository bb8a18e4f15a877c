"""The job that lists the species of a place or an area."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from rangescope.errors import InputError
from rangescope.exports import rankings
from rangescope.exports.base import Export, TextExport
from rangescope.exports.birdnet.lists import ListRules
from rangescope.exports.figures.style import language_option
from rangescope.exports.provenance import model_text
from rangescope.exports.wording import counted
from rangescope.files import AnyPath
from rangescope.geo.sphere import format_coordinates
from rangescope.jobs.birdnet import PlaceJob
from rangescope.jobs.maps import area_option, found_area
from rangescope.layers.answers import Answer
from rangescope.layers.catalogue import threshold_for
from rangescope.layers.steps import finish
from rangescope.models.card import ModelInfo
from rangescope.options import option
from rangescope.taxonomy import ENGLISH
from rangescope.weeks import WEEKS, period_label, week_label

if TYPE_CHECKING:
    from rangescope.geo.areas import Area
    from rangescope.models.model import Model

Format = Literal["table", "csv", "json", "birdnet"]
_FORMAT_OF_SUFFIX: dict[str, Format] = {".csv": "csv", ".json": "json", ".txt": "birdnet"}


class Listing(NamedTuple):
    text: str
    names: int  # how many it holds
    notes: list[str]


@dataclass(frozen=True, kw_only=True)
class ListJob(PlaceJob):
    path: AnyPath | None = option(None, "A file to write, instead of printing.", typed_as=Path | None)
    area: "Area | AnyPath | None" = area_option()
    format: Format | None = option(None, "By default a table, or what the name of the output implies.")
    language: str = language_option()
    rules: ListRules = field(default_factory=ListRules)
    show_unjudged: bool = option(False, "Name every class that the model cannot judge.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.place is None) == (self.area is None):
            raise InputError("Give a latitude and longitude, or else an area.", options=["lat", "lon", "area"])
        if self._format != "birdnet" and (self.rules != ListRules() or self.show_unjudged):
            message = "A classifier, and the classes to include, exclude or name, need the birdnet format."
            raise InputError(message, options=["format"])
        if self._format == "birdnet" and self.language != ENGLISH:
            message = "A BirdNET list has the classifier's own labels. For another language, give its file of labels."
            raise InputError(message, options=["classifier"])
        if self.dry_run and self.path is None:
            raise InputError("A dry run needs a file to write.", options=["path"])

    def export(self, model: "Model") -> Export:
        assert self.path is not None
        text, names, notes = self.listing(model)
        return TextExport(text, f"A list of {counted(names, 'name')}", self.path, self.overwrite, notes)

    def listing(self, model: "Model") -> Listing:
        area = found_area(self.area)
        listing = self._class_list(model, area) if self._format == "birdnet" else self._ranking(model, area)
        return listing._replace(notes=[*self._whereabouts(area), *listing.notes])

    def _whereabouts(self, area: "Area | None") -> list[str]:
        """How the place was understood, so that a wrong sign or another country of the same name shows."""
        from rangescope.surveys.whereabouts import where_is

        if area:
            return list(area.notes)
        assert self.place
        return [f"The place is {where_is(*self.place)}."]

    @property
    def _format(self) -> Format:
        if self.format is None and self.path is not None:
            return _FORMAT_OF_SUFFIX.get(self.suffix, "table")
        return self.format or "table"

    def _class_list(self, model: "Model", area: "Area | None") -> Listing:
        from rangescope.exports.birdnet.earshot import class_list
        from rangescope.geo.footprints import Footprints
        from rangescope.layers.areas import area_cells

        if area:
            ground = area_cells(model.info, area).best_places()
        else:
            assert self.place
            ground = Footprints.at(*self.place)
        listed = class_list(model, ground, self.when, self.rules, self.threshold)
        notes = [*listed.notes, *listed.unjudged] if self.show_unjudged else list(listed.notes)
        return Listing(str(listed), len(listed.labels), notes)

    def _ranking(self, model: "Model", area: "Area | None") -> Listing:
        info = model.info
        threshold = threshold_for(info, self.threshold)
        weeks = info.weeks_in(self.when)
        answer = self._answer(model, area)
        rankings.check_covered(info, answer.covered)
        if len(weeks) > 1:  # so that the best week is one of these; a single week's rows name the best of the year
            answer = answer.during(weeks)
        week = weeks[0] if len(weeks) == 1 and info.periods.weekly else None
        listed = answer.ranking(week, threshold).tolist()
        rows = rankings.ranking_rows(info.species, answer, week, listed, self.language)
        if self._format == "table":
            text = rankings.as_text(self._heading(info, area, weeks, threshold), rows)
        else:
            rows = [row | rankings.settings_columns(info, threshold) for row in rows]
            text = rankings.as_csv(rows) if self._format == "csv" else rankings.as_json(rows)
        notes = [] if rows else [f"No species reaches {threshold:g} there. Check the place, or lower the threshold."]
        return Listing(text, len(rows), notes)

    def _answer(self, model: "Model", area: "Area | None") -> Answer:
        from rangescope.layers.areas import area_answer, area_cells
        from rangescope.layers.points import answer_at

        if area:
            return finish(area_answer(model, area_cells(model.info, area))).highest
        assert self.place
        return answer_at(model, *self.place)

    def _heading(self, info: ModelInfo, area: "Area | None", weeks: tuple[int, ...], threshold: float) -> str:
        place = format_coordinates(*self.place) if self.place else f"Highest in {area and area.name}"
        if not info.periods.weekly:
            period = info.periods.label
        elif len(weeks) == 1:
            period = week_label(weeks[0])
        elif len(weeks) == WEEKS:
            period = "Year maximum"
        else:
            period = f"Maximum, {period_label(weeks)}"
        return f"{place} | {period} | {model_text(info)} | threshold {threshold:g}"
