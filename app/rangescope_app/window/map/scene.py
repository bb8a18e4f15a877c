"""What one map should show, read off the session."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from rangescope import taxonomy
from rangescope.geo.basemap import CREDIT as BASEMAP_CREDIT
from rangescope.geo.sphere import wrap_longitude
from rangescope.geo.viewport import Viewport
from rangescope.layers.colours import ColourScale, difference_scale
from rangescope.layers.frames import Frame
from rangescope.models.card import NOT_STATED
from rangescope.overlays.drawings import Sightings
from rangescope.weeks import week_span
from rangescope_app.window.session import Session
from rangescope_app.window.side import Side
from rangescope_app.window.state import ViewState

# A species' own scale never stretches noise below this into a range.
_LOWEST_CEILING = 0.001
# The view is past the model's detail once the smallest thing that it resolves is this many pixels across.
_RESOLVED_PIXELS = 20
# A range that is fewer pixels across than this gets a ring around it, as in a printed atlas.
_SMALL_RANGE_PIXELS = 16

_km_per_pixel = lru_cache(4)(Viewport.km_per_pixel)


@dataclass(frozen=True)
class Heading:
    title: str = ""
    subtitle: str = ""
    italic: bool = False  # whether the subtitle is only scientific names
    facts: tuple[str, ...] = ()  # further lines about the species


@dataclass(frozen=True)
class Caption:
    """All that is written on the map."""

    heading: Heading = Heading()
    credit: str = ""
    message: str = ""  # says why there is no data to see
    scale: ColourScale | None = None
    notes: tuple[str, ...] = ()  # in the legend, about other marks on the map
    zoom_warning: str = ""
    opacity: float = 1.0  # of the colours

    @property
    def title(self) -> str:
        return self.heading.title


@dataclass(frozen=True)
class MapScene:
    caption: Caption
    frames: tuple[Frame, ...] = ()  # two for a difference
    land_only: bool = True
    outline_at: float | None = None
    outline_coverage: bool = False
    ring_at: tuple[float, float] | None = None  # latitude and longitude
    out_of_step: bool = False  # one half of a difference has reached a new week, and the other has not yet

    @property
    def expects_frames(self) -> bool:
        """Whether a map is to be shown, now or once it has been computed."""
        return bool(self.caption.heading.title) and not self.caption.message


def scene_for(session: Session, side: Side) -> MapScene:
    sides = session.sides if session.shows_difference else (side,)
    heading = _heading(session.state, sides)
    credit = _credit(sides)
    message = next(filter(None, map(_message, sides)), "")
    scale = None if message else _scale(session, side)
    if not scale or not side.subject:
        return MapScene(Caption(heading, credit, message))

    outline_at = side.threshold if _is_outlined(session, side) else None
    partly_covered = any(one.info and one.info.partial_coverage for one in sides)
    ring_at = None if session.shows_difference else _small_range(session.viewport, side)
    notes = []
    if ring_at:
        notes.append("Ring: its small range. Press R to go there" if side is session.main else "Ring: its small range")
    if outline_at is not None:
        notes.append(f"Outline: the threshold, {outline_at:g}")
    if partly_covered:
        notes.append("Hatched: not covered by the model")
    if not session.periods.weekly and any(one.subject and one.subject.layer.kind.weekly for one in sides):
        notes.append(f"The weekly model shows {week_span(session.map_week)}")
    if side is session.main and session.overlays.drawings(session.state.overlays, Sightings):
        notes.append(f"Diamonds: your records{'; small ones are of other weeks' if session.week else ''}")
    frames = tuple(frame for one in sides if (frame := one.frames.current))
    warning = _zoom_warning(session.viewport, sides)
    return MapScene(
        Caption(heading, credit, _out_of_reach(sides), scale, tuple(notes), warning, session.state.opacity),
        frames=frames if len(frames) == len(sides) else (),
        land_only=any(one.subject and one.subject.land_only for one in sides),
        outline_at=outline_at,
        outline_coverage=partly_covered,
        ring_at=ring_at,
        out_of_step=len({frame.week for frame in frames} - {None}) > 1,
    )


def own_ceiling(session: Session, side: Side) -> float | None:
    """The value at the top of the colours; None while it is being searched for. A difference takes the higher."""
    ceilings = [_ceiling(one) for one in (session.sides if session.shows_difference else (side,))]
    return None if None in ceilings else max(filter(None, ceilings))


def _ceiling(side: Side) -> float | None:
    if not (side.info and side.subject and side.subject.layer.kind.has_ceiling and side.has_own_scale):
        return 1.0
    if side.info.ranges is not None:
        return side.subject.layer.default_ceiling(side.info)
    found = side.range_core.result
    return max(float(f"{found.value:.2g}"), _LOWEST_CEILING) if found else None


def _is_outlined(session: Session, side: Side) -> bool:
    has_values = side.subject is not None and side.subject.layer.kind.quantity.is_value
    return session.state.outline and has_values and not session.shows_difference


def _message(side: Side) -> str:
    if failure := side.frames.failure or side.range_core.failure:
        return f"This map could not be computed. {failure.message}"
    return side.problem or ("" if side.info else "Opening the model…")


def _out_of_reach(sides: tuple[Side, ...]) -> str:
    """A sentence, if all of the view is hatched."""
    for side in sides:
        frame = side.frames.current
        if side.info and side.info.partial_coverage and side.frames.ready and frame and _is_empty(frame):
            return f"{side.info.card.name} has no values in this view. Press R to go to the species' range."
    return ""


def _is_empty(frame: Frame) -> bool:
    return bool(np.isnan(frame.values[0]).all())


def _credit(sides: tuple[Side, ...]) -> str:
    models = [side.info.card.short_credit for side in sides if side.info]
    names = dict.fromkeys([*models, BASEMAP_CREDIT])
    return " · ".join(name for name in names if name != NOT_STATED)


def _small_range(viewport: Viewport, side: Side) -> tuple[float, float] | None:
    """The middle of the species' range, if the model knows it and it is too small to notice in this view."""
    if not (side.info and side.info.ranges and side.subject and side.subject.layer.species is not None):
        return None
    west, south, east, north = side.info.ranges.bounds[side.subject.layer.species].tolist()
    lat = (south + north) / 2
    degrees = max(north - south, (east - west) * math.cos(math.radians(lat)))
    if math.radians(degrees) * viewport.scale >= _SMALL_RANGE_PIXELS:
        return None
    return lat, float(wrap_longitude((west + east) / 2))


