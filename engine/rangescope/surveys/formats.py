"""The observation formats, each as a query that turns its columns into the same records."""

from dataclasses import dataclass, field

from rangescope.dates import TIME_PATTERN
from rangescope.geo.coordinates import ACCOUNTING_NEGATIVE
from rangescope.tables.reading import quoted

LATITUDE = ("decimallatitude", "latitude", "lat", "latitudedeg", "latdd")
LONGITUDE = ("decimallongitude", "longitude", "lon", "lng", "long", "longitudedeg", "londd", "longdd")
_NAME = ("species", "scientificname", "taxonspeciesname")
_DATE = ("eventdate", "observationdate", "observedon", "date")
FOOTERS = ("total", "grand total", "sum", "mean", "average")  # what a spreadsheet's last row may start with
_NOT_WILD = "('fossilspecimen', 'livingspecimen')"
_MAX_UNCERTAINTY_M = 50_000


@dataclass(frozen=True)
class Columns:
    """Builds SQL over the columns that a table happens to have."""

    present: set[str]

    def has(self, *names: str) -> bool:
        return not self.present.isdisjoint(names)

    def text(self, *names: str) -> str:
        """The first of these that is not blank in a row."""
        choices = [f"""nullif(trim("{name}"::VARCHAR, ' "\u00a0'), '')""" for name in names if name in self.present]
        return f"coalesce({', '.join(choices)})" if choices else "NULL::VARCHAR"

    def word(self, *names: str) -> str:
        return f"lower({self.text(*names)})"

    def number(self, *names: str) -> str:
        """As `geo.coordinates.number_in` reads one."""
        plain = f"translate({self.text(*names)}, ',−', '.-')"
        signed = f"regexp_replace({plain}, {quoted(ACCOUNTING_NEGATIVE)}, '-\\1\\2')"
        return f"coalesce(try_cast({plain} AS DOUBLE), try_cast({signed} AS DOUBLE))"

    def is_true(self, name: str) -> str:
        return f"{self.word(name)} IN ('1', '1.0', '1,0', 'true', 't', 'yes', 'y')"

    def is_false(self, name: str) -> str:
        return f"{self.word(name)} IN ('0', '0.0', '0,0', 'false', 'f', 'no', 'n')"

    def date(self) -> str:
        written = f"regexp_replace({self.text(*_DATE)}, {quoted(TIME_PATTERN)}, '', 'g')"
        # GBIF writes a visit within one day as a span.
        one_day = rf"CASE WHEN {written}[:10] = {written}[12:] THEN {written}[:10] ELSE {written} END"
        return f"coalesce({one_day}, {self.text('year')} || '-' || {self.text('month')} || '-' || {self.text('day')})"


@dataclass(frozen=True)
class Format:
    """SQL for each field of a record. `problems` gives, for each reason to skip a row, the condition."""

    kind: str
    lat: str
    lon: str
    when: str
    name: str
    common_name: str = "''"
    visit: str = "NULL::VARCHAR"
    rate: str = "1.0"
    problems: dict[str, str] = field(default_factory=dict)

    def query(self, view: str) -> str:
        problems = {
            "without usable coordinates": f"NOT coalesce(abs({self.lat}) <= 90 AND abs({self.lon}) <= 180, false)",
            **self.problems,
        }
        reasons = " ".join(f"WHEN {condition} THEN {quoted(reason)}" for reason, condition in problems.items())
        return f"""
            SELECT {self.lat} AS lat, {self.lon} AS lon, {self.when} AS period, {self.name} AS name,
                coalesce({self.common_name}, '') AS common_name, {self.visit} AS visit, {self.rate}::FLOAT AS rate,
                CASE {reasons} END AS problem
            FROM {view}
            WHERE coalesce({self.lat}::VARCHAR, {self.when}, nullif({self.name}, '')) IS NOT NULL"""


def is_checklists(present: set[str]) -> bool:
    """Either file of the eBird Basic Dataset."""
    return {"samplingeventidentifier", "allspeciesreported"} <= present


def is_survey(present: set[str]) -> bool:
    return (
        {"siteid", "scientificname", "detections", "visits"} <= present
        and has_place(present)
        and bool({"season", "week"} & present)
    )


