"""Upstream's training parquet: one row an H3 cell, with its environment and a list of species ids for each week."""

from pathlib import Path
from typing import Any

import numpy as np
import shapely

from rangescope.arrays import Floats
from rangescope.errors import InputError
from rangescope.geo.sphere import unit_vectors
from rangescope.surveys.formats import CELL_MARK
from rangescope.surveys.times import WEEK_PREFIX
from rangescope.tables.headings import Header
from rangescope.tables.opening import open_table
from rangescope.tables.reading import Workspace
from rangescope.weeks import ALL_WEEKS

WEEK_COLUMNS = [f"week{week}" for week in ALL_WEEKS]
_TAXONOMY_KEYS = ("speciescode", "sciname", "comname")


def is_h3_observations(header: Header) -> bool:
    return header.has_all("geometry", *WEEK_COLUMNS)


def polygons(column: Any) -> Any:
    """Shapely geometries from a column of WKB."""
    try:
        return shapely.from_wkb([bytes(wkb) for wkb in column])
    except (shapely.errors.ShapelyError, TypeError) as error:
        raise InputError("The geometry column does not hold WKB for every row. Save the file as GeoParquet.") from error


def centres(cells: Any) -> tuple[Floats, Floats]:
    """Averaged on the sphere, since cells cross 180 degrees and cover the poles."""
    corners, owners = shapely.get_coordinates(shapely.extract_unique_points(cells), return_index=True)
    x, y, z = (np.bincount(owners, axis) for axis in unit_vectors(corners[:, 1], corners[:, 0]).T)
    return np.degrees(np.arctan2(z, np.hypot(x, y))), np.degrees(np.arctan2(y, x))


def records_query(space: Workspace, path: Path) -> str:
    """The same columns as `Format.query` gives."""
    space.create("taxonomy", {"id": "VARCHAR", "name_text": "VARCHAR"}, _names_by_id(path).items())
    space.view("source", path)
    geometry = space.db.sql("SELECT DISTINCT geometry FROM source").fetchnumpy()["geometry"]
    lat, lon = centres(polygons(geometry))
    space.db.execute(
        "CREATE TABLE cells AS SELECT unnest(?) AS geometry, unnest(?) AS lat, unnest(?) AS lon",
        [[bytes(wkb) for wkb in geometry], lat.tolist(), lon.tolist()],
    )
    weekly = " UNION ALL ".join(
        f"SELECT lat, lon, '{WEEK_PREFIX}{week}' AS time_text, unnest({column})::VARCHAR AS id "
        "FROM source JOIN cells USING (geometry)"
        for week, column in zip(ALL_WEEKS, WEEK_COLUMNS, strict=True)
    )
    return f"""
        SELECT lat, lon, NULL::VARCHAR AS place_text, time_text, name_text, NULL::VARCHAR AS visit, 1.0::FLOAT AS rate,
            CASE WHEN name_text IS NULL THEN 'with an id that the taxonomy lacks' END AS problem,
            NULL::BIGINT AS line, false AS is_too_wide, false AS is_too_narrow
        FROM ({weekly}) LEFT JOIN taxonomy USING (id)"""


def _names_by_id(path: Path) -> dict[str, str]:
    taxonomy = path.with_name(f"{path.stem}_taxonomy.csv")
    needs = "species_code, sci_name and com_name"
    if not taxonomy.is_file():
        raise InputError(f"{path.name} has only ids. Put {taxonomy.name} beside it, with {needs}.")
    table = open_table(taxonomy, lambda header: header.has_all(*_TAXONOMY_KEYS), needs)
    code, scientific, common = table.header.columns(*_TAXONOMY_KEYS)
    return {cells[code].strip(): CELL_MARK.join([cells[scientific], "", cells[common]]) for _, cells in table.rows()}
