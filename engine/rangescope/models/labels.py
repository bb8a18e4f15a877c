"""The label files that lie beside upstream's models."""

import re
from pathlib import Path

from rangescope.errors import ModelError
from rangescope.species import Species, parse_label


def find_labels(model_path: Path) -> Path:
    stem = re.sub(r"_(FP32|FP16|INT8)$", "", model_path.stem, flags=re.IGNORECASE)
    beside = {path.name.casefold(): path for path in model_path.parent.iterdir()}
    for name in (f"{model_path.stem}_Labels.txt", f"{stem}_Labels.txt", "labels.txt"):
        if name.casefold() in beside:
            return beside[name.casefold()]
    raise ModelError(f"Its labels were not found. Put {stem}_Labels.txt or labels.txt in the same folder.")


def read_labels(path: Path, count: int, ids: list[str]) -> list[Species]:
    """One species for each of a model's `count` outputs, in the order of its `ids` if the labels have the same."""
    try:
        lines = path.read_text("utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise ModelError(f"Its labels, {path.name}, are not UTF-8 text. Save them as UTF-8.") from None
    species = [_parse(line, number, path) for number, line in enumerate(lines, 1) if line.strip()]
    if len(species) != count:
        raise ModelError(
            f"It has {count:,} species but {path.name} names {len(species):,}. Use the labels released with it."
        )
    by_code = {one.code: one for one in species}
    if len(ids) == count and by_code.keys() == set(ids):
        return [by_code[code] for code in ids]
    return species


def _parse(line: str, number: int, path: Path) -> Species:
    species = parse_label(line)
    if not species.scientific_name or " " in species.code or not ("\t" in line or "_" in line):
        raise ModelError(
            f"Line {number} of {path.name} is not a label. "
            "Write an id, the scientific name and the common name with tabs between them, or Scientific_Common."
        )
    return species
