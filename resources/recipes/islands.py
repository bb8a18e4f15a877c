"""The world's land, divided into the mainland and the islands that range descriptions can name."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import rasterio.features
import shapely
from rasterio.transform import from_origin
from scipy.ndimage import distance_transform_edt
from scipy.spatial import KDTree
from sources import CACHE, globe_land, natural_earth

from rangescope.geo.grid import Grid
from rangescope.geo.sphere import EARTH_RADIUS_KM, unit_vectors
from rangescope.models.limits import OFFSHORE_STEP_KM, OFFSHORE_STEPS

WORLD = Grid.from_bounds(-180, -90, 180, 90, 0.1)
MAINLAND = 0

# South, north, west and east around the centres of an island and its satellites. The first box that fits wins.
# Land that is in no box goes with the nearest named island or continent.
BOXES = {
    "IE": (51.3, 55.35, -10.8, -6.0),
    "FO": (61.3, 62.5, -7.8, -6.1),
    "GB": (49.8, 61, -8.8, 1.8),
    "IS": (63, 67, -25, -13),
    "SJ": (74, 81, 9, 34),
    "GL": (59, 84, -57, -17),
    "CY": (34.5, 35.8, 32, 34.7),
    "MT": (35.7, 36.2, 14.1, 14.7),
    "Azores": (36.8, 40, -31.5, -24.5),
    "Madeira": (32.3, 33.2, -17.4, -16.2),
    "Canaries": (27.5, 30.3, -18.3, -13.3),
    "Balearics": (38.6, 40.2, 1.1, 4.4),
    "Corsica": (41.35, 43.1, 8.5, 9.6),
    "Sardinia": (38.8, 41.35, 8.1, 9.9),
    "Sicily": (36.6, 38.9, 11.9, 15.6),
    "Crete": (34.7, 35.7, 23.4, 26.4),
    "CV": (14.7, 17.3, -25.5, -22.5),
    "BM": (32.1, 32.5, -65, -64.5),
    "Bioko": (3.1, 3.9, 8.4, 9),
    "Principe": (1.4, 1.8, 7.2, 7.6),
    "SaoTome": (-0.1, 0.5, 6.4, 6.8),
    "Annobon": (-1.6, -1.3, 5.5, 5.8),
    "Ascension": (-8.1, -7.8, -14.5, -14.2),
    "StHelena": (-16.1, -15.8, -5.9, -5.5),
    "Tristan": (-40.5, -37, -12.8, -9.7),
    "Noronha": (-4, -3.7, -32.6, -32.3),
    "Trindade": (-20.7, -20.3, -29.5, -28.7),
    "FK": (-53, -50.9, -61.6, -57.5),
    "GS": (-59.6, -53.4, -42, -26),
    "YT": (-13.1, -12.6, 44.9, 45.4),
    "KM": (-12.5, -11.3, 43.1, 44.6),
    "Aldabra": (-10.3, -9.1, 46, 47.9),
    "MG": (-25.7, -11.9, 43.1, 50.6),
    "RE": (-21.5, -20.8, 55.1, 55.9),
    "Mauritius": (-20.6, -19.7, 57.2, 57.9),
    "Rodrigues": (-19.9, -19.6, 63.2, 63.6),
    "Seychelles": (-7.3, -3.6, 52.5, 56.4),
    "Socotra": (12, 12.8, 52, 54.6),
    "Pemba": (-5.5, -4.8, 39.55, 39.9),
    "Zanzibar": (-6.5, -5.7, 39.15, 39.6),
    "Lakshadweep": (8.1, 12.5, 71.6, 74),
    "MV": (-0.8, 7.2, 72.5, 73.9),
    "IO": (-7.6, -5, 70.7, 72.7),
    "LK": (5.8, 9.9, 79.6, 82),
    "Andamans": (10.4, 14.3, 92.1, 94.4),
    "Nicobars": (6.7, 9.4, 92.6, 94),
    "CX": (-10.7, -10.3, 105.4, 105.8),
    "CC": (-12.3, -11.7, 96.7, 97),
    "Marion": (-47.1, -46.5, 37.5, 38.1),
    "Crozet": (-46.6, -45.8, 50, 52.4),
    "Kerguelen": (-50.1, -48.4, 68.3, 70.7),
    "Amsterdam": (-38.8, -37.7, 77.4, 77.7),
    "HM": (-53.3, -52.8, 72.5, 73.9),
    "Simeulue": (2.2, 3, 95.6, 96.6),
    "Nias": (0.5, 1.6, 97, 98),
    "Mentawai": (-3.4, -0.85, 98.5, 100.5),
    "Enggano": (-5.6, -5.2, 102, 102.5),
    "Sumatra": (-4, 1, 100, 102.9),
    "Bali": (-8.9, -8, 114.7, 115.7),
    "Java": (-8, -6.5, 106, 114),
    "Borneo": (-2, 3, 112, 116),
    "Lombok": (-9, -8.1, 115.8, 116.7),
    "Sumbawa": (-9.1, -8, 116.9, 119.2),
    "Sumba": (-10.4, -9.2, 118.9, 120.9),
    "Flores": (-9, -8, 119.35, 123.1),
    "Alor": (-8.6, -8.1, 123.85, 125.2),
    "Wetar": (-8.05, -7.5, 125.7, 126.9),
    "Timor": (-11, -8.7, 122.7, 127.3),
    "Tanimbar": (-8.4, -6.6, 130.6, 132.1),
    "Kai": (-6.1, -5.2, 131.9, 133.3),
    "Aru": (-7.2, -5.3, 134, 135),
    "Buru": (-3.9, -3, 125.9, 127.3),
    "Seram": (-3.9, -2.7, 127.5, 130.9),
    "Obi": (-1.9, -1.1, 127.2, 128.4),
    "Halmahera": (-0.95, 2.7, 127, 129),
    "Sula": (-2.5, -1.6, 124.2, 126.4),
    "Banggai": (-2.1, -1.15, 122.7, 123.9),
    "Sangihe": (2.6, 3.8, 125.2, 125.8),
    "Talaud": (3.7, 4.9, 126.5, 127.2),
    "Sulawesi": (-4, 0, 119.5, 122.3),
    "Palawan": (7.8, 12.35, 116.9, 120.35),
    "Mindoro": (12.3, 13.5, 120.4, 121.6),
    "Luzon": (14, 18.6, 120.3, 122.2),
    "Panay": (10.75, 11.95, 121.8, 122.8),
    "Cebu": (9.9, 11.2, 123.45, 124),
    "Negros": (9.3, 10.9, 122.4, 123.4),
    "Bohol": (9.6, 10.1, 123.9, 124.6),
    "Samar": (10.2, 12.5, 124.4, 125.8),
    "Mindanao": (6.3, 9, 121.8, 126.5),
    "Sulu": (4.6, 6.25, 119.3, 121.5),
    "TW": (21.8, 25.4, 120, 122),
    "Hainan": (18.1, 20.1, 108.6, 111.1),
    "Jeju": (33.1, 33.6, 126.1, 127),
    "Ryukyu": (24, 29.9, 122.8, 131.4),
    "Izu": (30.3, 34.85, 139, 140.4),
    "Ogasawara": (24.1, 27.8, 140.8, 142.3),
    "JP": (30.1, 44.5, 130.1, 144.5),
    "Sakhalin": (46, 54, 142, 144),
    "Kurils": (43.6, 50.8, 145.5, 156.5),
    "RajaAmpat": (-2.2, 0.1, 129.6, 131.05),
    "Biak": (-1.25, -0.6, 134.7, 136.5),
    "Yapen": (-1.95, -1.45, 135.4, 136.9),
    "NewGuinea": (-8, -3, 136, 145),
    "Manus": (-2.6, -1.8, 146.3, 148.3),
    "NewBritain": (-6.4, -4.5, 147.7, 151.9),
    "NewIreland": (-4.9, -1.3, 149.4, 153.8),
    "Dentrecasteaux": (-10.2, -8.3, 150.05, 151.4),
    "Louisiades": (-11.8, -10.5, 152, 154.4),
    "Bougainville": (-6.9, -5, 154.5, 156),
    "Choiseul": (-7.45, -6.55, 156.4, 157.6),
    "NewGeorgia": (-8.9, -7.55, 156.4, 158.3),
    "Isabel": (-8.6, -7.4, 158.3, 159.9),
    "Guadalcanal": (-10, -9.2, 159.5, 160.55),
    "Malaita": (-9.8, -8.3, 160.55, 161.7),
    "Makira": (-11, -10.1, 161.2, 162.5),
    "Rennell": (-11.9, -11.2, 159.7, 160.7),
    "SantaCruz": (-12.4, -9.7, 165.6, 169),
    "VU": (-20.4, -13, 166.4, 170.3),
    "NC": (-22.9, -19.5, 163.5, 168.2),
    "WF": (-14.4, -13.1, -178.3, -176),
    "FJ": (-21, -12.4, 176.8, -178),
    "TO": (-22.5, -15.4, -176.3, -173.6),
    "WS": (-14.2, -13.3, -172.9, -171.3),
    "AS": (-14.7, -14, -171, -168),
    "NU": (-19.2, -18.9, -170, -169.7),
    "CK": (-22.1, -8.8, -166, -157.2),
    "Society": (-18, -15.7, -154.8, -149),
    "Marquesas": (-10.7, -7.7, -141, -138.4),
    "Austral": (-28, -21.7, -155, -143.4),
    "Tuamotu": (-23.4, -14, -148.9, -134.4),
    "PN": (-25.2, -23.8, -131, -124.6),
    "TV": (-10.9, -5.5, 176, 180),
    "TK": (-9.5, -8.4, -172.6, -171.1),
    "NR": (-0.6, -0.4, 166.8, 167),
    "MH": (4.5, 14.8, 165, 172.3),
    "KI": (-11.5, 4.8, 169.4, -150),
    "PW": (6.8, 8.3, 134, 134.8),
    "Yap": (9.3, 9.7, 138, 138.3),
    "Chuuk": (6.9, 7.7, 151.4, 152.1),
    "Pohnpei": (6.7, 7.1, 157.9, 158.4),
    "Kosrae": (5.2, 5.4, 162.8, 163.1),
    "GU": (13.2, 13.7, 144.6, 145),
    "MP": (14, 20.6, 144.8, 146.1),
    "Hawaii": (18.8, 22.3, -160.6, -154.7),
    "Midway": (23, 28.6, -178.5, -161.8),
    "Tasmania": (-43.8, -39.4, 143.7, 148.6),
    "LordHowe": (-31.8, -31.4, 158.9, 159.3),
    "NF": (-29.2, -28.9, 167.8, 168.1),
    "NZ": (-47.4, -34, 166, 178.7),
    "Chatham": (-44.5, -43.5, -177, -175.7),
    "Kermadec": (-31.5, -29.1, -179, -177.7),
    "NZSub": (-52.7, -47.6, 165.7, 179.2),
    "Macquarie": (-54.9, -54.3, 158.7, 159.1),
    "KY": (19.2, 19.8, -81.5, -79.6),
    "TC": (21, 22, -72.55, -71),
    "JM": (17.6, 18.6, -78.4, -76.1),
    "CU": (20, 22.75, -85, -77.5),
    "Hispaniola": (17.5, 20.15, -74.5, -68.3),
    "BS": (20.8, 27.3, -79.4, -72.6),
    "PR": (17.8, 18.6, -68, -65.2),
    "VI": (17.6, 18.38, -65.1, -64.55),
    "VG": (18.38, 18.8, -64.85, -64.2),
    "AI": (17.85, 18.35, -63.3, -62.75),
    "KN": (17.05, 17.7, -63.3, -62.5),
    "AG": (16.95, 17.8, -61.95, -61.6),
    "MS": (16.65, 16.85, -62.3, -62.1),
    "GP": (15.8, 16.55, -61.85, -60.95),
    "DM": (15.15, 15.7, -61.55, -61.2),
    "MQ": (14.35, 14.9, -61.3, -60.75),
    "LC": (13.65, 14.15, -61.1, -60.85),
    "VC": (12.55, 13.45, -61.5, -61.05),
    "BB": (13, 13.4, -59.7, -59.4),
    "GD": (11.95, 12.55, -61.85, -61.35),
    "Tobago": (11.1, 11.4, -60.9, -60.45),
    "Trinidad": (10.1, 10.85, -61.6, -60.9),
    "ABC": (11.95, 12.65, -70.1, -68.15),
    "Cozumel": (20.25, 20.6, -87.05, -86.7),
    "SanAndres": (12.4, 13.5, -81.8, -81.3),
    "Galapagos": (-1.5, 1.7, -92.1, -89.2),
    "Cocos": (5.4, 5.6, -87.2, -86.9),
    "Revillagigedo": (18.2, 19.4, -114.9, -110.7),
    "Guadalupe": (28.8, 29.3, -118.5, -118.1),
    "TresMarias": (21.2, 21.8, -106.8, -106.1),
    "JuanFernandez": (-33.9, -33.5, -81, -78.7),
    "Easter": (-27.3, -27, -109.5, -109.2),
    "Aleutians": (51, 55.4, 165.6, -165),
    "Bering": (56.4, 63.9, -173.2, -168.5),
}
NUMBERS = {name: number for number, name in enumerate(BOXES, MAINLAND + 1)}
GROUPS = {
    "PH": "Luzon Mindoro Palawan Negros Panay Cebu Bohol Samar Mindanao Sulu",
    "SB": "Choiseul Isabel NewGeorgia Guadalcanal Malaita Makira Rennell SantaCruz",
    "PF": "Society Marquesas Tuamotu Austral",
    "FM": "Yap Chuuk Pohnpei Kosrae",
    "TT": "Trinidad Tobago",
    "GAntilles": "CU Hispaniola JM PR",
    "LAntilles": "AI KN AG MS GP DM MQ LC VC BB GD",
    "Sundas": "Sumatra Java Bali Borneo",
    "LSundas": "Lombok Sumbawa Flores Sumba Alor Timor Wetar Tanimbar",
    "Moluccas": "Halmahera Obi Buru Seram",
    "Bismarcks": "NewBritain NewIreland Manus",
    "Med": "Balearics Corsica Sardinia Sicily Crete CY MT",
    "Micronesia": "PW Yap Chuuk Pohnpei Kosrae GU MP MH NR KI",
    "Polynesia": "TO WS AS CK NU WF TV TK Society Marquesas Tuamotu Austral",
}
_CONTINENTS = {"North America": "NAM", "South America": "SAM", "Africa": "AFR", "Europe": "EURASIA", "Asia": "EURASIA"}
_CONTINENT_SQUARE_DEGREES = 680  # Greenland has less, and Australia more
_OUTLYING_CELLS = 3
_TRANSFORM = from_origin(WORLD.west, WORLD.north, WORLD.resolution, WORLD.resolution)


@dataclass(frozen=True)
class Land:
    """Rasters on the WORLD grid. A cell at sea has the island and the country of the nearest land."""

    island: np.ndarray
    offshore: np.ndarray  # in steps of OFFSHORE_STEP_KM
    is_outlying: np.ndarray  # far from any named land
    country: np.ndarray  # a position in the next two
    country_codes: np.ndarray
    continents: np.ndarray


def in_box(lat: np.ndarray, lon: np.ndarray, box: tuple[float, ...]) -> np.ndarray:
    south, north, west, east = box
    width = east - west if east >= west else east - west + 360
    return (lat >= south) & (lat <= north) & ((lon - west) % 360 <= width)


@cache
def land() -> Land:
    path = CACHE / "islands.npz"
    if not path.exists():
        np.savez_compressed(path, **vars(_divide_land()))
    with np.load(path) as arrays:
        return Land(**arrays)


def _divide_land() -> Land:
    polygons = shapely.get_parts(natural_earth("10m_land")[0])
    # Natural Earth marks 0 N 0 E with an island that does not exist.
    polygons = polygons[~shapely.intersects(polygons, shapely.Point(0, 0))]
    lon, lat = shapely.get_coordinates(shapely.centroid(polygons)).T
    numbers = np.full(len(polygons), -1)
    for name, box in reversed(BOXES.items()):
        numbers[in_box(lat, lon, box)] = NUMBERS[name]
    numbers[shapely.area(polygons) > _CONTINENT_SQUARE_DEGREES] = MAINLAND
    # Arctic Canada and Russia are nearer to Greenland and Svalbard in places, but share the mainland's birds.
    numbers[(numbers < 0) & (lat > 68) & (np.abs(lon) > 50)] = MAINLAND
    named = _rasterise(polygons[numbers >= 0], numbers[numbers >= 0])
    dry = (_rasterise(polygons, np.zeros(len(polygons), int)) == 0) | globe_land(WORLD.rows)

    lat, lon = (degrees.reshape(WORLD.shape) for degrees in WORLD.centres())
    for name, box in BOXES.items():
        if not (named == NUMBERS[name]).any():  # too small for Natural Earth
            named[dry & in_box(lat, lon, box)] = NUMBERS[name]
    # Unnamed land joins its nearest neighbour first, so that the sea around it follows it.
    island = _nearest(np.where(dry, _nearest(named), -1))

    is_outlying = (distance_transform_edt(named < 0) > _OUTLYING_CELLS) & (island != MAINLAND)

    shapes, (codes, continents) = natural_earth("10m_admin_0_countries", "ISO_A2_EH", "CONTINENT")
    codes = np.append(codes, "GF").astype(str)
    continents = np.array([_CONTINENTS.get(name, "") for name in [*continents, "South America"]])
    country = _nearest(_rasterise(shapes, np.arange(len(shapes))))
    country[(codes[country] == "FR") & (lon < -40) & (lat < 10) & (lat > 0)] = len(codes) - 1
    return Land(
        island.astype(np.uint8), _offshore(dry, lat, lon), is_outlying, country.astype(np.int16), codes, continents
    )


def _rasterise(polygons: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """-1 at sea. A cell that two polygons touch goes to the one at its centre."""
    raster = np.full(WORLD.shape, -1, np.int32)
    for all_touched in (True, False):
        shapes = zip(polygons, numbers.tolist(), strict=True)
        rasterio.features.rasterize(shapes, out=raster, transform=_TRANSFORM, all_touched=all_touched)
    return raster


def _nearest(numbers: np.ndarray) -> np.ndarray:
    """With each -1 replaced by the nearest other number, across 180 degrees too."""
    margin = WORLD.columns // 12
    wrapped = np.pad(numbers, ((0, 0), (margin, margin)), mode="wrap")
    rows, columns = distance_transform_edt(wrapped < 0, return_distances=False, return_indices=True)
    return wrapped[rows, columns][:, margin:-margin]


def _offshore(dry: np.ndarray, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
    reach = OFFSHORE_STEPS * OFFSHORE_STEP_KM
    shore = dry & (distance_transform_edt(dry) < 2)
    near = ~dry & (distance_transform_edt(~dry) * 11 * np.cos(np.radians(lat)) < reach)
    tree = KDTree(unit_vectors(lat[shore], lon[shore]) * EARTH_RADIUS_KM)
    km = np.where(dry, 0.0, reach)
    km[near] = tree.query(unit_vectors(lat[near], lon[near]) * EARTH_RADIUS_KM, distance_upper_bound=reach)[0]
    return np.ceil(km.clip(0, reach) / OFFSHORE_STEP_KM).astype(np.uint8)
