"""The named features of a file of polygons. One of them is written as FILE#LABEL, such as reserves.gpkg#Doñana."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from rangescope.errors import InputError
from rangescope.geo.vector_copies import SUFFIXES
from rangescope.text import fold

if TYPE_CHECKING:
    from rangescope.geo.vector_files import PolygonLayer

_REFERENCE = re.compile(rf"(?is)(.+?(?:{'|'.join(map(re.escape, SUFFIXES))}))#(.+)")
_LABELS_SHOWN = 8


class Feature(NamedTuple):
    name: str
    label: str  # its name, and which it is of those that share it: "Marsh (2)"
    polygons: Any  # an array of shapely polygons, in degrees


def features_in(layers: list["PolygonLayer"], path: Path, name_column: str | None = None) -> list[Feature]:
    """In the file's order. They are named by a field, which is by default the likeliest."""
    named = [feature for layer in layers for feature in _named_features(layer, name_column, path)]
    uses = Counter(name for name, _ in named)
    seen: Counter[str] = Counter()
    features = []
    for name, polygons in named:
        seen[name] += 1
        features.append(Feature(name, f"{name} ({seen[name]})" if uses[name] > 1 else name, polygons))
    return features


def feature_reference(path: str, label: str) -> str:
    return f"{path}#{label}"


def split_reference(text: str) -> tuple[Path, str] | None:
    """The file and the label, if the text names one feature of a file."""
    found = _REFERENCE.fullmatch(text)
    if not found or os.path.isfile(text):  # noqa: PTH113 - pathlib raises on a long name
        return None
    return Path(found[1]), found[2]


def labelled(features: list[Feature], label: str, path: Path) -> list[Feature]:
    """The feature with this label, or else all that have this name."""
    exact = [feature for feature in features if feature.label == label]
    found = exact or [feature for feature in features if fold(label) in (fold(feature.name), fold(feature.label))]
    if not found:
        labels = ", ".join(feature.label for feature in features[:_LABELS_SHOWN])
        raise InputError(f"{path.name} has no polygon named {label!r}. It has polygons such as: {labels or 'none'}.")
    return found


def _named_features(layer: "PolygonLayer", name_column: str | None, path: Path) -> Iterator[tuple[str, Any]]:
    if not len(layer.polygons):
        return
    names = _names(layer, name_column, path)
    features, starts = np.unique(layer.features, return_index=True)
    for feature, polygons in zip(features, np.split(layer.polygons, starts[1:]), strict=True):
        name = None if names is None else names[feature]
        yield f"Feature {feature + 1}" if name in (None, "") else str(name), polygons


def _names(layer: "PolygonLayer", column: str | None, path: Path) -> Any:
    """The values of a field, which is by default the likeliest to hold names. None if there is no such field."""
    fields = {name.casefold(): values for name, values in layer.fields.items()}
    if column:
        if column.casefold() not in fields:
            message = f"{path.name} has no field {column}. It has: {', '.join(layer.fields) or 'none'}."
            raise InputError(message, options=["name_column"])
        return fields[column.casefold()]
    texts = [name for name, values in fields.items() if values.dtype == object]
    likeliest_first = ["name", *(name for name in texts if "name" in name), *texts, "id"]
    return next((fields[name] for name in likeliest_first if name in fields), None)
