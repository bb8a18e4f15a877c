"""The label files that lie beside upstream's models."""

import csv
import re
import zipfile
from pathlib import Path, PurePosixPath

from rangescope.errors import ModelError
from rangescope.species import Species, parse_label

AnyFile = Path | zipfile.Path

_CSV_COLUMNS = ("birdnet_id", "scientific_name", "common_name")


def find_labels(model: AnyFile) -> AnyFile:
    """Beside the model or, within a zip, in a folder above it."""
    stem = re.sub(r"_(FP32|FP16|INT8)$", "", model.stem, flags=re.IGNORECASE)
    stems = [f"{model.stem}_Labels", f"{stem}_Labels", "labels"]
    names = [f"{one}{suffix}".casefold() for one in stems for suffix in (".txt", ".csv")]
    for folder in _folders_to_search(model):
        within = {file.name.casefold(): file for file in folder.iterdir()}
        if found := next((within[name] for name in names if name in within), None):
            return found
    raise ModelError(f"Its labels were not found. Put {stem}_Labels.txt or labels.txt in the same folder.")


def _folders_to_search(model: AnyFile) -> list[AnyFile]:
    if isinstance(model, Path):
        return [model.parent]
    above = (folder.as_posix() for folder in PurePosixPath(model.at).parents)
    return [zipfile.Path(model.root, "" if name == "." else f"{name}/") for name in above]


def read_labels(file: AnyFile, count: int, ids: list[str]) -> list[Species]:
    """One species for each of a model's `count` outputs, in the order of its `ids` if the labels have the same."""
    try:
        lines = file.read_bytes().decode("utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise ModelError(f"Its labels, {file.name}, are not UTF-8 text. Save them as UTF-8.") from None
    if file.suffix.lower() == ".csv":
        lines = _as_tabbed(lines, file.name)
    species = [_parse(line, number, file) for number, line in enumerate(lines, 1) if line.strip()]
    if len(species) != count:
        raise ModelError(
            f"It has {count:,} species but {file.name} names {len(species):,}. Use the labels released with it."
        )
    by_code = {one.code: one for one in species}
    if len(ids) == count and by_code.keys() == set(ids):
        return [by_code[code] for code in ids]
    return species


def _as_tabbed(lines: list[str], name: str) -> list[str]:
    """The rows of a release's CSV file. Its header becomes a blank line, so that lines keep their numbers."""
    try:
        rows = csv.DictReader(lines, restval="")
        return ["", *("\t".join(row[column] for column in _CSV_COLUMNS) for row in rows)]
    except (KeyError, csv.Error):
        raise ModelError(f"Its labels, {name}, need the columns {', '.join(_CSV_COLUMNS)}.") from None


def _parse(line: str, number: int, file: AnyFile) -> Species:
    species = parse_label(line)
    if not species.scientific_name or " " in species.code or not ("\t" in line or "_" in line):
        raise ModelError(
            f"Line {number} of {file.name} is not a label. "
            "Write an id, the scientific name and the common name with tabs between them, or Scientific_Common."
        )
    return species