def is_records(present: set[str]) -> bool:
    dated = not present.isdisjoint(_DATE) or {"year", "month", "day"} <= present
    return has_place(present) and dated and not present.isdisjoint(_NAME)


def is_known(present: set[str]) -> bool:
    return is_checklists(present) or is_survey(present) or is_records(present)


def survey(columns: Columns) -> Format:
    detections, visits = columns.number("detections"), columns.number("visits")
    lat = columns.number(*LATITUDE)
    breeding = f"CASE WHEN {lat} > 23.5 THEN 'summer' WHEN {lat} < -23.5 THEN 'winter' ELSE 'year' END"
    season = f"CASE WHEN {columns.word('season')} = 'breeding' THEN {breeding} ELSE {columns.word('season')} END"
    return Format(
        "survey",
        *place(columns),
        when=f"coalesce('week' || try_cast({columns.number('week')} AS INTEGER), {season})",
        name=_binomial(columns.text("scientificname")),
        visit=columns.text("siteid"),
        rate=f"({detections} / {visits})",
        problems={
            "with impossible counts": f"NOT coalesce({visits} > 0 AND {detections} BETWEEN 0 AND {visits}, false)",
            "without a site": f"{columns.text('siteid')} IS NULL",
        },
    )


def checklists(columns: Columns) -> Format:
    """The sampling file has one row a checklist, and the main file one a species on it."""
    return Format(
        "eBird checklists",
        *place(columns),
        when=columns.date(),
        name=_binomial(columns.text("scientificname")),
        common_name=columns.text("commonname"),
        # Every member of a birding party has a copy of its checklist.
        visit=columns.text("groupidentifier", "samplingeventidentifier"),
        problems={
            "on incomplete checklists": f"NOT coalesce({columns.is_true('allspeciesreported')}, false)",
            **_doubtful(columns),
        },
    )


def records(columns: Columns) -> Format:
    """Presences alone: GBIF, Darwin Core, iNaturalist, eBird without its sampling file, or any plain table."""
    # A column called "species" holds the accepted name in GBIF's files, but may hold common names in others.
    names = _NAME if columns.has("gbifid", "taxonkey") else ("taxonspeciesname", "scientificname", "species")
    return Format(
        "presence records",
        *place(columns),
        when=columns.date(),
        name=_binomial(columns.text(*names)),
        common_name=columns.text("commonname", "vernacularname"),
        problems=_doubtful(columns),
    )


def has_place(present: set[str]) -> bool:
    return not present.isdisjoint(LATITUDE) and not present.isdisjoint(LONGITUDE)


def place(columns: Columns) -> tuple[str, str]:
    return columns.number(*LATITUDE), columns.number(*LONGITUDE)


def _binomial(name: str) -> str:
    """Genus and epithet, without a subspecies or an author; empty for any other rank."""
    spaced = rf"regexp_replace(lower({name}), '[\s\x{{a0}}]+', ' ', 'g')"
    pair = f"regexp_extract({spaced}, '^([a-z]+ [a-z-]{{3,}})( |$)', 1)"
    return f"coalesce(upper({pair}[1]) || {pair}[2:], '')"


def _doubtful(columns: Columns) -> dict[str, str]:
    uncertainty = columns.number("coordinateuncertaintyinmeters", "publicpositionalaccuracy", "positionalaccuracy")
    basis = f"replace({columns.word('basisofrecord')}, '_', '')"
    return {
        "recorded as absent": f"{columns.word('occurrencestatus')} = 'absent'",
        "not identified to species": f"{columns.word('category')} IN ('spuh', 'slash', 'hybrid') "
        f"OR {columns.word('taxonrank')} IN ('genus', 'family', 'order', 'class', 'phylum', 'kingdom')",
        "captive or fossil": f"{columns.is_true('captivecultivated')} OR {basis} IN {_NOT_WILD}",
        "not accepted by reviewers": f"{columns.is_false('approved')} OR {columns.word('qualitygrade')} = 'casual'",
        f"placed no closer than {_MAX_UNCERTAINTY_M // 1000} km": f"{uncertainty} > {_MAX_UNCERTAINTY_M}",
    }
