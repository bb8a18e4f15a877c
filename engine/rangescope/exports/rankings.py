"""Ranked species as text."""

import json
from collections.abc import Iterable, Sequence

from rangescope.exports.tables import as_delimited
from rangescope.layers.answers import Answer
from rangescope.species import SpeciesList
from rangescope.taxonomy import ENGLISH

Row = dict[str, str | int | float]


def ranking_rows(
    species: SpeciesList, answer: Answer, week: int | None, indices: Iterable[int], language: str = ENGLISH
) -> list[Row]:
    values, gate = answer.at(week), answer.gate_at(week)
    ranks = answer.ranks(week).tolist()
    return [
        {
            "rank": ranks[index],
            "code": species[index].code,
            "scientific_name": species[index].scientific_name,
            "common_name": species[index].name_in(language),
            "value": float(f"{values[index]:.6g}"),
            **({} if answer.is_seasonal else {"best_week": int(answer.best_weeks[index])}),
            **({} if gate is None else {"gate": round(float(gate[index]), 4)}),
        }
        for index in indices
    ]


def as_csv(rows: Sequence[Row]) -> str:
    return as_delimited(rows) or "rank,code,scientific_name,common_name,value\n"


def as_json(rows: Sequence[Row]) -> str:
    return json.dumps(rows, ensure_ascii=False, indent=2) + "\n"
