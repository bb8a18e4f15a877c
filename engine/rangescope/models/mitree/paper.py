"""The inputs of the paper, and of SatBird. The downloader fetches the same, so its files fit such a model."""

from rangescope.models.rasters.shapes import CLIMATE, IMAGE, SOIL, RasterShape

# SatBird never removed the offset that Sentinel-2 products have carried since 2022.
IMAGE_UNIT = "reflectance x 10000 + 1000"
IMAGE_CHANNELS = ("red", "green", "blue", "nir")
SOIL_UNITS = {
    "bdticm": "cm", "bldfie": "kg/m3", "cecsol": "cmol/kg", "clyppt": "%",
    "orcdrc": "g/kg", "phihox": "pH x 10", "sltppt": "%", "sndppt": "%",
}  # fmt: skip
CLIMATE_UNITS = {
    f"bio_{number}": "%" if number in (3, 15) else "°C x 100" if number == 4 else "°C" if number < 12 else "mm"
    for number in range(1, 20)
}
SHAPES = {
    IMAGE: RasterShape(IMAGE, IMAGE_CHANNELS, (IMAGE_UNIT,) * len(IMAGE_CHANNELS), 64, 10),
    SOIL: RasterShape(SOIL, tuple(SOIL_UNITS), tuple(SOIL_UNITS.values()), 4, 250),
    CLIMATE: RasterShape(CLIMATE, tuple(CLIMATE_UNITS), tuple(CLIMATE_UNITS.values()), 1, 0.0),
}
