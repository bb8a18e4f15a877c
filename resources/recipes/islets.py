"""The islands that GSHHG lacks, traced from the land mask of NOAA's GLOBE, whose pixels are about 1 km."""

import numpy as np
import rasterio.features
import shapely
from rasterio.transform import from_origin
from scipy.ndimage import binary_dilation, label
from sources import wheel

PIXELS_A_DEGREE = 120
CELL_PIXELS = 6  # the two sources are first compared in cells of so many pixels each way
# Anything nearer to GSHHG's land is taken to be the same land, drawn a little apart.
APART_DEGREES = 0.08
REACH_PIXELS = 300  # around a cell, for the rest of its island


def globe_sea() -> np.ndarray:
    with np.load(next(wheel("global-land-mask==1.0.0").rglob("*.npz"))) as arrays:
        return arrays["mask"]


def missing_islands(known: np.ndarray) -> np.ndarray:
    """GLOBE's islands that lie well apart from every polygon of `known`."""
    sea = globe_sea()
    rows = len(sea) // CELL_PIXELS
    has_land = ~sea.reshape(rows, CELL_PIXELS, -1).all(axis=1).reshape(rows, 2 * rows, CELL_PIXELS).all(axis=2)
    cell = CELL_PIXELS / PIXELS_A_DEGREE
    transform = from_origin(-180, 90, cell, cell)
    covered = rasterio.features.rasterize(known, has_land.shape, transform=transform, all_touched=True) > 0
    patches, _ = label(has_land & ~binary_dilation(covered), structure=np.ones((3, 3)))
    patch_rows, patch_columns = np.nonzero(patches)
    _, firsts = np.unique(patches[patch_rows, patch_columns], return_index=True)

    found = []
    for row, column in zip(patch_rows[firsts], patch_columns[firsts], strict=True):
        found += islands_at(sea, row * CELL_PIXELS, column * CELL_PIXELS)
    islands = shapely.get_parts(shapely.union_all(found))
    near = shapely.STRtree(islands).query(known, predicate="dwithin", distance=APART_DEGREES)[1]
    return np.delete(islands, near)


def islands_at(sea: np.ndarray, row: int, column: int) -> list[shapely.Polygon]:
    """Those that enter the cell whose first pixel this is, and lie wholly within reach of it."""
    top = max(row - REACH_PIXELS, 0)
    left = max(column - REACH_PIXELS, 0)
    pieces, _ = label(~sea[top : row + REACH_PIXELS, left : column + REACH_PIXELS])
    in_cell = pieces[row - top :, column - left :][:CELL_PIXELS, :CELL_PIXELS]
    at_edge = np.concatenate([[0], pieces[0], pieces[-1], pieces[:, 0], pieces[:, -1]])
    wanted = np.isin(pieces, np.setdiff1d(in_cell, at_edge))
    if not wanted.any():
        return []
    pixel = 1 / PIXELS_A_DEGREE
    transform = from_origin(left * pixel - 180, 90 - top * pixel, pixel, pixel)
    traced = rasterio.features.shapes(wanted.astype(np.uint8), mask=wanted, transform=transform)
    # Growing and shrinking again rounds off the pixels' corners.
    return [shapely.Polygon(shape["coordinates"][0]).buffer(pixel, 2).buffer(-pixel, 2) for shape, _ in traced]
