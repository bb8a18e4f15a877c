import json
import shutil
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pyogrio.raw
import pytest
import shapely

from rangescope import Area, InputError
from rangescope.geo.vector_copies import SUFFIXES, is_area_file

BOX = 10, 50, 11, 51
CORNERS = [(10, 50), (11, 50), (11, 51), (10, 51)]
KML = """<?xml version="1.0" encoding="ISO-8859-1"?><kml xmlns="http://www.opengis.net/kml/2.2"><Document>
<Placemark><name>Forêt</name><ExtendedData><Data name="owner"><value>State</value></Data></ExtendedData><Polygon>
<outerBoundaryIs><LinearRing><coordinates>10,50,0 11,50,0 11,51,0 10,51,0 10,50,0</coordinates></LinearRing>
</outerBoundaryIs></Polygon></Placemark></Document></kml>"""


def gpx(*elements):
    return f'<gpx version="1.1" xmlns="http://www.topografix.com/GPX/1/1">{"".join(elements)}</gpx>'


def points(tag, corners):
    return "".join(f'<{tag} lat="{lat}" lon="{lon}"/>' for lon, lat in corners)


def track(corners, name="Forêt"):
    return f"<trk><name>{name}</name><trkseg>{points('trkpt', corners)}</trkseg></trk>"


def write_area(folder, suffix):
    """The box, as one feature called Forêt."""
    path = folder / f"reserve{suffix}"
    if suffix == ".kml":
        path.write_bytes(KML.encode("latin-1"))
    elif suffix == ".gpx":
        path.write_text(gpx(track([*CORNERS, CORNERS[0]])), "utf-8")
    elif suffix in (".kmz", ".zip"):
        inner = folder / "inner"
        inner.mkdir()
        write_area(inner, ".kml" if suffix == ".kmz" else ".shp")
        with zipfile.ZipFile(path, "w") as archive:
            for part in inner.iterdir():
                archive.write(part, f"site/{part.name.upper()}")
                archive.writestr(f"__MACOSX/site/._{part.name}", "shadow")
        shutil.rmtree(inner)
    else:
        names = [np.array(["Forêt"], dtype=object)]
        wkb = shapely.to_wkb([shapely.box(*BOX)])
        driver = "GeoJSON" if suffix == ".json" else None
        pyogrio.raw.write(path, wkb, names, ["name"], geometry_type="Polygon", crs="EPSG:4326", driver=driver)
    return path


@pytest.fixture
def server():
    """The address of a local server, and the paths that it is asked for."""
    asked = []

    class Recorder(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

        do_HEAD = do_GET

    with HTTPServer(("127.0.0.1", 0), Recorder) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{http.server_port}", asked
        http.shutdown()


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("folder_name", ["plain", "wow!", "a.zip!b #1 50%", "GPKG;x"])
def test_every_format_opens_from_any_path(tmp_path, suffix, folder_name):
    (tmp_path / "made").mkdir()
    name = write_area(tmp_path / "made", suffix).name
    path = (tmp_path / "made").rename(tmp_path / folder_name) / name
    (area,) = Area.each_in(path)
    assert (area.name, area.bounds, area.notes) == ("Forêt", BOX, ())
    assert area.file == path
    assert is_area_file(path)


def test_a_mark_in_a_name_does_not_open_another_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_area(tmp_path, ".geojson")
    (tmp_path / "my!reserve.geojson").write_text(shapely.to_geojson(shapely.box(0, 0, 1, 1)))
    assert Area.find("my!reserve.geojson").bounds == (0, 0, 1, 1)


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("remote", [False, True])
@pytest.mark.parametrize("disguise", ["{}", "<kml/>{}", "<kml>{}</kml>", "<gpx>{}</gpx>", '{{"a": "{}"}}'])
def test_a_file_cannot_stand_for_another(tmp_path, server, suffix, remote, disguise):
    address, asked = server
    source = f"/vsicurl/{address}/reserve.geojson" if remote else write_area(tmp_path, ".geojson").as_posix()
    layer = f"<OGRVRTLayer name='reserve'><SrcDataSource>{source}</SrcDataSource></OGRVRTLayer>"
    path = tmp_path / f"disguised{suffix}"
    path.write_text(disguise.format(f"<OGRVRTDataSource>{layer}</OGRVRTDataSource>"))
    with pytest.raises(InputError, match="disguised"):
        Area.from_file(path)
    assert not asked


@pytest.mark.parametrize(("kind", "key"), [("link", "href"), ("URL", "url")])
def test_a_coordinate_system_is_never_downloaded(tmp_path, server, kind, key):
    address, asked = server
    shape = shapely.geometry.mapping(shapely.box(*BOX)) | {"crs": {"type": kind, "properties": {key: address}}}
    (tmp_path / "linked.geojson").write_text(json.dumps(shape))
    with pytest.raises(InputError, match="as a link"):
        Area.from_file(tmp_path / "linked.geojson")
    assert not asked


def test_an_address_is_not_a_path(server):
    address, asked = server
    for name in (f"{address}/a.geojson", f"/vsicurl/{address}/a.geojson"):
        with pytest.raises(InputError, match="no file"):
            Area.find(name)
    assert not asked


def test_a_gpx_loop_is_an_area_and_an_open_track_is_reported(tmp_path):
    walk = track([(0, 0), (1, 0), (2, 0.1)], "Walk")
    route = f"<rte><name>Fence</name>{points('rtept', CORNERS)}</rte>"
    (tmp_path / "both.gpx").write_text(gpx(points("wpt", CORNERS), route, walk))
    (area,) = Area.each_in(tmp_path / "both.gpx")
    assert (area.name, area.bounds) == ("Fence", BOX)
    assert "left out: 1" in area.notes[0]
    (tmp_path / "open.gpx").write_text(gpx(points("wpt", CORNERS), walk))
    with pytest.raises(InputError, match="encloses no area"):
        Area.from_file(tmp_path / "open.gpx")


def test_a_kml_field_names_the_features(tmp_path):
    assert Area.each_in(write_area(tmp_path, ".kml"), "owner")[0].name == "State"


def test_a_shapefile_without_its_prj_is_read_in_degrees_with_a_note(tmp_path):
    path = write_area(tmp_path, ".shp")
    path.with_suffix(".prj").unlink()
    area = Area.find(path)
    assert area.bounds == BOX
    assert "read as longitude and latitude" in area.notes[0]


def test_a_zip_of_tables_is_not_an_area(tmp_path):
    with zipfile.ZipFile(tmp_path / "records.zip", "w") as archive:
        archive.writestr("records.csv", "lat,lon\n1,2\n")
    assert not is_area_file(tmp_path / "records.zip")
    with pytest.raises(InputError, match="holds no shapefile"):
        Area.find(tmp_path / "records.zip")


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_file_cut_short_is_refused_by_name(tmp_path, suffix):
    path = write_area(tmp_path, suffix)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match="reserve"):
        Area.from_file(path)
