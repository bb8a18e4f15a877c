"""The inputs of the paper, and of SatBird. The downloader fetches the same, so its files fit such a model."""

from rangescope.models.rasters.shapes import CLIMATE, IMAGE, SOIL, RasterShape

# SatBird never removed the offset that Sentinel-2 products have carried since 2022.
IMAGE_UNIT = "reflectance x 10000 + 1000"
IMAGE_CHANNELS = ("red", "green", "blue", "nir")
SOIL_UNITS = {
    "bdticm": "cm", "bldfie": "kg/m3", "cecsol": "cmol/kg", "clyppt": "%",
    "orcdrc": "g/kg", "phihox": "pH x 10", "sltppt": "%", "sndppt": "%",
}  # fmt: skip
# The first eleven are of temperature and the others of precipitation, but three of them are ratios or spreads.
CLIMATE_UNITS = {f"bio_{number}": "°C" if number <= 11 else "mm" for number in range(1, 20)}
CLIMATE_UNITS |= {"bio_3": "%", "bio_4": "°C x 100", "bio_15": "%"}
SHAPES = {
    IMAGE: RasterShape(IMAGE, IMAGE_CHANNELS, (IMAGE_UNIT,) * len(IMAGE_CHANNELS), 64, 10),
    SOIL: RasterShape(SOIL, tuple(SOIL_UNITS), tuple(SOIL_UNITS.values()), 4, 250),
    CLIMATE: RasterShape(CLIMATE, tuple(CLIMATE_UNITS), tuple(CLIMATE_UNITS.values()), 1, 0.0),
}
