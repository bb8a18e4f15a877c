"""The numbers that describe a piece of ground. Each is from 0 to 1, so a larger piece has the mean of its parts."""

import numpy as np

# Elevation is shared between the two bands around it, so a cell keeps its peaks and its valleys apart.
BANDS_M = np.array(
    [-450, 0, 150, 300, 500, 750, 1000, 1250, 1500, 1800, 2100, 2400, 2800, 3200, 3600, 4000, 4500, 5000, 6500],
    dtype=np.float32,
)
# Each kind of cover, and its classes in MODIS's IGBP legend.
COVERS = {
    "conifer forest": (1, 3),
    "evergreen broadleaf forest": (2,),
    "deciduous or mixed forest": (4, 5),
    "open forest": (8,),
    "savanna or scattered trees": (9,),
    "shrubland": (6, 7),
    "grassland": (10,),
    "wetland": (11,),
    "cropland": (12,),
    "mixed farmland": (14,),
    "town": (13,),
    "bare ground": (16,),
    "snow and ice": (15,),
    "open water": (0, 17),
    "land of unknown cover": (),  # islets that are too small for the map of cover
}
OPEN_WATER = list(COVERS).index("open water")
UNKNOWN_COVER = len(COVERS) - 1

# The columns of a row of features.
ELEVATION = slice(0, len(BANDS_M))
COVER = slice(ELEVATION.stop, ELEVATION.stop + len(COVERS))
PEAK_GREENNESS, LOWEST_GREENNESS, RELIEF, SHORE, COASTAL, WATERSIDE, LAND = range(COVER.stop, COVER.stop + 7)
FEATURE_COUNT = LAND + 1
FINER_FEATURES = slice(COVER.start, LAND)

# The last three nearnesses fall by a factor of e over these distances.
SHORE_KM = 5
COASTAL_KM = 30
WATERSIDE_KM = 3
FARTHEST_COAST_KM = 120
FARTHEST_WATER_KM = 12
HIGHEST_RELIEF_M = 900  # the feature is the square root of the share of this
