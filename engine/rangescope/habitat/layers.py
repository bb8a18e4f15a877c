"""The shipped layers, and the features that they give at points and over squares of ground."""

from functools import cache

import numpy as np
import torch
from torch.nn.functional import embedding_bag

from rangescope.arrays import Floats, Integers
from rangescope.geo.elevation import ELEVATION_M
from rangescope.geo.footprints import Footprints
from rangescope.habitat import features
from rangescope.habitat.blocks import BlockReader
from rangescope.habitat.features import BANDS_M, COVER, COVERS, FEATURE_COUNT, LAND, OPEN_WATER
from rangescope.habitat.own_rasters import NO_DATA, TREES, OwnElevation, OwnLandCover
from rangescope_resources import FOLDER

HABITAT_FOLDER = FOLDER / "habitat"
RESOLUTION_KM = 4.0

# How the files' bytes stand for values. Shares are finer near 0.
SURFACE_BANDS = ("cover", "peak greenness", "lowest greenness", "relief", "coast", "fresh water")
GREENNESS_STEPS = 20
RELIEF_STEPS = 15
COAST_STEP_KM = 2
OPEN_SEA = 255  # as a cover. The sea just off a shore has the shore's values, so that a coast can be interpolated
SHARE_STEPS = 40
MEANS_DEGREES = (0.2, 0.8)
VALLEY_FLOOR_STEP_M = 50

# A square is read from the first source that it is not too wide for, at so many points across.
_SOURCES: tuple[tuple[float, float | None, int], ...] = (
    (6, None, 1),
    (16, None, 2),
    (30, 0.2, 1),
    (70, 0.2, 2),
    (130, 0.8, 1),
    (260, 0.8, 2),
    (np.inf, 0.8, 4),
)
_BEST_POINTS_ACROSS = 3
_OWN_POINTS_ACROSS = 3
_POINTS_AT_ONCE = 16_384
_FOREST_KINDS = 3  # the first of COVERS
_SOME_LAND = 1e-6


