"""What one map should show, read off the session."""

from dataclasses import dataclass

from rangescope.layers.colours import ColourScale, difference_scale, scale_for
from rangescope.layers.frames import Frame
from rangescope.models.card import NOT_STATED
from rangescope.weeks import week_span
from rangescope_app.window.session import Session, Side

# A species' own scale never stretches noise below this into a range.
_LOWEST_CEILING = 0.001


@dataclass(frozen=True)
class Caption:
    title: str = ""
    subtitle: str = ""
    italic: bool = False
    credit: str = ""
    message: str = ""  # shown instead of data
    notes: tuple[str, ...] = ()
    scale: ColourScale | None = None


@dataclass(frozen=True)
class Scene:
    caption: Caption
    frames: tuple[Frame, ...] = ()  # two for a difference
    land_only: bool = True
    outline_at: float | None = None
    out_of_step: bool = False  # one half of a difference has reached a new week, and the other has not yet
    outline_coverage: bool = False


def scene_for(session: Session, side: Side) -> Scene:
    sides = session.sides if session.shows_difference else (side,)
    title, subtitle, italic = _heading(session, sides)
    credits = dict.fromkeys(one.info.card.short_credit for one in sides if one.info)
    credit = " · ".join([*(name for name in credits if name != NOT_STATED), "Natural Earth", "GeoNames"])
    message = next(filter(None, map(_message, sides)), "")
    scale = None if message else _scale(session, side)
    if not scale or not side.subject:
        return Scene(Caption(title, subtitle, italic, credit, message))
    state, notes = session.state, []
    outlined = state.outline and len(sides) == 1 and side.subject.layer.kind.scale == "value"
    if outlined:
        notes.append(f"Outline: the threshold, {state.threshold:g}")
    if seasonal := any(one.info and one.info.season for one in sides):
        notes.append("Hatched: not covered by the model")
    if session.season and any(one.subject and one.subject.layer.kind.weekly for one in sides):
        notes.append(f"The weekly model shows {week_span(session.map_week)}")
    if side is session.main and session.records.result:
        notes.append("Dots: your records" + ("; the small ones are of other weeks" if session.week else ""))
    frames = tuple(frame for one in sides if (frame := one.frames.frame))
    return Scene(
        Caption(title, subtitle, italic, credit, "", tuple(notes), scale),
        frames if len(frames) == len(sides) else (),
        any(one.subject and one.subject.land_only for one in sides),
        state.threshold if outlined else None,
        len({frame.week for frame in frames} - {None}) > 1,
        seasonal,
    )


def own_ceiling(session: Session, side: Side) -> float | None:
    """The value at the top of the colours; None while it is being searched for."""
    if not (session.state.species_scale and session.state.layer in ("range", "year")) or session.shows_difference:
        return 1.0
    found = side.range_core.result
    return max(float(f"{found.value:.2g}"), _LOWEST_CEILING) if found else None


def _message(side: Side) -> str:
    if failure := side.frames.failure or side.range_core.failure:
        return f"This map could not be computed. {failure.message}"
    return side.problem or ("" if side.info else "Opening the model…")


def _scale(session: Session, side: Side) -> ColourScale | None:
    if not side.subject or not side.info:
        return None
    state, layer, ceiling = session.state, side.subject.layer, own_ceiling(session, side)
    if ceiling is None:
        return None
    dark = state.theme == "dark" or state.backdrop == "satellite"
    scale = scale_for(layer, layer.feature_in(side.info), state.colour_map, dark, ceiling)
    return difference_scale(scale) if session.shows_difference else scale


def _heading(session: Session, sides: tuple[Side, ...]) -> tuple[str, str, bool]:
    """The title, the line under it, and whether that line is a scientific name alone."""
    state = session.state
    models_differ = bool(state.comparison and state.comparison.model != state.model)
    titles, subtitles, italic = [], [], not models_differ
    for side in sides:
        if not side.info:
            return "", "", False
        model, species, kind = side.info.card.name, side.chosen, side.subject.layer.kind if side.subject else None
        if kind and not kind.of_species:
            titles.append(kind.title)
            subtitles.append(model)
            italic = False
        elif species:
            titles.append(species.name_in(state.language))
            subtitles.append(f"{species.scientific_name} · {model}" if models_differ else species.scientific_name)
    return " − ".join(dict.fromkeys(titles)), " − ".join(dict.fromkeys(subtitles)), italic
