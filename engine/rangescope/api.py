"""The library's front door: `load`, and the model that it returns."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from rangescope.arrays import Floats, Integers
from rangescope.errors import InputError
from rangescope.exports.exporter import Exporter
from rangescope.files import AnyPath
from rangescope.geo.grid import Grid
from rangescope.geo.sphere import checked_coordinates
from rangescope.layers import points, regional
from rangescope.layers.answers import Answer, AreaAnswer, Explanation, InputExplanation
from rangescope.layers.catalogue import DEFAULT_THRESHOLD, check_threshold
from rangescope.layers.inputs import explain_inputs
from rangescope.layers.latent_cache import LatentCache
from rangescope.layers.readout import grid_values
from rangescope.layers.selection import Selection, SpeciesName, SpeciesNames, Summary, is_many
from rangescope.layers.steps import finish
from rangescope.models.geomodel.config import Film
from rangescope.models.model import Model
from rangescope.models.opening import open_model
from rangescope.models.registry.catalogue import STARTER
from rangescope.models.storage import save_model
from rangescope.weeks import SEASONS, When, is_year, season_named, to_weeks

if TYPE_CHECKING:
    from rangescope.geo.areas import Area


def load(
    source: AnyPath = STARTER, device: str = "auto", *, film: Film | None = None, inputs: AnyPath | None = None
) -> "RangeModel":
    """Open "starter", "mitree", a downloaded or imported model by name, or a .safetensors, .onnx or .pt file.

    `device` is "auto", "cpu" or "cuda".
    A .pt checkpoint does not record its form of FiLM. Pass `film="linear"` for one trained by code older than v3.0.2.
    A MiTREE reads the rasters that the .toml file `inputs` names; by default, the one beside it.
    """
    return RangeModel(open_model(source, device, film, inputs))


class RangeModel(Exporter):
    """A species is a common name, scientific name, code, index or `Species`. Arrays are float32 numpy."""

    def __init__(self, model: Model) -> None:
        self._model, self._kept = model, LatentCache()
        self.species, self.card, self.features = model.info.species, model.info.card, model.info.features
        self.has_habitat_head, self.season = model.info.has_habitat_head, model.info.season
        self.device = model.evaluator.device.type

    def __repr__(self) -> str:
        return f"<{self.card.name}: {len(self.species):,} species, on {self.device}>"

    def predict(self, lat: ArrayLike, lon: ArrayLike, when: When) -> Floats:
        """[points, species]. Arguments broadcast. `when` is weeks 1-48, dates, or "year": the maximum of all weeks.

        A seasonal model also takes a season's name. Outside its season or its inputs, values are NaN: not covered.
        """
        if self.season and (season := season_named(when)):
            when = SEASONS[season][0]
        if is_year(when):
            return points.predict_year(self._model, *_points(lat, lon, 1)[:2])
        return points.predict(self._model, *_points(lat, lon, when))

    def explain(self, lat: ArrayLike, lon: ArrayLike, when: When) -> Explanation:
        """The habitat gate, the two predictions that it blends, and the predicted environment."""
        if is_year(when):
            raise InputError("The gate differs from week to week, so it has no value for the year. Give a week.")
        return points.explain(self._model, *_points(lat, lon, when))

    def explain_inputs(self, lat: float, lon: float, species: SpeciesName) -> InputExplanation:
        """For a MiTREE: what it read at a place, and how far each input moved the species' value."""
        checked_coordinates(lat, lon)
        return explain_inputs(self._model, lat, lon, self.species.index(species))

    def at(self, lat: float, lon: float) -> Answer:
        """Every species through the year at one place, ready to rank."""
        checked_coordinates(lat, lon)
        return points.answer_at(self._model, lat, lon)

    def within(self, area: "Area") -> AreaAnswer:
        """Every species through the year in an area: its area-weighted mean, and its highest value."""
        return finish(regional.area_answer(self._model, area.cells(regional.RANKING_CELLS)))

    def occupied_area(self, species: SpeciesName, area: "Area", threshold: float = DEFAULT_THRESHOLD) -> Floats:
        """[48, or 1 for a season]: the square kilometres of an area in which the species reaches the threshold."""
        check_threshold(threshold)
        index, cells = self.species.index(species), area.cells(regional.OCCUPANCY_CELLS)
        return finish(regional.occupied_km2(self._model, cells, index, threshold)).astype(np.float32)

    def range(self, species: SpeciesNames, grid: Grid, weeks: When | None = None) -> Floats:
        """[weeks, rows, columns], north up, with the sea unmasked. `weeks` is all 48 unless given, or "year"."""
        return self.layer("range", grid, species, weeks)

    def richness(self, grid: Grid, threshold: float = DEFAULT_THRESHOLD, weeks: When | None = None) -> Floats:
        """[weeks, rows, columns]: how many species reach the threshold."""
        return self.layer("richness", grid, None, weeks, threshold)

    def layer(
        self,
        name: str,
        grid: Grid,
        species: SpeciesNames = None,
        weeks: When | None = None,
        threshold: float = DEFAULT_THRESHOLD,
        summary: Summary | None = None,
    ) -> Floats:
        """Any layer, as [weeks, rows, columns]; for a list of species, with the species first.

        A layer of the whole year has one band, as does a `summary` of the weeks: "mean" or "max".
        """
        selection = Selection.of(self._model.info, name, species, weeks, summary, threshold)
        points.check_size(grid.size * len(selection.bands) * len(selection.layers))
        values = grid_values(self._model, selection, grid, kept=self._kept)
        return values if is_many(species) else values[0]

    def save(self, path: AnyPath, *, overwrite: bool = False) -> None:
        """Write it in Rangescope's own format, a .safetensors file with its species and card inside."""
        save_model(self._model, path, overwrite=overwrite)


def _points(lat: ArrayLike, lon: ArrayLike, when: When) -> tuple[Floats, Floats, Integers]:
    columns = *checked_coordinates(lat, lon), to_weeks(when)
    try:
        lats, lons, weeks = np.broadcast_arrays(*columns)
    except ValueError:
        shapes = ", ".join(str(column.shape) for column in columns)
        raise InputError(f"Latitudes, longitudes and weeks have the shapes {shapes}, which do not broadcast.") from None
    points.check_size(lats.size)
    return lats.ravel(), lons.ravel(), weeks.ravel()