class Layers:
    def __init__(self, elevation: OwnElevation | None = None, land_cover: OwnLandCover | None = None) -> None:
        self._own_elevation = elevation
        self._own_cover = land_cover
        self.resolution_km = min([RESOLUTION_KM, *(own.resolution_km for own in (elevation, land_cover) if own)])

    def over(self, footprints: Footprints) -> Floats:
        """[footprints, FEATURE_COUNT]: the mean over each one's land, and the share of it that is land."""
        result = np.empty((len(footprints), FEATURE_COUNT), np.float32)
        source_numbers = np.searchsorted([widest for widest, *_ in _SOURCES], footprints.side_km)
        has_side = footprints.side_km > 0
        for kind in np.unique(2 * source_numbers + has_side):
            _, degrees, across = _SOURCES[kind // 2]
            if kind % 2 and degrees is None and self.resolution_km < RESOLUTION_KM:
                across = _OWN_POINTS_ACROSS
            if kind % 2 and degrees is None and footprints.best:
                across = _BEST_POINTS_ACROSS
            rows = np.flatnonzero(2 * source_numbers + has_side == kind)
            for some in np.array_split(rows, -(-len(rows) * across**2 // _POINTS_AT_ONCE)):
                lat, lon = footprints[some].points(across)
                at_points = _means(degrees, lat.ravel(), lon.ravel()) if degrees else self.at(lat.ravel(), lon.ravel())
                result[some] = mean_over_land(at_points.reshape(len(some), across**2, FEATURE_COUNT))
        return result

    def around(self, footprints: Footprints) -> Floats:
        """The same for the land within some 60 km of each centre, which is what a geomodel's value stands for."""
        starts = range(0, len(footprints), _POINTS_AT_ONCE)
        parts = [footprints[start : start + _POINTS_AT_ONCE] for start in starts] or [footprints]
        return np.concatenate([_means(MEANS_DEGREES[-1], part.lat, part.lon) for part in parts])

    def at(self, lat: Floats, lon: Floats) -> Floats:
        """[points, FEATURE_COUNT]"""
        result = np.zeros((len(lat), FEATURE_COUNT), np.float32)
        pixels, weights = _corners(_reader("surface"), lat, lon)
        bands = np.ascontiguousarray(pixels.transpose(2, 0, 1))  # [bands, 4, points]
        weights *= bands[0] != OPEN_SEA
        land = weights.sum(axis=0)
        weights /= np.maximum(land, _SOME_LAND)
        result[:, LAND] = land
        first_cover = np.arange(len(lat)) * FEATURE_COUNT + COVER.start
        for covers, weight in zip(np.minimum(bands[0], len(COVERS) - 1), weights, strict=True):
            result.ravel()[first_cover + covers] += weight
        peak, lowest, relief, coast, water = (bands[1:] * weights).sum(axis=1)
        result[:, features.PEAK_GREENNESS] = peak / GREENNESS_STEPS
        result[:, features.LOWEST_GREENNESS] = lowest / GREENNESS_STEPS
        result[:, features.RELIEF] = relief / RELIEF_STEPS
        result[:, features.SHORE] = np.exp(coast * (-COAST_STEP_KM / features.SHORE_KM))
        result[:, features.COASTAL] = np.exp(coast * (-COAST_STEP_KM / features.COASTAL_KM))
        result[:, features.WATERSIDE] = np.exp(water / -features.WATERSIDE_KM)
        _share_between_bands(self._metres(lat, lon), result[:, features.ELEVATION])
        if self._own_cover:
            _overlay_cover(result, self._own_cover.at(lat, lon), lat)
        return result

    def _metres(self, lat: Floats, lon: Floats) -> Floats:
        pixels, weights = _corners(_reader("elevation"), lat, lon)
        metres: Floats = (ELEVATION_M.take(pixels[..., 0]) * weights).sum(axis=0)
        if self._own_elevation:
            own = self._own_elevation.at(lat, lon)
            metres = np.where(np.isnan(own), metres, own)
        return metres


def valley_floor_m(lat: Floats, lon: Floats) -> Floats:
    """The height of the lowest wide ground within about 200 km."""
    pixels, weights = _corners(_reader("valley-floors"), lat, lon)
    metres: Floats = VALLEY_FLOOR_STEP_M * (pixels[..., 0] * weights).sum(axis=0)
    return metres


def elevation_shares(metres: Floats) -> Floats:
    """[points, bands]: each height divided between the two bands around it."""
    shares = np.zeros((len(metres), len(BANDS_M)), np.float32)
    _share_between_bands(metres, shares)
    return shares


def _share_between_bands(metres: Floats, zeros: Floats) -> None:
    position = np.interp(metres, BANDS_M, np.arange(len(BANDS_M))).astype(np.float32)
    below = np.minimum(position.astype(np.intp), len(BANDS_M) - 2)
    way = position - below.astype(np.float32)
    points = np.arange(len(metres))
    zeros[points, below] = 1 - way
    zeros[points, below + 1] = way


def mean_over_land(parts: Floats) -> Floats:
    """[sites, parts, FEATURE_COUNT] to [sites, FEATURE_COUNT]."""
    if parts.shape[1] == 1:
        return parts[:, 0]
    sites, count, _ = parts.shape
    members = np.arange(sites * count).reshape(sites, count)
    return _weighted(parts.reshape(-1, FEATURE_COUNT), members, np.full((sites, count), 1 / count, np.float32))


def _weighted(rows: Floats, members: Integers, weights: Floats) -> Floats:
    """For each site, the mean over the land of its `members` among the rows. Both are [sites, parts]."""
    land = weights * rows[:, LAND].take(members)
    total = land @ np.ones(land.shape[1], np.float32)
    land /= np.maximum(total, _SOME_LAND)[:, None]
    table = torch.from_numpy(rows)
    mean = embedding_bag(torch.from_numpy(members), table, mode="sum", per_sample_weights=torch.from_numpy(land))
    result: Floats = mean.numpy()
    result[:, LAND] = total
    return result


def _means(degrees: float, lat: Floats, lon: Floats) -> Floats:
    """[points, FEATURE_COUNT], between the stored means of the four nearest cells of this size."""
    raster = _reader(f"means-{degrees}")
    top, left, weights = _between_pixels(raster, lat, lon)
    # Many points lie between the same four cells, which are read and decoded once.
    firsts, which = np.unique(top * raster.columns + left, return_inverse=True)
    pixels = _four_pixels(raster, *np.divmod(firsts, raster.columns))
    shares = torch.from_numpy(pixels).flatten(0, 1).float().square_().mul_(1 / SHARE_STEPS**2).numpy()
    members = np.arange(len(shares)).reshape(4, -1).T.take(which, axis=0)
    result = torch.from_numpy(_weighted(shares, members, weights.T.copy()))
    for group in (features.ELEVATION, COVER):  # rounding leaves their sums a little off 1
        result[:, group] /= result[:, group].sum(dim=1, keepdim=True).clamp_(min=_SOME_LAND)
    return result.numpy()


def _overlay_cover(rows: Floats, covers: Integers, lat: Floats) -> None:
    """Put a user's classes in place of the shipped ones. Water stays sea where the shipped layers have the sea."""
    forests = rows[:, COVER][:, :_FOREST_KINDS]
    by_latitude = np.where(np.abs(lat) < 25, 1, 2)  # evergreen broadleaf, or else deciduous or mixed
    covers = np.where(covers == TREES, np.where(forests.any(axis=1), forests.argmax(axis=1), by_latitude), covers)
    known = np.flatnonzero(covers != NO_DATA)
    rows[known, COVER] = np.eye(len(COVERS), dtype=np.float32)[covers[known]]
    rows[known[covers[known] != OPEN_WATER], LAND] = 1
    rows[covers == OPEN_WATER, features.WATERSIDE] = 1


def _corners(raster: BlockReader, lat: Floats, lon: Floats) -> tuple[Integers, Floats]:
    """The four pixels around each point of a raster of the world, [4, points, bands], and their bilinear weights."""
    top, left, weights = _between_pixels(raster, lat, lon)
    return _four_pixels(raster, top, left), weights


def _between_pixels(raster: BlockReader, lat: Floats, lon: Floats) -> tuple[Integers, Integers, Floats]:
    """The row and column of the first of those pixels, and the weights."""
    row = ((90 - lat) * (raster.rows / 180) - 0.5).clip(0, raster.rows - 1)
    column = (lon + 180) * (raster.columns / 360) - 0.5
    top = np.minimum(row.astype(np.int32), raster.rows - 2)
    left = np.floor(column).astype(np.int32)
    down = (row - top).astype(np.float32)
    right = (column - left).astype(np.float32)
    weights = np.stack([(1 - down) * (1 - right), (1 - down) * right, down * (1 - right), down * right])
    return top, left % raster.columns, weights


def _four_pixels(raster: BlockReader, top: Integers, left: Integers) -> Integers:
    rows = np.stack([top, top + 1])
    columns = np.stack([left, np.where(left == raster.columns - 1, 0, left + 1)])
    pixels = raster.read(rows[:, None], columns)
    return pixels.reshape(4, *pixels.shape[2:])


@cache
def _reader(name: str) -> BlockReader:
    return BlockReader(HABITAT_FOLDER / f"{name}.tif", block=128)
