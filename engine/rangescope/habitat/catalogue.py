"""The measured layers that can be shown and mapped. Nothing here imports torch."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from rangescope.arrays import Floats
from rangescope.habitat import features
from rangescope.habitat.features import BANDS_M, COVER, COVERS, ELEVATION

CREDIT = (
    "Elevation from NASA SRTM, by way of KDE Marble (LGPL) and pvlib; MODIS land cover and NDVI (NASA); "
    "coasts, lakes and rivers from Natural Earth and NOAA GLOBE; birds' traits from AVONET (Tobias et al. 2022)"
)


@dataclass(frozen=True)
class MeasuredLayer:
    name: str
    unit: str
    explanation: str
    low: float  # with `high`, the span of its colours
    high: float
    read: Callable[[Floats], Floats] = field(repr=False, compare=False)  # from features [sites, FEATURE_COUNT]
    decimals: int = 0
    is_capped: bool = False  # whether `high` stands for anything above it too

    def text(self, value: float) -> str:
        more = " or more" if self.is_capped and value > 0.97 * self.high else ""
        return f"{round(value, self.decimals) + 0.0:,.{self.decimals}f} {self.unit}{more}".replace(" %", "%")


def _cover(name: str, *kinds: str) -> MeasuredLayer:
    columns = [COVER.start + list(COVERS).index(kind) for kind in kinds]
    explanation = f"The share of the land whose main cover is {', or '.join(kinds)}."
    return MeasuredLayer(name, "%", explanation, 0, 100, lambda rows: 100 * rows[:, columns].sum(axis=1))


def _greenness(name: str, season: str, column: int) -> MeasuredLayer:
    explanation = f"How green the plants are in the {season} part of the year."
    return MeasuredLayer(name, "NDVI", explanation, 0, 1, lambda rows: rows[:, column], decimals=2)


def _distance(name: str, to: str, column: int, scale_km: float, farthest_km: float) -> MeasuredLayer:
    def read(rows: Floats) -> Floats:
        kilometres: Floats = -scale_km * np.log(np.maximum(rows[:, column], np.exp(-farthest_km / scale_km)))
        return kilometres

    explanation = f"How far it is to {to}, up to {farthest_km} km."
    return MeasuredLayer(name, "km", explanation, 0, farthest_km, read, is_capped=True)


ELEVATION_LAYER = MeasuredLayer(
    "Elevation", "m", "The height of the land above the sea.", 0, 5000, lambda rows: rows[:, ELEVATION] @ BANDS_M
)
RELIEF_LAYER = MeasuredLayer(
    "Relief",
    "m",
    "How much the height of the land varies within about 5 km.",
    0,
    600,
    lambda rows: features.HIGHEST_RELIEF_M * rows[:, features.RELIEF] ** 2,
)
PEAK_GREENNESS_LAYER = _greenness("Peak greenness", "greenest", features.PEAK_GREENNESS)
LOWEST_GREENNESS_LAYER = _greenness("Lowest greenness", "barest", features.LOWEST_GREENNESS)
COAST_LAYER = _distance(
    "Distance to the coast", "the sea", features.COASTAL, features.COASTAL_KM, features.FARTHEST_COAST_KM
)
WATER_LAYER = _distance(
    "Distance to fresh water",
    "a lake, large river or wetland",
    features.WATERSIDE,
    features.WATERSIDE_KM,
    features.FARTHEST_WATER_KM,
)
MEASURED = (
    ELEVATION_LAYER,
    RELIEF_LAYER,
    PEAK_GREENNESS_LAYER,
    LOWEST_GREENNESS_LAYER,
    COAST_LAYER,
    WATER_LAYER,
    _cover("Forest", "conifer forest", "evergreen broadleaf forest", "deciduous or mixed forest"),
    _cover("Open woodland", "open forest", "savanna or scattered trees"),
    _cover("Shrubland", "shrubland"),
    _cover("Grassland", "grassland"),
    _cover("Farmland", "cropland", "mixed farmland"),
    _cover("Towns", "town"),
    _cover("Wetland and lakes", "wetland", "open water"),
    _cover("Bare ground and ice", "bare ground", "snow and ice"),
)
