"""The small file that names a model's rasters and ecoregions, and the one place that cuts chips from them."""

import glob
import threading
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec
import numpy as np
import torch
from msgspec import Meta, Struct
from numpy.typing import NDArray

from rangescope.arrays import Flags, Floats, Integers
from rangescope.errors import InputError
from rangescope.files import AnyPath
from rangescope.geo.sampling import Mosaic
from rangescope.geo.zones import Zones
from rangescope.models.rasters.chips import Chips, DeviceChips
from rangescope.models.rasters.device_tiles import DeviceMosaic
from rangescope.models.rasters.shapes import IMAGE, RASTERS, SOIL, InputNeeds, RasterShape, misfit

FORMAT_VERSION = 1
MAX_TILES = 200_000
_DEFAULT_SIZES = {IMAGE: 64, SOIL: 4}  # any other raster gives a single sample
_DEFAULT_LEVEL = "III"
_EPA_FIELDS = {"I": "NA_L1CODE", "II": "NA_L2CODE", "III": "US_L3CODE", "IV": "US_L4CODE"}
_COARSEST_PIXEL = 2.5  # in units of the spacing of a chip's samples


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


class _Settings(Struct, forbid_unknown_fields=True):
    """All of a description but its rasters."""

    version: int = FORMAT_VERSION
    same_as: str | None = None
    ecoregions: _Ecoregions | None = None


class _Description(NamedTuple):
    path: Path
    settings: _Settings
    rasters: dict[str, _Raster]


class Inputs:
    def __init__(self, path: AnyPath, level: str = _DEFAULT_LEVEL, only: Collection[str] | None = None) -> None:
        """`only` names the rasters to read. Ecoregions are read in any case, since they bound the coverage."""
        raster_names = list(dict.fromkeys([*RASTERS, *(only or ())]))
        description = _read(Path(path), raster_names)
        if description.settings.same_as:
            description = _read(description.path.parent / description.settings.same_as, raster_names)
        self.path = description.path
        self.files = [Path(path), self.path]  # all that it reads
        self._mosaics: dict[str, list[Mosaic]] = {}
        self._uploaded: dict[tuple[Mosaic, torch.device], DeviceMosaic] = {}
        self.shapes: dict[str, RasterShape] = {}
        for name, raster in description.rasters.items():
            if only is None or name in only:
                self._mosaics[name] = [Mosaic(self._files(pattern), raster.bands) for pattern in raster.files]
                self.shapes[name] = self._shape(name, raster)
                self.files += [tile.path for mosaic in self._mosaics[name] for tile in mosaic.tiles]
        ecoregions = description.settings.ecoregions
        self._zones = self._read_zones(ecoregions, level) if ecoregions else None
        self._asking_zones = threading.Lock()  # GEOS indexes a prepared polygon on first use, which no two may share
        if ecoregions:
            self.files.append(self.path.parent / ecoregions.file)

    @classmethod
    def fitting(cls, path: AnyPath, needs: InputNeeds) -> "Inputs":
        """Refuses inputs that are not those that the model was trained on."""
        inputs = cls(path, needs.ecoregion_level or _DEFAULT_LEVEL, [raster.name for raster in needs.rasters])
        for raster in needs.rasters:
            given = inputs.shapes.get(raster.name)
            reason = misfit(raster, given) if given else "is missing"
            if reason:
                raise InputError(f"{inputs.path.name} does not fit this model: its [{raster.name}] {reason}.")
        if needs.ecoregions and not (inputs._zones and inputs._zones.names.keys() & needs.ecoregions):
            raise InputError(
                f"{inputs.path.name} does not fit this model, which needs [ecoregions] with codes such as "
                f"{', '.join(needs.ecoregions[:3])} at level {needs.ecoregion_level}."
            )
        return inputs

    def may_cover(self, lat: Floats, lon: Floats) -> Flags:
        near = np.ones(len(lat), dtype=bool)
        for mosaics in self._mosaics.values():
            near[near] = mosaics[0].may_cover(lat[near], lon[near])
        return near

    def cut(self, lat: Floats, lon: Floats) -> Chips:
        return Chips(self._rasters(lat, lon), self._ecoregions(lat, lon))

    def cut_in_ecoregions(self, lat: Floats, lon: Floats) -> tuple[Integers, Chips] | None:
        codes = self._ecoregions(lat, lon)
        rows = np.arange(len(lat)) if codes is None else np.flatnonzero(codes != "")
        if not len(rows):
            return None
        return rows, Chips(self._rasters(lat[rows], lon[rows]), None if codes is None else codes[rows])

    def cut_on(self, device: torch.device, lat: Floats, lon: Floats) -> DeviceChips:
        rasters = {}
        for name, shape in self.shapes.items():
            bands = [self._on(device, mosaic).cut(lat, lon, shape.size, shape.metres) for mosaic in self._mosaics[name]]
            rasters[name] = torch.cat(bands, dim=3).permute(0, 3, 1, 2)
        return DeviceChips(rasters, self._ecoregions(lat, lon))

    def ecoregion_name(self, code: str) -> str:
        return self._zones.names.get(code, code) if self._zones else code

    def _rasters(self, lat: Floats, lon: Floats) -> dict[str, Floats]:
        rasters = {}
        for name, shape in self.shapes.items():
            bands = [mosaic.cut(lat, lon, shape.size, shape.metres) for mosaic in self._mosaics[name]]
            stacked = np.concatenate(bands, axis=3) if len(bands) > 1 else bands[0]
            rasters[name] = stacked.transpose(0, 3, 1, 2)
        return rasters

    def _ecoregions(self, lat: Floats, lon: Floats) -> NDArray[np.str_] | None:
        if self._zones is None:
            return None
        with self._asking_zones:
            return self._zones.codes_at(lat, lon)

    def _on(self, device: torch.device, mosaic: Mosaic) -> DeviceMosaic:
        if (mosaic, device) not in self._uploaded:
            self._uploaded[mosaic, device] = DeviceMosaic(mosaic, device)
        return self._uploaded[mosaic, device]

    def _files(self, pattern: str) -> list[Path]:
        folder = self.path.parent
        if (folder / pattern).is_file():
            return [folder / pattern]
        matches = glob.iglob(pattern, root_dir=folder)  # noqa: PTH207 - pathlib takes no absolute pattern
        found = sorted(folder / name for name in matches)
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
            channels=tuple(raster.channels or own_names),
            units=tuple(units or [unit for tile in tiles for unit in tile.units]),
            size=raster.size or _DEFAULT_SIZES.get(name, 1),
            metres=raster.metres or float(f"{tiles[0].metres:.2g}"),
        )
        if not len(shape.channels) == len(shape.units) == len(own_names):
            raise InputError(
                f"[{name}] in {self.path.name} has {len(own_names)} bands. Give as many channels and units."
            )
        if shape.size > 1 and tiles[0].metres > _COARSEST_PIXEL * shape.metres:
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


def _read(path: Path, raster_names: list[str]) -> _Description:
    """A section that is not one of these rasters, or the ecoregions, is refused."""
    try:
        fields = msgspec.toml.decode(path.read_text("utf-8-sig"), type=dict[str, Any])
        rasters = {name: msgspec.convert(fields.pop(name), _Raster) for name in raster_names if name in fields}
        settings = msgspec.convert(fields, _Settings)
    except OSError as error:
        raise InputError(f"Cannot open the inputs {path}: {error.strerror}.") from error
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path.name} does not describe inputs: {error}.") from error
    if settings.version > FORMAT_VERSION:
        raise InputError(f"{path.name} is from a newer Rangescope. Upgrade to open it.")
    return _Description(path, settings, rasters)
