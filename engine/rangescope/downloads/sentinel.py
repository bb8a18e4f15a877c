"""Sentinel-2 L2A imagery through STAC, as four bands with SatBird's +1000 offset."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import numpy as np
import rasterio
from rasterio.warp import transform_bounds
from rasterio.windows import Window, from_bounds

from rangescope.errors import DownloadError, MissingPackageError

Box = tuple[float, float, float, float]

_OFFSET = 1000
_MAX_SCENE_CLOUD = 20  # per cent
_MAX_LOCAL_CLOUD = 0.1
_SCENES_TRIED = 8
# No data, defective, cloud shadow, cloud of medium and high probability, and cirrus
_OBSCURED_CLASSES = (0, 1, 3, 8, 9, 10)


@dataclass(frozen=True)
class Provider:
    url: str
    collection: str
    bands: tuple[str, ...]  # red, green, blue, near infrared
    classes: str
    container: tuple[str, str] | None = None  # whose token signs each address


PROVIDERS = {
    "planetary-computer": Provider(
        "https://planetarycomputer.microsoft.com/api/stac/v1",
        "sentinel-2-l2a",
        ("B04", "B03", "B02", "B08"),
        "SCL",
        ("sentinel2l2a01", "sentinel2-l2"),
    ),
    # Not its older collection, whose metadata cannot be trusted on whether the offset is there.
    "earth-search": Provider(
        "https://earth-search.aws.element84.com/v1", "sentinel-2-c1-l2a", ("red", "green", "blue", "nir"), "scl"
    ),
}


@dataclass(frozen=True)
class Scene:
    pixels: Any  # uint16 [4, rows, columns]; 0 where nothing can be seen
    crs: Any
    transform: Any
    name: str


def clearest_scene(provider: Provider, box: Box, period: str) -> Scene | None:
    """The least cloudy scene that is also clear within the box itself."""
    for item in _search(provider, box, period):
        if scene := _read(provider, item, box):
            return scene
    return None


def _search(provider: Provider, box: Box, period: str) -> Iterator[Any]:
    try:
        from pystac_client import ItemSearch
        from pystac_client.exceptions import APIError
    except ImportError:
        raise MissingPackageError.needed_for("Imagery", "pystac-client", "planetary-computer") from None
    clouds = {"eo:cloud_cover": {"lt": _MAX_SCENE_CLOUD}}
    try:
        search = ItemSearch(
            f"{provider.url}/search", collections=[provider.collection], bbox=box, datetime=period, query=clouds
        )
        items = list(search.items_as_dicts())
    except (APIError, ValueError) as error:
        raise DownloadError(f"The search of {provider.url} failed: {error}. Run the command again to go on.") from error
    return iter(sorted(items, key=lambda item: item["properties"]["eo:cloud_cover"])[:_SCENES_TRIED])


def _read(provider: Provider, item: Any, box: Box) -> Scene | None:
    with ExitStack() as stack:

        def opened(asset: str) -> Any:
            return stack.enter_context(rasterio.open(_signed(provider, item["assets"][asset]["href"])))

        first, classes = opened(provider.bands[0]), opened(provider.classes)
        window = from_bounds(*transform_bounds("EPSG:4326", first.crs, *box), first.transform)
        window = Window(*map(round, window.flatten()))
        bounds, shape = first.window_bounds(window), (window.height, window.width)
        seen = classes.read(1, window=classes.window(*bounds), out_shape=shape, boundless=True, fill_value=0)
        obscured = np.isin(seen, _OBSCURED_CLASSES)
        if obscured.mean() > _MAX_LOCAL_CLOUD:
            return None
        bands = [first, *map(opened, provider.bands[1:])]
        pixels = np.stack([band.read(1, window=window, boundless=True, fill_value=0) for band in bands])
        missing = obscured | (pixels == 0).all(axis=0)
        if not _has_offset(item, pixels[2][~missing]):
            pixels = np.minimum(pixels, 65_535 - _OFFSET) + _OFFSET
        return Scene(
            np.where(missing, 0, np.maximum(pixels, 1)).astype(np.uint16),
            first.crs,
            first.window_transform(window),
            item["id"],
        )


def _has_offset(item: Any, blue: Any) -> bool:
    """By the processing baseline, not the date, since old scenes have been reprocessed.

    Some providers remove it without saying so. With it, hardly a pixel can be far below 1000.
    """
    return float(item["properties"]["s2:processing_baseline"]) >= 4 and bool((blue < 0.8 * _OFFSET).mean() < 0.02)


def _signed(provider: Provider, address: str) -> str:
    if not address.startswith(("https://", "http://")):
        raise DownloadError(f"{provider.url} named a file that is not on the web: {address}")
    if provider.container is None:
        return address
    from planetary_computer.sas import get_token

    return str(get_token(*provider.container, retry_total=2).sign(address).href)
