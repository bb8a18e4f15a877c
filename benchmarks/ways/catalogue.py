"""The features. Each is a function that writes its inputs, at some size, into a folder and gives the task."""

import math
from dataclasses import replace

from benchmarks import everyday, jobs
from benchmarks.ways import inputs
from benchmarks.ways.tasks import Feature, Task
from rangescope.geo.viewport import Camera
from rangescope.jobs.birdnet import AnnotationJob, SiteListsJob
from rangescope.jobs.fit import FitJob
from rangescope.jobs.listing import CompareJob, ListJob
from rangescope.jobs.maps import FigureJob, GisJob
from rangescope.jobs.report import ReportJob
from rangescope.jobs.targets import TargetsJob

TYROL = 46.9, 11.2
MONTEVERDE = 10.3, -84.81
MOUNT_KENYA = -0.2, 37.3
SERENGETI = -2.3, 34.8
ANDES = -0.6, -77.9  # its richest slope
CHAFFINCH = "Fringilla coelebs"
WEEK = "22"
PARCELS_A_MILLION_CELLS = 250
RECORDS_A_PARCEL = 20


def _around(place, degrees):
    lat, lon = place
    return tuple(round(edge, 2) for edge in (lon - degrees, lat - degrees, lon + degrees, lat + degrees))


def _view(place):
    lat, lon = place
    return {"species": CHAFFINCH, "camera": Camera(lat=lat, lon=lon, zoom=108, meridian=lon)}


def _raster(folder, cells, resolution, **options):
    bounds = _around(TYROL, resolution * math.sqrt(cells) / 2)
    options |= {"bounds": bounds, "resolution": resolution, "path": str(folder / "map.tif")}
    return Task(GisJob, options, "export", "Raster", _view(TYROL))


def habitat(folder, cells):
    return _raster(folder, cells, 0.04, species=[CHAFFINCH], weeks=WEEK)


def measured(folder, cells):
    return _raster(folder, cells, 0.04, layer="measured:Elevation")


def elevation(folder, millions):
    task = _raster(folder, 10_000, 0.01, species=[CHAFFINCH], weeks=WEEK)
    return replace(task, model={"elevation": inputs.heights(folder / "heights.tif", TYROL, millions * 1e6)})


def area(folder, km2):
    reserve = inputs.reserve(folder / "reserve.gpkg", MOUNT_KENYA, km2)
    return Task(ListJob, {"area": reserve, "week": WEEK, "group": "songbirds", "sort": "special"}, "rank")


def unseen(folder, names):
    seen = inputs.own_list(folder / "life list.csv", list(jobs.opened("starter").species)[-names:])
    lat, lon = ANDES
    options = {"lat": lat, "lon": lon, "week": WEEK, "not_on_list": seen, "sort": "taxonomic"}
    return Task(ListJob, options, "rank", view={"place": ANDES})


def compare(folder, km2):
    here = inputs.reserve(folder / "here.gpkg", MOUNT_KENYA, km2)
    there = inputs.reserve(folder / "there.gpkg", SERENGETI, km2)
    return Task(CompareJob, {"area": here, "other_place": there, "week": WEEK}, "compare")


def targets(folder, count):
    special = jobs.opened("starter").ranking(MONTEVERDE, sort="special")[:count]
    return Task(TargetsJob, {"species": [row["scientific_name"] for row in special], "area": "Costa Rica"}, "search")


def _report(path, species):
    listed = inputs.own_list(path.with_suffix(".csv"), inputs.likeliest(ANDES, species))
    options = {"area": inputs.reserve(path.with_suffix(".gpkg"), ANDES, 500), "on_list": listed, "path": str(path)}
    return Task(ReportJob, options, "export", "Site report")


def report(folder, species):
    return _report(folder / "site.pdf", species)


def workbook(folder, species):
    return _report(folder / "site.xlsx", species)


