"""Sentinel-2 L2A imagery through STAC, as four bands with SatBird's +1000 offset."""

import re
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import rasterio
from rasterio._err import CPLE_BaseError
from rasterio.errors import RasterioError
from rasterio.warp import transform_bounds
from rasterio.windows import Window, from_bounds

from rangescope.downloads.retries import RetryPolicy
from rangescope.errors import DownloadError, MissingPackageError

Box = tuple[float, float, float, float]
Item = dict[str, Any]  # of STAC

RASTER_ERRORS = (RasterioError, CPLE_BaseError)
_OFFSET = 1000
_FIRST_BASELINE_WITH_OFFSET = 4.0
_DARKEST_MEDIAN_WITH_OFFSET = 800
_MAX_SCENE_CLOUD = 20  # per cent
_MAX_LOCAL_CLOUD = 0.1
_SCENES_TRIED = 8
# No data, defective, cloud shadow, cloud of medium and high probability, and cirrus
_OBSCURED_CLASSES = (0, 1, 3, 8, 9, 10)
_TOKEN_MARGIN_SECONDS = 120


@dataclass(frozen=True)
class Provider:
    url: str
    collection: str
    bands: tuple[str, ...]  # red, green, blue, near infrared
    classes: str
    container: tuple[str, str] | None = None  # whose token signs each address
    sparse_years: tuple[int, ...] = ()  # of which it is known to lack most scenes


PROVIDERS = {
    "planetary-computer": Provider(
        url="https://planetarycomputer.microsoft.com/api/stac/v1",
        collection="sentinel-2-l2a",
        bands=("B04", "B03", "B02", "B08"),
        classes="SCL",
        container=("sentinel2l2a01", "sentinel2-l2"),
    ),
    # Not its older collection, whose metadata cannot be trusted on whether the offset is there.
    "earth-search": Provider(
        url="https://earth-search.aws.element84.com/v1",
        collection="sentinel-2-c1-l2a",
        bands=("red", "green", "blue", "nir"),
        classes="scl",
        sparse_years=(2017, 2018, 2019, 2022),
    ),
}


@dataclass(frozen=True)
class Scene:
    pixels: Any  # uint16 [4, rows, columns]; 0 where nothing can be seen
    crs: Any
    transform: Any
    name: str


class Imagery:
    """One provider's scenes."""

    def __init__(self, provider: Provider, retries: RetryPolicy) -> None:
        self._provider = provider
        self._retries = retries
        self._token: Any = None

    def clearest_scene(self, box: Box, period: str) -> Scene | None:
        """The least cloudy scene that is whole, and clear within the box itself. None if there is no such scene.

        If there is none because some were out of reach, that is an error, since a later run may get them.
        """
        failure = None
        for item in self._search(box, period):
            addresses = self._addresses(item)
            baseline = _baseline(item)
            if not addresses or baseline is None:
                continue
            try:
                if scene := _read(item["id"], addresses, baseline, box):
                    return scene
            except RASTER_ERRORS:
                _forget_failures(addresses)
                if not any(map(self._retries.is_gone, addresses)):
                    # GDAL's own message would show the token.
                    failure = DownloadError(f"The scene {item['id']} could not be read")
        if failure:
            raise failure
        return None

    def _search(self, box: Box, period: str) -> list[Item]:
        try:
            from pystac_client import ItemSearch
            from pystac_client.exceptions import APIError
            from pystac_client.stac_api_io import StacApiIO
        except ImportError:
            raise MissingPackageError.needed_for("Imagery", "pystac-client", "planetary-computer") from None
        connection = StacApiIO(max_retries=self._retries.retry())
        connection.update(timeout=self._retries.timeout_seconds)
        try:
            search = ItemSearch(
                f"{self._provider.url}/search",
                stac_io=connection,
                collections=[self._provider.collection],
                bbox=box,
                datetime=period,
                query={"eo:cloud_cover": {"lt": _MAX_SCENE_CLOUD}},
            )
            items = list(search.items_as_dicts())
        except (APIError, ValueError) as error:
            cause = getattr(error, "status_code", None) or "no usable answer"
            raise DownloadError(f"The search of {self._provider.url} failed ({cause})") from error
        finally:
            connection.session.close()
        items.sort(key=lambda item: item["properties"].get("eo:cloud_cover", _MAX_SCENE_CLOUD))
        return items[:_SCENES_TRIED]

    def _addresses(self, item: Item) -> list[str]:
        """Of the four bands and then the classes. Empty if the item lacks any, or names one that is not on the web."""
        assets = item.get("assets", {})
        addresses = [assets.get(name, {}).get("href", "") for name in (*self._provider.bands, self._provider.classes)]
        if not all(address.startswith(("https://", "http://")) for address in addresses):
            return []
        return [self._signed(address) for address in addresses]

    def _signed(self, address: str) -> str:
        if self._provider.container is None:
            return address
        if self._token is None or self._token.ttl() < _TOKEN_MARGIN_SECONDS:
            self._token = self._new_token(*self._provider.container)
        return str(self._token.sign(address).href)

    def _new_token(self, account: str, container: str) -> Any:
        """The package's own `get_token` has no timeout, so it would wait on a silent service for ever."""
        try:
            from planetary_computer.sas import SASToken
            from planetary_computer.settings import Settings
        except ImportError:
            raise MissingPackageError.needed_for("This provider", "planetary-computer") from None
        settings = Settings.get()
        headers = {"Ocp-Apim-Subscription-Key": settings.subscription_key} if settings.subscription_key else {}
        with self._retries.session() as session:
            url = f"{settings.sas_url}/{account}/{container}"
            response = session.get(url, headers=headers, timeout=self._retries.timeout_seconds)
        response.raise_for_status()
        try:
            return SASToken(**response.json())
        except (ValueError, TypeError) as error:
            raise DownloadError(f"{settings.sas_url} gave no token") from error


