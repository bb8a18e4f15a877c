"""Ranked species as text."""

import csv
import io
import json
from collections.abc import Iterable, Mapping, Sequence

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


def as_delimited(rows: Sequence[Mapping[str, object]], delimiter: str = ",") -> str:
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator="\n")
    writer.writerow(rows[0] if rows else ("rank", "code", "scientific_name", "common_name", "value"))
    writer.writerows([_inert(cell) for cell in row.values()] for row in rows)
    return text.getvalue()


def as_json(rows: Sequence[Row]) -> str:
    return json.dumps(rows, ensure_ascii=False, indent=2) + "\n"


def as_birdnet(rows: Sequence[Row]) -> str:
    """The lines of a species_list.txt, in the model's own names."""
    return "".join(f"{row['scientific_name']}_{row['common_name']}\n" for row in rows)


def _inert(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