def _zoom_warning(viewport: Viewport, sides: tuple[Side, ...]) -> str:
    resolution_km = max(side.info.resolution_km for side in sides if side.info)
    if resolution_km < _RESOLVED_PIXELS * _km_per_pixel(viewport):
        return ""
    return f"Zoomed past the model's detail, about {resolution_km:.{0 if resolution_km >= 1 else 2}f} km"


def _scale(session: Session, side: Side) -> ColourScale | None:
    if not side.subject or not side.info:
        return None
    state = session.state
    layer = side.subject.layer
    ceiling = own_ceiling(session, side)
    if ceiling is None:
        return None
    dark = state.theme == "dark" or state.backdrop == "satellite"
    scale = layer.colours(side.info, state.colour_map, dark, ceiling)
    return difference_scale(scale) if session.shows_difference else scale


def _heading(state: ViewState, sides: tuple[Side, ...]) -> Heading:
    headings = list(dict.fromkeys(_heading_of_one(state, side) for side in sides))
    if len(headings) == 1:
        return headings[0]
    if not all(heading.title for heading in headings):
        return Heading()
    return Heading(
        title=" − ".join(dict.fromkeys(heading.title for heading in headings)),
        subtitle=" − ".join(dict.fromkeys(heading.subtitle for heading in headings)),
        italic=all(heading.italic for heading in headings),
    )


def _heading_of_one(state: ViewState, side: Side) -> Heading:
    if not side.info:
        return Heading()
    model_name = side.info.card.name
    if side.subject and not side.subject.layer.kind.of_species:
        return Heading(side.subject.layer.kind.title, model_name)
    species = side.chosen
    if species is None:
        return Heading()
    title = species.name_in(state.language)
    facts = _facts(side)
    if state.comparison and state.comparison.model != state.model:
        return Heading(title, f"{model_name} · {species.scientific_name}", facts=facts)
    return Heading(title, species.scientific_name, italic=True, facts=facts)


def _facts(side: Side) -> tuple[str, ...]:
    facts = []
    if side.chosen and side.chosen.family:
        category = taxonomy.IUCN_VERDICTS.get(side.chosen.iucn or "")
        facts.append(f"{side.chosen.family} · IUCN: {category}" if category else side.chosen.family)
    if side.info and side.species is not None and side.info.range_from_description(side.species):
        facts.append("Range from a description, not from records")
    return tuple(facts)