def _forget_failures(addresses: list[str]) -> None:
    """GDAL remembers that a file failed, and would not ask again for the next square. Opening it uncached ends that."""
    with rasterio.Env(CPL_VSIL_CURL_NON_CACHED="/vsicurl/"):
        for address in addresses:
            with suppress(*RASTER_ERRORS):
                rasterio.open(address, driver="GTiff").close()


def _baseline(item: Item) -> float | None:
    """The version of the processing. It tells of the offset, and the date does not, since old scenes are redone."""
    properties = item["properties"]
    stated = properties.get("s2:processing_baseline") or properties.get("processing:version") or ""
    found = re.fullmatch(r"(\d\d?)\.(\d+)", str(stated))
    found = found or re.search(r"_N(\d\d)(\d\d)_", properties.get("s2:product_uri", ""))
    return float(f"{found[1]}.{found[2]}") if found else None


def _read(name: str, addresses: list[str], baseline: float, box: Box) -> Scene | None:
    """None if the box is not clear, or if the pixels belie the baseline."""
    *band_addresses, classes_address = addresses
    with ExitStack() as stack:

        def opened(address: str) -> Any:
            return stack.enter_context(rasterio.open(address, driver="GTiff"))

        first = opened(band_addresses[0])
        exact = from_bounds(*transform_bounds("EPSG:4326", first.crs, *box), first.transform)
        window = Window(*map(round, exact.flatten()))

        classes = opened(classes_address)
        seen = classes.read(
            1,
            window=classes.window(*first.window_bounds(window)),
            out_shape=(window.height, window.width),
            boundless=True,
            fill_value=0,
        )
        obscured = np.isin(seen, _OBSCURED_CLASSES)
        if obscured.mean() > _MAX_LOCAL_CLOUD:
            return None

        bands = [first, *map(opened, band_addresses[1:])]
        pixels = np.stack([band.read(1, window=window, boundless=True, fill_value=0) for band in bands])
        missing = obscured | (pixels == 0).all(axis=0)
        if missing.mean() > _MAX_LOCAL_CLOUD:
            return None
        if baseline < _FIRST_BASELINE_WITH_OFFSET:
            pixels = np.minimum(pixels, np.iinfo(np.uint16).max - _OFFSET) + _OFFSET
        elif np.median(pixels[2][~missing]) < _DARKEST_MEDIAN_WITH_OFFSET:
            return None  # someone has taken the offset out, or the scene is spoiled
        pixels = np.where(missing, 0, np.maximum(pixels, 1)).astype(np.uint16)
        return Scene(pixels, first.crs, first.window_transform(window), name)
