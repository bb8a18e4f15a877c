"""The colours of the basemap, which the window and exported figures share."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from rangescope.geo.basemap import Outline

ThemeName = Literal["light", "dark"]
_STATES_FROM_ZOOM, _RIVERS_FROM_ZOOM = 71, 76


class Stroke(NamedTuple):
    outline: Outline
    colour: str
    opacity: float


@dataclass(frozen=True)
class Ink:
    text: str
    muted: str
    space: str  # around the world
    sea: str
    land: str
    coast: str
    border: str

    def strokes(self, zoom: int) -> list[Stroke]:
        """The lines over the data, from the bottom up."""
        return [
            *[Stroke("rivers", self.coast, 0.35)] * (zoom >= _RIVERS_FROM_ZOOM),
            *[Stroke("states", self.border, 0.16)] * (zoom >= _STATES_FROM_ZOOM),
            Stroke("lakes", self.coast, 0.5),
            Stroke("borders", self.border, 0.27 if zoom < _STATES_FROM_ZOOM else 0.5),
            Stroke("coast", self.coast, 0.75),
        ]


INKS = {
    "light": Ink("#1d232a", "#667079", "#fafbfc", sea="#e1e9ef", land="#fcfbf8", coast="#8494a1", border="#4a4650"),
    "dark": Ink("#e8ebee", "#98a3ae", "#0d1014", sea="#131b25", land="#2a3038", coast="#62717f", border="#d5dbe2"),
}
