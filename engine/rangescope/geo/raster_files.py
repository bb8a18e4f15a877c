"""Opening users' rasters, each with the driver of its own format alone.

GDAL would choose a driver by a file's contents, and some, such as VRT, read other files or the network.
"""

from pathlib import Path
from typing import Any

import rasterio
from rasterio.errors import RasterioError

from rangescope.errors import InputError

_DRIVERS = {
    ".tif": "GTiff",
    ".tiff": "GTiff",
    ".jp2": "JP2OpenJPEG",
    ".img": "HFA",
    ".asc": "AAIGrid",
    ".bil": "EHdr",
    ".nc": "netCDF",
    ".png": "PNG",
    ".jpg": "JPEG",
    ".jpeg": "JPEG",
}
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


def open_raster(path: Path) -> Any:
    """A rasterio dataset, for reading. The caller closes it."""
    driver = _DRIVERS.get(path.suffix.lower())
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    if driver is None:
        raise InputError(
            f"{path.name} is not a kind of raster that Rangescope opens: {', '.join(_DRIVERS)}. Save it as a GeoTIFF."
        )
    _check_sidecars(path)
    try:
        # An absolute path cannot be taken for an address.
        raster = rasterio.open(path.absolute(), driver=driver)
    except RasterioError as error:
        raise InputError(
            f"Cannot read {path} as a raster: it is damaged, or not the format that its name says. "
            "Save it again as a GeoTIFF."
        ) from error
    if raster.get_tag_item("OVERVIEW_FILE", "OVERVIEWS"):
        raster.close()
        raise InputError(f"{path.name} names another file for its overviews. Save it again as a GeoTIFF.")
    return raster


def _check_sidecars(path: Path) -> None:
    """GDAL opens a mask or overviews that lie beside a raster with any driver."""
    for ending in (".msk", ".MSK", ".ovr", ".OVR"):
        sidecar = Path(f"{path}{ending}")
        if sidecar.is_file():
            with sidecar.open("rb") as file:
                if file.read(4) not in _TIFF_SIGNATURES:
                    raise InputError(f"{sidecar.name} is not a TIFF, as a mask or overviews must be. Move it away.")
