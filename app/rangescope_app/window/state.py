"""Everything that the user has chosen, as one frozen value, and the object that holds the current one."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct
from PySide6.QtCore import QObject, Signal

from rangescope.geo.sphere import checked_coordinates
from rangescope.geo.viewport import Camera
from rangescope.layers.catalogue import DEFAULT_THRESHOLD, Mask
from rangescope.layers.colours import ColourMap
from rangescope.models.registry.catalogue import STARTER
from rangescope.taxonomy import ENGLISH, LANGUAGES
from rangescope_app.worker.messages import AreaRef

Share = Annotated[float, Meta(ge=0, le=1)]


class MapComparison(Struct, frozen=True):
    model: str
    species: str
    difference: bool = False


class ViewState(Struct, frozen=True, kw_only=True):
    """A saved view is this, as JSON. A field may be added, with a default; any other change needs a new version."""

    model: str = STARTER
    species: str = "Hirundo rustica"  # by name, so that it survives a change of model
    layer: str = "range"
    week: Annotated[int, Meta(ge=1, le=48)] = 22
    threshold: Share = DEFAULT_THRESHOLD
    camera: Camera = Camera()
    place: tuple[float, float] | None = None
    area: AreaRef | None = None  # asked about instead of `place`
    area_measure: Literal["mean", "highest"] = "mean"
    comparison: MapComparison | None = None
    records: str | None = None
    theme: Literal["light", "dark"] = "light"
    backdrop: Literal["plain", "relief", "satellite"] = "plain"
    colour_map: ColourMap = "plasma"
    opacity: Share = 1.0
    species_scale: bool = False
    outline: bool = False
    labels: bool = True
    mask: Mask = "auto"
    language: str = ENGLISH
    tab: Literal["ranking", "calendar", "habitat"] = "ranking"
    speed: Annotated[int, Meta(ge=1, le=60)] = 8  # weeks a second
    loop: bool = True

    def __post_init__(self) -> None:
        if self.place:
            checked_coordinates(*self.place)
        if self.language not in LANGUAGES:
            raise ValueError(f"there are no names in {self.language!r}")

    def but(self, **changes: Any) -> "ViewState":
        return msgspec.structs.replace(self, **changes)


class Store(QObject):
    changed = Signal()

    def __init__(self, state: ViewState) -> None:
        super().__init__()
        self.state = state

    def update(self, **changes: Any) -> None:
        self.replace(self.state.but(**changes))

    def replace(self, state: ViewState) -> None:
        if state != self.state:
            self.state = state
            self.changed.emit()


class ChangeDetector:
    """Tells whether what a widget depends on has changed since it last asked. Arrays are compared by identity."""

    def __init__(self) -> None:
        self._values: tuple[object, ...] | None = None
        self._objects: tuple[object, ...] = ()

    def changed(self, *values: object, same: tuple[object, ...] = ()) -> bool:
        unchanged = values == self._values and list(map(id, same)) == list(map(id, self._objects))
        self._values, self._objects = values, same
        return not unchanged
