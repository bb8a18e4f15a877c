"""The nearest of some points to others."""

import numpy as np
import torch

from rangescope.arrays import Floats, Integers
from rangescope.geo.footprints import Footprints
from rangescope.geo.sphere import EARTH_RADIUS_KM, unit_vectors
from rangescope.layers.ground import nearby_order

_DISTANCES_AT_ONCE = 1 << 21
_PATCH_PLACES = 128


def positions_km(lat: Floats, lon: Floats) -> Floats:
    """[places, 3], between which straight lines are near enough to distances over the ground."""
    return unit_vectors(lat, lon) * EARTH_RADIUS_KM


def nearest(points: Floats, among: Floats, count: int) -> tuple[Floats, Integers]:
    """Distances and indices [points, count], the nearest first. There are fewer if `among` has fewer."""
    others = torch.from_numpy(among).double()
    at_once = max(_DISTANCES_AT_ONCE // len(among), 1)
    distances = np.empty((len(points), min(count, len(among))))
    indices = np.empty(distances.shape, dtype=np.int64)
    for start in range(0, len(points), at_once):
        some = slice(start, start + at_once)
        found = torch.cdist(torch.from_numpy(points[some]).double(), others).topk(indices.shape[1], largest=False)
        distances[some] = found.values.numpy()
        indices[some] = found.indices.numpy()
    return distances, indices


def distances_to_nearest(places: Footprints, among: Floats) -> Floats:
    """[places], in kilometres, to positions [n, 3]. Each patch of places is compared only with those around it."""
    points = positions_km(places.lat, places.lon)
    order = nearby_order(places)
    distances = np.empty(len(points))
    for start in range(0, len(order), _PATCH_PLACES):
        patch = order[start : start + _PATCH_PLACES]
        centre = points[patch].mean(axis=0)
        radius = np.linalg.norm(points[patch] - centre, axis=1).max()
        from_centre = np.linalg.norm(among - centre, axis=1)
        # Any other is further from each of the places than the centre's own nearest is.
        candidates = among[from_centre <= from_centre.min() + 2 * radius]
        distances[patch] = nearest(points[patch], candidates, 1)[0][:, 0]
    return distances
