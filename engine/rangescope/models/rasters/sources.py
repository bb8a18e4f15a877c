"""The small file that names a MiTREE's rasters and ecoregions, and the one place that cuts chips from them."""

import glob
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta, Struct

from rangescope.arrays import Flags, Floats
from rangescope.errors import InputError
from rangescope.files import AnyPath
from rangescope.geo.sampling import Mosaic
from rangescope.geo.zones import Zones
from rangescope.models.mitree.config import CLIMATE, IMAGE, RASTERS, SOIL, MitreeConfig, RasterShape
from rangescope.models.rasters.chips import Chips, misfit

FORMAT_VERSION = 1
_DEFAULT_SIZES = {IMAGE: 64, SOIL: 4, CLIMATE: 1}
_EPA_FIELDS = {"I": "NA_L1CODE", "II": "NA_L2CODE", "III": "US_L3CODE", "IV": "US_L4CODE"}
MAX_TILES = 200_000


class _Raster(Struct, forbid_unknown_fields=True):
    files: Annotated[list[str], Meta(min_length=1)]
    bands: list[int] | None = None
    channels: list[str] | None = None
    units: list[str] | str | None = None
    size: Annotated[int, Meta(ge=1, le=256)] | None = None
    metres: Annotated[float, Meta(gt=0)] | None = None


class _Ecoregions(Struct, forbid_unknown_fields=True):
    file: str
    fields: dict[str, str] = msgspec.field(default_factory=_EPA_FIELDS.copy)


class _Description(Struct, forbid_unknown_fields=True):
    version: int = FORMAT_VERSION
    same_as: str | None = None
    image: _Raster | None = None
    soil: _Raster | None = None
    climate: _Raster | None = None
    ecoregions: _Ecoregions | None = None


class Inputs:
    def __init__(self, path: AnyPath, level: str = "III", only: list[str] | None = None) -> None:
        """`only` names the rasters to read. Ecoregions are read in any case, since they bound the coverage."""
        self.path, description = _read(Path(path))
        self._mosaics: dict[str, list[Mosaic]] = {}
        self.shapes: dict[str, RasterShape] = {}
        for name in RASTERS:
            if (raster := getattr(description, name)) and (only is None or name in only):
                self._mosaics[name] = [Mosaic(self._files(pattern), raster.bands) for pattern in raster.files]
                self.shapes[name] = self._shape(name, raster)
        self._zones = self._read_zones(description.ecoregions, level) if description.ecoregions else None

    @classmethod
    def fitting(cls, path: AnyPath, config: MitreeConfig) -> "Inputs":
        """Refuses inputs that are not those that the model was trained on."""
        inputs = cls(path, config.ecoregion_level or "III", [raster.name for raster in config.rasters])
        for raster in config.rasters:
            given = inputs.shapes.get(raster.name)
            if reason := misfit(raster, given) if given else "is missing":
                raise InputError(f"{inputs.path.name} does not fit this model: its [{raster.name}] {reason}.")
        if config.ecoregions and not (inputs._zones and inputs._zones.names.keys() & config.ecoregions):
            raise InputError(
                f"{inputs.path.name} does not fit this model, which needs [ecoregions] with codes such as "
                f"{', '.join(config.ecoregions[:3])} at level {config.ecoregion_level}."
            )
        return inputs

    def may_cover(self, lat: Floats, lon: Floats) -> Flags:
        near = np.ones(len(lat), dtype=bool)
        for first, *_ in self._mosaics.values():
            near[near] = first.may_cover(lat[near], lon[near])
        return near

    def cut(self, lat: Floats, lon: Floats) -> Chips:
        rasters = {}
        for name, shape in self.shapes.items():
            bands = [mosaic.cut(lat, lon, shape.size, shape.metres) for mosaic in self._mosaics[name]]
            rasters[name] = (np.concatenate(bands, axis=3) if len(bands) > 1 else bands[0]).transpose(0, 3, 1, 2)
        return Chips(rasters, self._zones.codes_at(lat, lon) if self._zones else None)

    def ecoregion_name(self, code: str) -> str:
        return self._zones.names.get(code, code) if self._zones else code

    def _files(self, pattern: str) -> list[Path]:
        exact, folder = self.path.parent / pattern, self.path.parent
        matches = glob.iglob(pattern, root_dir=folder)  # noqa: PTH207 - pathlib takes no absolute pattern
        found = [exact] if exact.is_file() else sorted(folder / name for name in matches)
        if not 0 < len(found) <= MAX_TILES:
            raise InputError(f"{pattern!r} in {self.path.name} matches {len(found):,} files, not 1 to {MAX_TILES:,}.")
        return found

    def _shape(self, name: str, raster: _Raster) -> RasterShape:
        tiles = [mosaic.tiles[0] for mosaic in self._mosaics[name]]
        own_names = [
            label or (f"{tile.path.stem} {band}" if len(tile.bands) > 1 else tile.path.stem)
            for tile in tiles
            for label, band in zip(tile.names, tile.bands, strict=True)
        ]
        units = [raster.units] * len(own_names) if isinstance(raster.units, str) else raster.units
        shape = RasterShape(
            name,
            tuple(raster.channels or own_names),
            tuple(units or [unit for tile in tiles for unit in tile.units]),
            raster.size or _DEFAULT_SIZES[name],
            raster.metres or float(f"{tiles[0].metres:.2g}"),
        )
        if not len(shape.channels) == len(shape.units) == len(own_names):
            raise InputError(
                f"[{name}] in {self.path.name} has {len(own_names)} bands. Give as many channels and units."
            )
        if shape.size > 1 and tiles[0].metres > 2.5 * shape.metres:
            raise InputError(
                f"{tiles[0].path.name} has pixels of {tiles[0].metres:,.0f} m, too coarse for [{name}] at "
                f"{shape.metres:,g} m. Give a finer raster."
            )
        # A single sample has no spacing, so a raster of any resolution may give it.
        return shape if shape.size > 1 else replace(shape, metres=0.0)

    def _read_zones(self, ecoregions: _Ecoregions, level: str) -> Zones:
        if level not in ecoregions.fields:
            raise InputError(
                f"{self.path.name} has no ecoregion level {level}. It has: {', '.join(ecoregions.fields)}."
            )
        field = ecoregions.fields[level]
        return Zones(self.path.parent / ecoregions.file, field, field.upper().replace("CODE", "NAME"))


def _read(path: Path, follow: bool = True) -> tuple[Path, _Description]:
    try:
        description = msgspec.toml.decode(path.read_text("utf-8-sig"), type=_Description)
    except OSError as error:
        raise InputError(f"Cannot open the inputs {path}: {error.strerror}.") from error
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path.name} does not describe inputs: {error}.") from error
    if description.version > FORMAT_VERSION:
        raise InputError(f"{path.name} is from a newer Rangescope. Upgrade to open it.")
    return _read(path.parent / description.same_as, False) if description.same_as and follow else (path, description)
