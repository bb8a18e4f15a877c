"""What local habitat does for one bird at one place. Nothing here imports torch."""

from dataclasses import dataclass

from rangescope.arrays import Floats


@dataclass(frozen=True)
class Measurement:
    """One measured layer at a place.

    Attributes:
        name: The layer's name, such as "Elevation".
        value: Its value, in its own unit.
        text: The value with its unit, such as "1,400 m".
    """

    name: str
    value: float
    text: str


@dataclass(frozen=True)
class Factor:
    """One part of the local term.

    Attributes:
        title: What it is about, such as "Elevation".
        text: The place and the bird in plain words, such as "1,400 m, inside its usual 1,200 to 3,000".
        log_odds: What it adds in each of the 48 weeks.
        weekly_text: The words for each of those weeks, if they change with the seasons. `text` is then that of the
            breeding season.
    """

    title: str
    text: str
    log_odds: Floats
    weekly_text: tuple[str, ...] = ()


@dataclass(frozen=True)
class ElevationResponse:
    """How the elevation factor would change with height at this place.

    Attributes:
        metres: Rising heights, [n].
        log_odds: The factor at each, [48, n].
        usual: The bird's usual lowest and highest metres in this climate, when it breeds.
        here: The height of the place.
        weekly_usual: Its usual lowest and highest metres in each week, [48, 2].
    """

    metres: Floats
    log_odds: Floats
    usual: tuple[float, float]
    here: float
    weekly_usual: Floats


@dataclass(frozen=True)
class LocalExplanation:
    """What is measured at a place, and what it means for one bird.

    Attributes:
        measured: Every measured layer. It is empty at sea.
        cover: The share of each kind of land cover there, the commonest first.
        factors: The parts, which add up to `log_odds`.
        response: The response to elevation, or None at sea and for a species of unknown habits.
        log_odds: The local term in each of the 48 weeks.
        reason: Why there are no factors, or "" if there are some.
    """

    measured: tuple[Measurement, ...]
    cover: dict[str, float]
    factors: tuple[Factor, ...]
    response: ElevationResponse | None
    log_odds: Floats
    reason: str = ""
