"""Reading any observations file. Rows are streamed to disk and summed by site there; only the sums come into memory."""

import re
from pathlib import Path

import numpy as np

from rangescope.arrays import Floats
from rangescope.dates import parse_dates
from rangescope.errors import InputError
from rangescope.files import AnyPath
from rangescope.geo.coordinates import place_from_cells
from rangescope.geo.sphere import checked_coordinates
from rangescope.species import Species
from rangescope.surveys import formats, h3
from rangescope.surveys.observations import Observations, ReadingReport
from rangescope.tables.reading import Workspace, workspace
from rangescope.weeks import SEASONS, WEEKS, week_of

CELL_DEGREES = 0.1
MAX_PAIRS = 200_000_000
# Among presence records, a species' absence from a cell and week counts half when this many records were made there.
_RECORDS_FOR_HALF_WEIGHT = 10


def read_observations(path: AnyPath, cell_degrees: float = CELL_DEGREES) -> Observations:
    """A survey keeps its own sites. Dated records are pooled by week in cells of `cell_degrees`."""
    file = Path(path)
    cell = f"hash(floor(lat / {cell_degrees}), floor(lon / {cell_degrees}), first_week)"
    with workspace(file) as space:
        present = space.view("source", file, formats.is_known)
        columns = formats.Columns(present)
        visits, absence, rate, site = "records", "1", "max(rate)", cell
        if h3.is_h3_observations(present):
            kind, query = "H3 training cells", h3.records_query(space, "source", file)
        elif formats.is_survey(present):
            layout = formats.survey(columns)
            kind, query, site = layout.kind, layout.query("source"), "hash(visit, first_week)"
        elif formats.is_checklists(present) and not columns.has("scientificname"):
            raise InputError(f"{file.name} is an eBird sampling file. Give the main file, and keep this one beside it.")
        elif formats.is_checklists(present) and (sampling := _sampling_file(file)):
            layout = formats.checklists(columns)
            kind, query = layout.kind, layout.query("source")
            visits, rate = "checklists", "least(1, count(DISTINCT hash(visit)) / any_value(visits))"
            _stage_checklists(space, sampling)
        elif formats.is_records(present):
            layout = formats.records(columns)
            kind = layout.kind + (" (no sampling file lies beside it)" if formats.is_checklists(present) else "")
            query, absence = layout.query("source"), f"count(*) / (count(*) + {_RECORDS_FOR_HALF_WEIGHT})"
        else:
            raise InputError(
                f"{file.name} is not a table of observations that Rangescope knows. It needs a header with latitude, "
                "longitude, date and scientific name, or a survey's site_id, lat, lon, season, scientific_name, "
                "detections and visits, as UTF-8 text or Parquet."
            )
        space.db.execute(f"CREATE TABLE all_records AS {query}")
        _stage_periods(space, visits)
        report = _report(space, file.name, kind)
        return _summed(space, report, visits=visits, site=site, rate=rate, absence=absence)


def read_places(path: AnyPath) -> tuple[Floats, Floats]:
    """The distinct latitudes and longitudes of any table that has them."""
    with workspace(Path(path)) as space:
        present = space.view("source", Path(path), formats.has_place)
        if not formats.has_place(present):
            raise InputError(f"{Path(path).name} needs a header with latitude and longitude.")
        lat, lon = (formats.Columns(present).text(*names) for names in (formats.LATITUDE, formats.LONGITUDE))
        first = formats.Columns(present).word(space.db.sql("FROM source").columns[0])
        wanted = f"coalesce(y, x) IS NOT NULL AND coalesce({first}, '') NOT IN {formats.FOOTERS}"
        cells = space.db.sql(f"SELECT DISTINCT {lat} AS y, {lon} AS x FROM source WHERE {wanted}")
        places = sorted({place_from_cells(y or "", x or "") for y, x in cells.fetchall()})
    if not places:
        raise InputError(f"No row of {Path(path).name} has coordinates in decimal degrees.")
    return checked_coordinates(*np.transpose(places))


def _sampling_file(main: Path) -> Path | None:
    """eBird names it after the main file, or "ebd_sampling_rel..." for the whole dataset."""
    names = f"{main.stem}_sampling{main.suffix}", re.sub(r"^ebd_(?=rel)", "ebd_sampling_", main.name)
    return next((path for name in names if name != main.name and (path := main.with_name(name)).is_file()), None)


