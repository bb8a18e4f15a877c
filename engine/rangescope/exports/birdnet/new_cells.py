"""The cells that each checked row gains, and which rows a cleaned table keeps."""

import datetime as dt
from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from rangescope.arrays import Flags, Floats, Integers
from rangescope.birdnet.detections import HEADER_ROW
from rangescope.birdnet.recordings import Period
from rangescope.birdnet.results import SCORE_COLUMN
from rangescope.birdnet.season import ReadRows, Season
from rangescope.birdnet.statuses import REASONS, Reason
from rangescope.birdnet.verdicts import Verdicts
from rangescope.exports.tables import as_text_cell
from rangescope.weeks import WEEKS

NEW_COLUMNS = (SCORE_COLUMN, "range_status", "range_reason", "range_site", "range_date", "range_week")
_BLANK = -1  # the last of each table in `_verdict_halves`

_Texts = NDArray[np.object_]


class NewCells:
    def __init__(self, season: Season, verdicts: Verdicts, keep: Collection[Reason] | None, is_cleaned: bool) -> None:
        self._season = season
        self._verdicts = verdicts
        self._is_cleaned = is_cleaned
        self._is_kept = np.array([keep is None or reason in keep for reason in REASONS])[verdicts.reasons]

    def of(self, rows: ReadRows, separator: str, with_comma: bool) -> tuple[list[str], Flags]:
        """For each row: its new cells, each after a separator, and whether it is written."""
        batch = rows.batch
        is_detection = batch.names >= 0
        entries = self._season.counts.positions_of(batch.settings[is_detection], batch.names[is_detection])
        is_written = (batch.names == HEADER_ROW) | (not self._is_cleaned)
        is_written[is_detection] = self._is_kept[entries] & ~rows.is_faint[is_detection]

        verdicts = verdict_texts(self._verdicts.scores[entries], self._verdicts.reasons[entries], separator, with_comma)
        added = np.full(len(batch.names), separator * len(NEW_COLUMNS), dtype=object)
        added[is_detection] = verdicts + self._setting_texts(batch.settings[is_detection], separator)
        return added.tolist(), is_written

    def _setting_texts(self, numbers: Integers, separator: str) -> _Texts:
        distinct, like = np.unique(numbers, return_inverse=True)
        settings = map(self._season.settings.__getitem__, distinct.tolist())
        texts = (_site_text(one.site, separator) + _period_text(one.period, separator) for one in settings)
        return np.fromiter(texts, object, len(distinct))[like]


def score_text(score: float) -> str:
    """As it stands in a checked row."""
    (verdict,) = verdict_texts(np.array([score]), np.zeros(1, np.int64), "\t", with_comma=False)
    return str(verdict.split("\t")[1])


def verdict_texts(scores: Floats, reasons: Integers, separator: str, with_comma: bool) -> _Texts:
    """Each row's score, status and reason, with a separator before each. `reasons` are positions in `REASONS`."""
    is_blank = np.isnan(scores)
    # Rounded down, so that a score never seems to reach a threshold that it missed.
    millionths = np.floor(np.where(is_blank, 0, scores).astype(np.float64) * 1e6).astype(np.int64)
    thousandths, rest = np.divmod(millionths, 1000)
    thousandths[is_blank] = _BLANK
    rest[is_blank] = _BLANK
    starts, ends = _verdict_halves(separator, with_comma)
    texts: _Texts = starts[thousandths] + ends[reasons, rest]
    return texts


@lru_cache(4)
def _verdict_halves(separator: str, with_comma: bool) -> tuple[_Texts, _Texts]:
    """Joining two texts is far quicker than writing out each score.

    The starts run to the third decimal, by thousandths. The ends have the rest, by reason and the last three decimals.
    """
    point = "," if with_comma else "."
    starts = [f"{separator}{number // 1000}{point}{number % 1000:03}" for number in range(1001)]
    decimals = np.array([*(f"{number:03}" for number in range(1000)), ""], dtype=object)
    words = np.array([separator.join(("", reason.status, reason)) for reason in REASONS], dtype=object)
    return np.array([*starts, separator], dtype=object), decimals + words[:, None]


@lru_cache(1024)
def _site_text(site: str, separator: str) -> str:
    return separator + quoted(str(as_text_cell(site)), separator)


@lru_cache(1024)
def _period_text(period: Period, separator: str) -> str:
    days: Sequence[dt.date] = period.days or ()
    dates = "..".join(map(str, dict.fromkeys(days)))
    return separator.join(("", dates, _weeks_text(period.weeks)))


def _weeks_text(weeks: tuple[int, ...]) -> str:
    """Such as "22" or "45..4". A spreadsheet would make a date of 5-8."""
    runs = []
    for _, run in groupby(enumerate(weeks), key=lambda pair: (pair[1] - pair[0]) % WEEKS):
        first, *others = (week for _, week in run)
        runs.append(f"{first}..{others[-1]}" if others else str(first))
    return " ".join(runs)


def quoted(cell: str, separator: str) -> str:
    if separator in cell or '"' in cell or "\n" in cell or "\r" in cell:
        return '"' + cell.replace('"', '""') + '"'
    return cell
