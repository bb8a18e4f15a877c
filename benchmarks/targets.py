"""Five targets in a country, beside a plain search of every cell and week.

python -m benchmarks.targets
"""

import time

import shapely

import rangescope
from benchmarks.timing import heading, row

TARGETS = {
    "Costa Rica": ["Resplendent Quetzal", "Three-wattled Bellbird", "Black Guan", "Snowcap", "Prong-billed Barbet"],
    "Spain": ["Spanish Imperial Eagle", "Great Bustard", "Wallcreeper", "Dupont's Lark", "Bearded Vulture"],
    "Brazil": ["Hyacinth Macaw", "Harpy Eagle", "Lear's Macaw", "Toco Toucan", "Jabiru"],
    "Indonesia": ["Wilson's Bird-of-paradise", "Maleo", "Bali Myna", "Helmeted Hornbill", "Javan Trogon"],
    "Canada": ["Snowy Owl", "Whooping Crane", "Spruce Grouse", "Atlantic Puffin", "Ivory Gull"],
}
SEARCHED_IN_FULL = ("Costa Rica",)  # a larger country takes minutes
CELL_DEGREES = 0.05


def timed(function, *arguments):
    start = time.perf_counter()
    return function(*arguments), time.perf_counter() - start


def best_cell(model, species, area):
    """The highest sum in any cell and week."""
    grid = rangescope.Grid.covering(area.bounds, CELL_DEGREES)
    lat, lon = grid.centres()
    totals = model.layer("expected", grid, species).max(axis=0).ravel()
    return totals[shapely.contains_xy(area.geometry, lon, lat)].max()


def targets(model):
    heading("Five targets in", "Seconds", "Best place", f"Every {CELL_DEGREES}° cell, seconds", "Best cell")
    for country, species in TARGETS.items():
        found, taken = timed(model.targets, species, country)
        plain = "", ""
        if country in SEARCHED_IN_FULL:
            highest, plain_seconds = timed(best_cell, model, species, rangescope.Area.find(country))
            plain = f"{plain_seconds:.1f}", f"{highest:.3f}"
        row(country, f"{taken:.2f}", f"{found.places[0].expected:.3f}", *plain)


if __name__ == "__main__":
    targets(rangescope.load(device="cpu"))
