"""An atlas on disk: a Zarr 3 group laid out as xarray and the CF conventions expect, with one file a tile."""

import json
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import zarr
from zarr.codecs import BloscCodec
from zarr.storage import MemoryStore

from rangescope.arrays import Floats
from rangescope.exports.coverage import Coverage
from rangescope.files import replace_folder, scratch_beside
from rangescope.geo.crs import parse_crs
from rangescope.weeks import week_label

FORMAT_VERSION = 1
_VERSION_KEY, _PLAN_KEY = "rangescope_atlas", "plan"
# A tile of more values would be given fresh memory each time, which is slow to fill.
_TILE_VALUES, _CHUNK_VALUES = 7_000_000, 1 << 18
_SIDES = (256, 128, 64, 32, 16, 8)


@dataclass(frozen=True)
class Layout:
    """A tile is one shard that holds every species, in chunks of a few, so one species is still quick to read."""

    # Values are rounded to this, so that the great many that are nearly 0 take no room.
    STEP: ClassVar[float] = 2**-16

    variable: str
    species: int
    weeks: int | None  # None if the array has no such dimension
    side: int

    @classmethod
    def of(cls, coverage: Coverage) -> Self:
        selection = coverage.selection
        depth = len(selection.layers) * len(selection.bands)
        fitting = [side for side in _SIDES if side**2 * max(depth, 25 * len(selection.weeks)) <= _TILE_VALUES]
        weeks = len(selection.weeks) if selection.by_week else None
        return cls(selection.layer.name, len(selection.layers), weeks, [*fitting, _SIDES[-1]][0])

    def tile_key(self, row: int, column: int) -> str:
        return f"{self.variable}/c/0/{'0/' if self.weeks else ''}{row // self.side}/{column // self.side}"

    def encoded(self, values: Floats) -> bytes | None:
        """[species, bands, rows, columns] as the content of a tile's file; None if it has no value. Rounds in place."""
        if np.isnan(values[:, 0]).all():
            return None
        for one in values:  # float32 has no finer steps than ours beyond this number, so the sum rounds to them
            one += np.float32(self.STEP * 2**23)
            one -= np.float32(self.STEP * 2**23)
        files: dict[str, Any] = {}
        group = zarr.create_group(MemoryStore(files))
        array = self._array(group, values.shape[2:], config={"write_empty_chunks": True})  # spares a search for them
        array[...] = values if self.weeks else values[:, 0]
        return bytes(files[self.tile_key(0, 0)].to_bytes())

    def create(self, path: Path, coverage: Coverage, plan: str) -> None:
        """With all but its tiles."""
        grid, selection, info = coverage.grid, coverage.selection, coverage.model.info
        crs, (y, x) = parse_crs(grid.crs), ("lat", "lon") if grid.in_degrees else ("y", "x")
        axes = {axis.get("axis"): axis for axis in crs.cs_to_cf()}
        code, scientific, common = zip(*(info.species[row] for row in selection.species), strict=True)
        labels: dict[str, tuple[str, Any, dict[str, Any]]] = {
            "species": ("species", scientific, {"long_name": "scientific name"}),
            "common_name": ("species", common, {}),
            "code": ("species", code, {}),
            y: (y, grid.y, axes.get("Y", {})),
            x: (x, grid.x, axes.get("X", {})),
        }
        if self.weeks:
            labels["week"] = "week", selection.weeks, {"long_name": "week of the year, four to a month"}
            labels["dates"] = "week", [week_label(week).partition(", ")[2] for week in selection.weeks], {}
        transform = f"{grid.west} {grid.resolution} 0 {grid.north} 0 {-grid.resolution}"
        with scratch_beside(path) as scratch, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Consolidated metadata")  # xarray looks for it, standard or not
            tags = coverage.provenance() | {_VERSION_KEY: FORMAT_VERSION, _PLAN_KEY: plan}
            group = zarr.create_group(scratch / "store", attributes=tags)
            for name, (dimension, entries, attributes) in labels.items():
                kind = str if isinstance(entries[0], str) else np.asarray(entries).dtype
                options: dict[str, Any] = {"dimension_names": [dimension], "attributes": attributes}
                group.create_array(name, shape=len(entries), dtype=kind, **options)[:] = np.asarray(entries)
            described = crs.to_cf() | {"GeoTransform": transform}
            group.create_array("spatial_ref", shape=(), dtype="int32", attributes=json.loads(json.dumps(described)))
            attributes = {
                "long_name": selection.layer.kind.title,
                "grid_mapping": "spatial_ref",
                "coordinates": "spatial_ref common_name code" + " dates" * bool(self.weeks),
            }
            dimensions = ["species", *["week"] * bool(self.weeks), y, x]
            self._array(group, grid.shape, attributes=attributes, dimension_names=dimensions)
            zarr.consolidate_metadata(scratch / "store")
            replace_folder(scratch / "store", path)

    def _array(self, group: Any, cells: tuple[int, ...], **options: Any) -> Any:
        weeks = [self.weeks] if self.weeks else []
        species = min(max(_CHUNK_VALUES // ((self.weeks or 1) * self.side**2), 1), self.species)
        return group.create_array(
            self.variable,
            shape=(self.species, *weeks, *cells),
            chunks=(species, *weeks, self.side, self.side),
            shards=(-(-self.species // species) * species, *weeks, self.side, self.side),
            dtype="float32",
            fill_value=np.nan,
            compressors=BloscCodec(cname="lz4", clevel=5, shuffle="shuffle", typesize=4),
            **options,
        )


def is_atlas(path: Path) -> bool:
    return _VERSION_KEY in _attributes(path)


def plan_of(path: Path) -> str | None:
    """The fingerprint of all that decides its values."""
    return _attributes(path).get(_PLAN_KEY)


def _attributes(path: Path) -> dict[str, Any]:
    try:
        return dict(zarr.open_group(path, mode="r").attrs)
    except (OSError, ValueError):
        return {}