def raster(folder, millions):
    overlays = [inputs.heights(folder / "heights.tif", TYROL, millions * 1e6)]
    return Task(None, {"overlays": overlays}, "lay_and_pan", view=_view(TYROL))


def vectors(folder, count):
    overlays = [inputs.parcels(folder / "parcels.gpkg", TYROL, count)]
    return Task(None, {"overlays": overlays}, "lay_and_pan", view=_view(TYROL))


def records(folder, count, suffix=".csv"):
    path = inputs.records(folder / f"records{suffix}", TYROL, count, CHAFFINCH)
    return Task(None, {"records": [path]}, "lay_and_pan", view=_view(TYROL))


def excel(folder, count):
    return records(folder, count, ".xlsx")


def figure(folder, millions):
    parcels = PARCELS_A_MILLION_CELLS * millions
    options = {
        "species": [CHAFFINCH],
        "weeks": WEEK,
        "bounds": _around(TYROL, 0.8),
        "overlays": [*raster(folder, millions).options["overlays"], *vectors(folder, parcels).options["overlays"]],
        "records": records(folder, RECORDS_A_PARCEL * parcels).options["records"],
        "path": str(folder / "figure.png"),
    }
    return Task(FigureJob, options, "export", "Figure", _view(TYROL))


def annotate(folder, files):
    results, sites = inputs.season(folder, files)
    outputs = {"path": str(folder / "checked.csv"), "summary": str(folder / "summary.csv")}
    return Task(AnnotationJob, {"results": results, "sites": sites, **outputs}, "export", "Check BirdNET results")


def season(folder, files):
    results, sites = inputs.season(folder, files)
    return Task(None, {"results": results, "sites": sites}, "open_season")


def lists(folder, count):
    options = {"sites": str(everyday.sites(folder, count, days=30)), "path": str(folder / "lists")}
    return Task(SiteListsJob, options, "export", "Lists for many sites")


def station(folder, cells):
    task = _raster(folder, cells, 0.5, species=[CHAFFINCH])
    return replace(task, model={"model": inputs.station_model(folder)})


def presences(folder, count):
    path = inputs.presences(folder / "download.csv", count)
    return Task(FitJob, {"records": path, "path": str(folder / "mine.safetensors")}, "fit")


def fit(folder, sites):
    path = inputs.survey(folder / "survey.csv", sites)
    return Task(FitJob, {"records": path, "path": str(folder / "mine.safetensors")}, "fit")


FEATURES = (
    Feature(habitat, "A week's range at 4 km", 10_000, "cells"),
    Feature(measured, "A measured layer", 100_000, "cells"),
    Feature(elevation, "A range at 1 km, on your own elevation", 4, "million cells of it"),
    Feature(area, "An area's most special songbirds", 5_000, "km²"),
    Feature(unseen, "A place's birds that a life list lacks", 1_000, "names"),
    Feature(compare, "Comparing two areas", 500, "km² each"),
    Feature(targets, "The best places in Costa Rica", 5, "targets"),
    Feature(report, "A site report as a PDF", 50, "species"),
    Feature(workbook, "A site report as a workbook", 50, "species"),
    Feature(raster, "Your raster on the map", 4, "million cells"),
    Feature(vectors, "Your polygons on the map", 1_000, "of 100 vertices"),
    Feature(records, "Your records on the map", 20_000, "rows"),
    Feature(excel, "Records from an Excel workbook", 5_000, "rows"),
    Feature(figure, "A figure with a raster, polygons and records", 4, "million cells"),
    Feature(annotate, "Annotating a season", 200, f"files of {inputs.DETECTIONS_A_FILE} rows"),
    Feature(season, "That season on the map", 200, "files"),
    Feature(lists, "Site lists, a month each", 100, "sites"),
    Feature(station, "A year's range on BirdNET 2.4's model", 200, "cells"),
    Feature(presences, "A fit to one species' presences", 300, "records"),
    Feature(fit, f"A fit to a survey of {inputs.SURVEYED_SPECIES} species", 200, "sites"),
)
