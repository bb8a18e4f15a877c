"""Upstream's training parquet: one row an H3 cell, with its environment and a list of species ids for each week."""

from pathlib import Path
from typing import Any

import numpy as np
import shapely

from rangescope.arrays import Floats
from rangescope.errors import InputError
from rangescope.geo.sphere import unit_vectors
from rangescope.tables.reading import Workspace
from rangescope.weeks import ALL_WEEKS

WEEK_COLUMNS = [f"week{week}" for week in ALL_WEEKS]


def is_h3_observations(present: set[str]) -> bool:
    return {"geometry", *WEEK_COLUMNS} <= present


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


def records_query(space: Workspace, view: str, path: Path) -> str:
    """The same columns as `Format.query` gives."""
    taxonomy = path.with_name(f"{path.stem}_taxonomy.csv")
    needed = {"speciescode", "sciname", "comname"}
    if not taxonomy.is_file() or not needed <= space.view("taxonomy", taxonomy, needed.issubset):
        raise InputError(
            f"{path.name} has only ids. Put {taxonomy.name} beside it, with species_code, sci_name and com_name."
        )
    geometry = space.db.sql(f"SELECT DISTINCT geometry FROM {view}").fetchnumpy()["geometry"]
    lat, lon = centres(polygons(geometry))
    space.db.execute(
        "CREATE TABLE cells AS SELECT unnest(?) AS geometry, unnest(?) AS lat, unnest(?) AS lon",
        [[bytes(wkb) for wkb in geometry], lat.tolist(), lon.tolist()],
    )
    weekly = " UNION ALL ".join(
        f"SELECT lat, lon, '{column}' AS period, unnest({column})::VARCHAR AS id "
        f"FROM {view} JOIN cells USING (geometry)"
        for column in WEEK_COLUMNS
    )
    return f"""
        SELECT lat, lon, period, coalesce(sciname, '') AS name, coalesce(comname, '') AS common_name,
            NULL::VARCHAR AS visit, 1.0::FLOAT AS rate,
            CASE WHEN sciname IS NULL THEN 'with an id that the taxonomy lacks' END AS problem
        FROM ({weekly}) LEFT JOIN (SELECT DISTINCT ON (speciescode) * FROM taxonomy) ON id = speciescode"""
