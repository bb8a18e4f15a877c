"""Ranked species as rows, and those as text."""

import json
from collections.abc import Iterable, Sequence

from rangescope.errors import NotCoveredError
from rangescope.exports.provenance import local_habitat_text
from rangescope.exports.tables import as_aligned, as_delimited
from rangescope.layers.answers import Answer
from rangescope.layers.catalogue import format_value
from rangescope.models.card import ModelInfo
from rangescope.species import SpeciesList
from rangescope.taxonomy import ENGLISH
from rangescope.weeks import week_span

RankingRow = dict[str, str | int | float | None]

_FIRST_COLUMNS = "rank,code,scientific_name,common_name,value"


def check_covered(info: ModelInfo, covered: bool) -> None:
    if not covered:
        raise NotCoveredError(f"Not covered: the inputs of {info.card.name} do not reach there.")


def ranking_rows(
    species: SpeciesList, answer: Answer, week: int | None, indices: Iterable[int], language: str = ENGLISH
) -> list[RankingRow]:
    """A row for each species of `indices`, in a week or, with None, at its highest."""
    if not answer.covered:
        return []
    values = answer.at(week)
    gate = answer.gate_at(week)
    ranks = answer.ranks(week).tolist()
    rows = []
    for index in indices:
        one = species[index]
        row: RankingRow = {
            "rank": ranks[index],
            "code": one.code,
            "scientific_name": one.scientific_name,
            "common_name": one.name_in(language),
            "value": float(f"{values[index]:.6g}"),
        }
        if answer.periods.weekly:
            row["best_week"] = int(answer.best_weeks[index])
        if gate is not None:
            row["gate"] = round(float(gate[index]), 4)
        row |= {"family": one.family, "order": one.order, "iucn": one.iucn}
        rows.append(row)
    return rows


def settings_columns(info: ModelInfo, threshold: float) -> RankingRow:
    return {"threshold": threshold, "model": info.card.name, "local_habitat": local_habitat_text(info)}


def as_csv(rows: Sequence[RankingRow]) -> str:
    return as_delimited(rows) if rows else f"{_FIRST_COLUMNS}\n"


def as_json(rows: Sequence[RankingRow]) -> str:
    return json.dumps(rows, ensure_ascii=False, indent=2) + "\n"


def as_text(heading: str, rows: Sequence[RankingRow]) -> str:
    """A table to read in a terminal. A column that no row fills is left out."""
    columns = {
        "Rank": [str(row["rank"]) for row in rows],
        "Value": [format_value(float(row["value"] or 0)) for row in rows],
        "Common name": [str(row["common_name"]) for row in rows],
        "Scientific name": [str(row["scientific_name"]) for row in rows],
    }
    optional = {
        "Best week": [_week_text(row.get("best_week")) for row in rows],
        "Family": [str(row.get("family") or "") for row in rows],
        "IUCN": [str(row.get("iucn") or "") for row in rows],
    }
    columns |= {title: cells for title, cells in optional.items() if any(cells)}
    return f"{heading}\n{as_aligned([list(columns), *zip(*columns.values(), strict=True)])}\n"


def _week_text(week: object) -> str:
    return f"{week:>2}, {week_span(week)}" if isinstance(week, int) else ""