def _stage_checklists(space: Workspace, sampling: Path) -> None:
    present = space.view("sampling", sampling, formats.is_checklists)
    if not formats.is_checklists(present):
        raise InputError(f"{sampling.name} is not an eBird sampling file. Download it again, or move it away.")
    space.db.execute(f"CREATE TABLE all_checklists AS {formats.checklists(formats.Columns(present)).query('sampling')}")


def _stage_periods(space: Workspace, visits: str) -> None:
    """Turn each distinct date or season into weeks, and make views of the rows that can be used."""
    tables = sorted({"records", visits})
    distinct = " UNION ".join(f"SELECT DISTINCT period FROM all_{table}" for table in tables)
    texts = [text for (text,) in space.db.sql(distinct).fetchall() if text]
    periods = {text: (week_of(date), 1) for text, date in parse_dates(texts).items()}
    periods |= {season: (weeks[0], len(weeks)) for season, weeks in SEASONS.items()}
    periods["year"] = (1, WEEKS)
    periods |= {column: (number, 1) for number, column in enumerate(h3.WEEK_COLUMNS, 1)}
    space.db.execute(
        "CREATE TABLE periods AS SELECT unnest(?) AS period, unnest(?) AS first_week, unnest(?) AS week_count",
        [list(periods), *(list(column) for column in zip(*periods.values(), strict=True))],
    )
    for table in tables:
        named = "AND name != ''" if table == "records" else ""
        space.db.execute(
            f"CREATE VIEW {table} AS FROM all_{table} JOIN periods USING (period) WHERE problem IS NULL {named}"
        )


def _report(space: Workspace, name: str, kind: str) -> ReadingReport:
    counts = dict(
        space.db.sql("""
            SELECT coalesce(problem, CASE WHEN first_week IS NULL THEN 'without a usable date or season'
                WHEN name = '' THEN 'not identified to species' END) AS reason, count(*) AS n
            FROM all_records LEFT JOIN periods USING (period) GROUP BY reason ORDER BY n DESC, reason""").fetchall()
    )
    report = ReadingReport(
        name, kind, sum(counts.values()), {reason: count for reason, count in counts.items() if reason}
    )
    if None not in counts:
        raise InputError(f"Nothing can be used from {report}.")
    return report


def _summed(
    space: Workspace, report: ReadingReport, *, visits: str, site: str, rate: str, absence: str
) -> Observations:
    """`visits` names the view whose rows make the sites; the others are SQL for a site's key and its figures."""
    visit_count = "count(DISTINCT hash(visit))" if visits == "checklists" else "1"
    space.db.execute(f"""
        CREATE TABLE sites AS
        SELECT (row_number() OVER (ORDER BY lat, lon, first_week, key) - 1)::INTEGER AS site, * FROM (
            SELECT {site} AS key, round(avg(lat), 7) AS lat, round(avg(lon), 7) AS lon,
                any_value(first_week)::TINYINT AS first_week, any_value(week_count)::TINYINT AS week_count,
                {visit_count} AS visits, ({absence})::FLOAT AS absence_weight
            FROM {visits} GROUP BY key);
        CREATE TABLE names AS
        SELECT (row_number() OVER (ORDER BY name) - 1)::INTEGER AS species, * FROM (
            SELECT name, max(common_name) AS common_name FROM records GROUP BY name);
        CREATE TABLE pairs AS
        SELECT site, species, ({rate})::FLOAT AS rate
        FROM (SELECT {site} AS key, name, visit, rate FROM records)
            JOIN (SELECT key, site, visits FROM sites) USING (key) JOIN names USING (name)
        WHERE rate > 0 GROUP BY site, species""")
    ((count,),) = space.db.sql("SELECT count(*) FROM pairs").fetchall()
    if count > MAX_PAIRS:
        raise InputError(f"{report.name} holds over {MAX_PAIRS:,} pairs of site and species. Split it by region.")
    names = space.db.sql("SELECT name, common_name FROM names ORDER BY species").fetchall()
    sites = space.db.sql(
        "SELECT lat, lon, first_week, week_count, absence_weight FROM sites ORDER BY site"
    ).fetchnumpy()
    if not len(sites["lat"]):
        raise InputError(f"The sampling file of {report.name} has no complete checklist. Download both files again.")
    pairs = space.db.sql("FROM pairs ORDER BY site, species").fetchnumpy()
    return Observations(
        species=tuple(Species("", name, common or name) for name, common in names),
        starts=np.searchsorted(pairs["site"], np.arange(len(sites["lat"]) + 1, dtype=np.int32)),
        found=np.asarray(pairs["species"]),
        rates=np.asarray(pairs["rate"]),
        report=report,
        **{name: np.asarray(column) for name, column in sites.items()},
    )
