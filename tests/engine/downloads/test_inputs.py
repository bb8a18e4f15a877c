"""`rangescope inputs` against a local server that plays all four services."""

import json
import re
import shutil
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import numpy as np
import pytest
import rasterio
from numpy.testing import assert_allclose
from planetary_computer.settings import Settings
from rasterio.transform import from_origin
from rasterio.warp import transform
from tests.support.landscape import write_raster, write_regions

from rangescope import Area, InputError, RangescopeError
from rangescope.downloads.predictors import Plan, Services
from rangescope.downloads.retries import RetryPolicy
from rangescope.downloads.sentinel import PROVIDERS
from rangescope.models.mitree import paper
from rangescope.models.mitree.config import MitreeConfig
from rangescope.models.rasters.sources import Inputs
from rangescope.surveys.places import PlaceTable

ARIZONA = 36.6812, -111.5481
SITE = PlaceTable(*(np.array([degrees]) for degrees in ARIZONA))
QUICK = RetryPolicy(timeout_seconds=2, first_pause_seconds=0.001)
RECORDED = {
    "planetary-computer": "planetary-computer_sentinel-2-l2a.json",
    "earth-search": "earth-search_sentinel-2-c1-l2a.json",
}
RED_GREEN_BLUE_NIR = [4, 3, 2, 8]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        """One item a page."""
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.makes_trouble():
            return
        self.server.searches.append(body)
        page = body.get("token", 0)
        link = {
            "rel": "next",
            "method": "POST",
            "href": f"{self.server.url}/search",
            "body": body | {"token": page + 1},
        }
        links = [link] if page + 1 < len(self.server.items) else []
        self.reply(200, json.dumps({"features": self.server.items[page : page + 1], "links": links}).encode())

    def do_GET(self):
        address = urlsplit(self.path)
        path = self.server.folder / address.path.lstrip("/")
        self.server.asked.append(address.path)
        if self.makes_trouble():
            return
        if address.path == "/token/sentinel2l2a01/sentinel2-l2":
            return self.reply(200, b'{"token": "sig=open", "msft:expiry": "2100-01-01T00:00:00Z"}')
        unsigned = self.server.needs_token and address.path.startswith("/scene") and address.query != "sig=open"
        if unsigned or not path.is_file():
            return self.reply(404, b"")
        content = path.read_bytes()
        if part := re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", "")):
            first, last = int(part[1]), min(int(part[2]), len(content) - 1)
            return self.reply(206, content[first : last + 1], {"Content-Range": f"bytes {first}-{last}/{len(content)}"})
        self.reply(
            200, content[: len(content) // 2] if path.name == self.server.cut_short else content, length=len(content)
        )

    do_HEAD = do_GET

    def makes_trouble(self):
        for part, troubles in self.server.troubles.items():
            if part in self.path and troubles:
                trouble = troubles.pop(0)
                if trouble == "silence":
                    self.server.closing.wait(30)
                else:
                    self.reply(trouble, b"", {"Retry-After": 0})
                return True
        return False

    def reply(self, status, content, headers=None, length=None):
        self.send_response(status)
        for name, value in {
            "Content-Length": length or len(content),
            "Accept-Ranges": "bytes",
            **(headers or {}),
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    folder = tmp_path / "served"
    folder.mkdir()
    climate = np.arange(1, 20, dtype=np.float32)[:, None, None] * np.ones((30, 30), np.float32)
    write_raster(folder / "tile_15_wc2.1_30s_bio.tif", climate, "EPSG:4326", from_origin(-120, 60, 1, 1))
    for number, name in enumerate(
        [
            "BDTICM_M",
            *(f"{one}_M_sl3" for one in ("BLDFIE", "CECSOL", "CLYPPT", "ORCDRC", "PHIHOX", "SLTPPT", "SNDPPT")),
        ]
    ):
        soil = np.full((1, 480, 480), 10 + number, np.int16)
        write_raster(
            folder / f"{name}_250m_ll.tif", soil, "EPSG:4326", from_origin(-112, 37, 1 / 480, 1 / 480), nodata=-1
        )
    (tmp_path / "shapes").mkdir()
    write_regions(tmp_path / "shapes/us_eco_l4_no_st.shp", west=-113)
    shutil.make_archive(folder / "us_eco_l4", "zip", tmp_path / "shapes")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as made:
        made.url, made.folder = f"http://127.0.0.1:{made.server_port}", folder
        made.items, made.searches, made.asked = [], [], []
        made.needs_token = False
        made.cut_short = None
        made.troubles = {}  # by part of an address: what its next requests get, a status or "silence"
        made.closing = threading.Event()
        monkeypatch.setattr(Settings.get(), "sas_url", f"{made.url}/token")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        threading.Thread(target=made.serve_forever, args=(0.01,), daemon=True).start()
        yield made
        made.closing.set()
        made.shutdown()


def offer(server, provider, pixels, item=None, *, clouds=5, obscured=False, baseline="05.10"):
    """Serve four bands as a scene that lies over the Arizona site, described by a STAC item."""
    scene, names = f"scene{len(server.items)}", (*PROVIDERS[provider].bands, PROVIDERS[provider].classes)
    (x,), (y,) = transform("EPSG:4326", "EPSG:32612", ARIZONA[1:], ARIZONA[:1])
    # Mirrored outwards, since the downloader wants whole squares around the site.
    layers = [
        *np.pad(pixels, ((0, 0), (128, 128), (128, 128)), "reflect"),
        np.full((256, 256), 9 if obscured else 5, np.uint8),
    ]
    item = json.loads(json.dumps(item or {"properties": {}, "assets": {name: {} for name in names}}))
    for name, layer in zip(names, layers, strict=True):
        metres = 5120 / len(layer)
        write_raster(
            server.folder / f"{scene}_{name}.tif",
            layer[None],
            "EPSG:32612",
            from_origin(x - 2560, y + 2560, metres, metres),
        )
        item["assets"][name]["href"] = f"{server.url}/{scene}_{name}.tif"
    item["properties"] |= {"eo:cloud_cover": clouds, "s2:processing_baseline": baseline}
    server.items.append(item | {"id": scene})
    server.needs_token = provider == "planetary-computer"


def plan(server, folder, provider="earth-search", where=SITE):
    services = Services(
        replace(PROVIDERS[provider], url=server.url), server.url, server.url, f"{server.url}/us_eco_l4.zip", QUICK
    )
    return Plan(folder, where, "summer", 2022, services)


def chips_from(description):
    config = MitreeConfig(1, "summer", tuple(paper.SHAPES.values()), ("21",), "III")
    return Inputs.fitting(description, config.needs).cut(SITE.lat, SITE.lon)


def flat(value):
    return np.full((4, 256, 256), value, np.uint16) + np.arange(4, dtype=np.uint16)[:, None, None]


@pytest.mark.parametrize("provider", list(PROVIDERS))
def test_the_clearest_scene_is_found_through_paging_and_signing(server, tmp_path, provider):
    for value, clouds, obscured in ((3000, 9, False), (7000, 1, True), (2000, 4, False)):
        offer(server, provider, flat(value), clouds=clouds, obscured=obscured)
    planned = plan(server, tmp_path / "out", provider)
    assert not server.asked and not server.searches and all(part.estimated_bytes > 0 for part in planned.parts)
    chips = chips_from(planned.run()[0])
    assert_allclose(chips.rasters["image"][0].mean(axis=(1, 2)), [2000, 2001, 2002, 2003])
    assert_allclose(chips.rasters["soil"][0, :, 0, 0], 10 + np.arange(8))
    assert_allclose(chips.rasters["climate"].ravel(), np.arange(1, 20))
    assert chips.ecoregions.tolist() == ["21"]
    assert server.searches[0]["query"] == {"eo:cloud_cover": {"lt": 20}} and server.searches[0]["datetime"].startswith(
        "2022-06-01"
    )


@pytest.mark.parametrize("provider", list(PROVIDERS))
@pytest.mark.parametrize(
    ("patch", "baseline", "added"),
    [("patch_33188", "02.12", 1000), ("patch_8845", "05.10", 0)],
    ids=["before the offset", "with the offset"],
)
def test_real_items_and_pixels_end_up_with_one_offset(shared, server, tmp_path, provider, patch, baseline, added):
    item = json.loads((shared / "formats/stac" / RECORDED[provider]).read_text())["features"][0]
    with rasterio.open(shared / f"formats/sentinel2/{patch}.tif") as raster:
        pixels = raster.read(RED_GREEN_BLUE_NIR)
    offer(server, provider, pixels, item, baseline=baseline)
    image = chips_from(plan(server, tmp_path / "out", provider).run()[0]).rasters["image"][0]
    assert_allclose(image.mean(axis=(1, 2)), pixels[:, 96:160, 96:160].mean(axis=(1, 2)) + added, rtol=0.02)


def test_a_cut_connection_leaves_no_partial_file_and_a_second_run_resumes(server, tmp_path):
    offer(server, "earth-search", flat(2000))
    server.cut_short = "us_eco_l4.zip"
    with pytest.raises(RangescopeError, match="connection was cut"):
        plan(server, tmp_path / "out").run()
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == [
        "sentinel2-summer-2022",
        "soilgrids",
        "worldclim",
    ]
    server.cut_short, server.asked[:] = None, []
    assert chips_from(plan(server, tmp_path / "out").run()[0]).covered().all()
    assert server.asked == ["/us_eco_l4.zip"]


def test_clouds_everywhere_and_areas_too_large(server, tmp_path):
    offer(server, "earth-search", flat(7000), obscured=True)
    with pytest.raises(RangescopeError, match="No clear imagery"):
        plan(server, tmp_path / "out").run()
    with pytest.raises(InputError, match="too large"):
        plan(server, tmp_path / "out", where=Area.find("Russia"))
    assert (
        len(
            plan(server, tmp_path / "out", where=Area.from_ring("", [36.61, 36.61, 36.79], [-111.59, -111.51, -111.51]))
            .parts[0]
            .steps
        )
        == 2
    )


def image_means(server, folder, provider="earth-search"):
    return chips_from(plan(server, folder, provider).run()[0]).rasters["image"][0].mean(axis=(1, 2))


def test_dark_pixels_do_not_decide_the_offset(server, tmp_path):
    pixels = flat(2000)
    pixels[2, ::20] = 750
    offer(server, "planetary-computer", pixels)
    assert image_means(server, tmp_path / "out", "planetary-computer")[0] == pytest.approx(2000)


@pytest.mark.parametrize("flaw", ["unlisted asset", "missing file", "local file", "no baseline", "offset removed"])
def test_a_flawed_scene_gives_way_to_the_next(server, tmp_path, flaw):
    offer(server, "earth-search", flat(300 if flaw == "offset removed" else 5000), clouds=1)
    offer(server, "earth-search", flat(2000), clouds=2)
    flawed = server.items[0]
    if flaw == "unlisted asset":
        del flawed["assets"]["nir"]
    elif flaw == "missing file":
        (server.folder / "scene0_nir.tif").unlink()
    elif flaw == "local file":
        flawed["assets"]["nir"]["href"] = str(server.folder / "scene0_nir.tif")
    elif flaw == "no baseline":
        del flawed["properties"]["s2:processing_baseline"]
    assert image_means(server, tmp_path / "out")[0] == pytest.approx(2000)


def test_busy_services_are_asked_again(server, tmp_path):
    offer(server, "planetary-computer", flat(2000))
    server.troubles = {part: [429, 503] for part in ("/search", "_B04", "_SCL", "CECSOL", "wc2.1", "us_eco")}
    server.troubles["/token"] = [429] * 9
    assert image_means(server, tmp_path / "out", "planetary-computer")[0] == pytest.approx(2000)
    assert not any(server.troubles.values())


def test_silent_services_are_asked_again(server, tmp_path):
    offer(server, "planetary-computer", flat(2000))
    server.troubles = {part: ["silence"] for part in ("/search", "/token", "_B03", "CECSOL", "wc2.1")}
    assert image_means(server, tmp_path / "out", "planetary-computer")[0] == pytest.approx(2000)
    assert not any(server.troubles.values())


@pytest.mark.parametrize("down", ["/search", "_nir"])
def test_a_service_that_is_down_is_not_taken_for_clouds(server, tmp_path, down):
    offer(server, "earth-search", flat(2000))
    server.troubles = {down: [503] * 1000}
    with pytest.raises(RangescopeError, match=r"Sentinel-2 imagery lacks .* run it again"):
        plan(server, tmp_path / "out").run()
    assert (tmp_path / "out/us_eco_l4.zip").exists() and not list((tmp_path / "out").glob("*.toml"))
    server.troubles = {}
    assert image_means(server, tmp_path / "out")[0] == pytest.approx(2000)


def test_a_year_that_the_provider_lacks_is_named_before_anything_else_is_fetched(server, tmp_path):
    planned = plan(server, tmp_path / "out")
    assert "lack most scenes of 2022" in planned.notes[-1]
    with pytest.raises(RangescopeError, match="another provider"):
        planned.run()
    assert not server.asked
