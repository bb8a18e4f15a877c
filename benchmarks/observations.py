"""The time and peak memory of reading a large, made-up eBird Basic Dataset with its sampling file.

python -m benchmarks.observations [GIGABYTES]
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

from benchmarks.timing import gigabytes, run_command

ROW_BYTES = 380  # as in real downloads
SPECIES_A_CHECKLIST = 15
READER = "import sys; from rangescope.surveys.reading import *; print(read_observations(sys.argv[1]).report)"


def write(folder, rows):
    """Checklists at 200,000 places, each a fresh draw from 2,000 species: more varied than real data."""
    checklist = """'S' || list AS "SAMPLING EVENT IDENTIFIER", 1 AS "ALL SPECIES REPORTED",
        25 + hash(list % 200000) % 250000 / 1e4 AS LATITUDE, -125 + hash(list % 200000, 1) % 550000 / 1e4 AS LONGITUDE,
        DATE '2005-01-01' + (hash(list, 2) % 7000)::INTEGER AS "OBSERVATION DATE" """
    name = "'Genus spe' || translate((hash(n, 3) % 2000)::VARCHAR, '0123456789', 'abcdefghij')"
    filler = ", ".join(f"'filler ' AS extra{number}" for number in range(41))
    duckdb.sql(f"""
        SET preserve_insertion_order = false;
        COPY (SELECT {checklist}, {name} AS "SCIENTIFIC NAME", {filler}
            FROM (SELECT range AS n, range // {SPECIES_A_CHECKLIST} AS list FROM range({rows})))
        TO '{folder}/ebd.txt' (DELIMITER '\t');
        COPY (SELECT {checklist} FROM (SELECT range AS list FROM range({rows // SPECIES_A_CHECKLIST + 1})))
        TO '{folder}/ebd_sampling.txt' (DELIMITER '\t')""")
    return Path(folder) / "ebd.txt"


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        path = write(scratch, int(float(sys.argv[1] if len(sys.argv) > 1 else 10) * 1e9 / ROW_BYTES))
        seconds, peak = run_command(sys.executable, "-c", READER, path)
        print(f"{gigabytes(path.stat().st_size)} in {seconds:.0f} s, peak {gigabytes(peak)}")
