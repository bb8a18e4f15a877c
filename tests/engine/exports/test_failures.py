"""Whatever stops an export, the earlier file stays, and nothing partial takes its name."""

import subprocess
import sys
from contextlib import contextmanager

import pytest

from rangescope import Area, Grid, RangescopeError

GRID = Grid.from_bounds(-100, 20, -70, 50, 1)
FIGURE = {"weeks": "20-23", "bounds": (-100, 20, -70, 50), "size": (300, 200)}
EXPORTS = {
    **dict.fromkeys(["a.tif", "a.gpkg", "a.geojson"], lambda m, out, **o: m.export(out, "woothr", GRID, **o)),
    **dict.fromkeys(
        ["a.csv", "a.parquet"], lambda m, out, **o: m.export_statistics(out, "woothr", [Area.find("Delaware")], **o)
    ),
    **dict.fromkeys(
        ["a.png", "a.pdf", "a.gif", "a.mp4"], lambda m, out, **o: m.export_figure(out, "woothr", **FIGURE, **o)
    ),
    "a.txt": lambda m, out, **o: m.annotate(out.with_name("results.csv"), out, lat=40, lon=-80, **o),
    "lists": lambda m, out, **o: m.export_site_lists(out, out.with_name("sites.csv"), **o),
    "a.zarr": lambda m, out, **o: m.export_atlas(out, "woothr", GRID, **o),
}


def contents(path):
    return {file.name: file.read_bytes() for file in (path.rglob("*") if path.is_dir() else [path]) if file.is_file()}


@contextmanager
def little_room():
    """Past this size a write fails, as it does on a full disk."""
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2500, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("name", EXPORTS)
def test_a_dry_run_cancelling_and_a_full_disk(starter, tmp_path, name, capfd):
    def export(**options):
        return EXPORTS[name](starter, tmp_path / name, **options)

    def cancel(share):
        raise KeyboardInterrupt

    (tmp_path / "results.csv").write_text("Start (s),Scientific name,Confidence\n" + "0,Strix varia,0.5\n" * 200)
    (tmp_path / "sites.csv").write_text("site,lat,lon\nA,40,-80\n")
    planned = export(dry_run=True)
    assert not planned.written and not (tmp_path / name).exists()
    assert 0.1 < planned.bytes / export().bytes < 10
    earlier, names = contents(tmp_path / name), set(tmp_path.iterdir())
    with pytest.raises(RangescopeError, match="already exists"):
        export()
    with pytest.raises(KeyboardInterrupt):
        export(overwrite=True, progress=cancel)
    with capfd.disabled(), pytest.raises(RangescopeError, match="has room"), little_room():
        export(overwrite=True)
    assert contents(tmp_path / name) == earlier and set(tmp_path.iterdir()) == names


def test_a_kill(tmp_path):
    (tmp_path / "a.tif").write_text("earlier")
    code = (
        "import rangescope; rangescope.load().export('a.tif', 'barswa', overwrite=True, "
        "progress=lambda share: share > 0.01 and print(share, flush=True))"
    )
    with subprocess.Popen([sys.executable, "-c", code], cwd=tmp_path, stdout=subprocess.PIPE) as process:
        assert float(process.stdout.readline()) < 0.5
        process.kill()
    assert (tmp_path / "a.tif").read_text() == "earlier"
