import re
import socket
from dataclasses import replace

import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rangescope
from rangescope import ModelError, RangescopeError
from rangescope.downloads.models import download_model, import_model
from rangescope.models.registry import catalogue, listing

NAME = "birdnet-3.0.4"


def test_the_catalogue_agrees_with_the_published_sizes_and_hashes(shared):
    notes = (shared / "notes/geomodel.md").read_text("utf-8")
    for release in catalogue.RELEASES.values():
        for asset in (release.model, release.labels):
            assert re.search(rf"{asset.url.rpartition('_')[2]} \| {asset.size:,} \| {asset.sha256}", notes)
    assert catalogue.RELEASES[NAME].model.url == (
        "https://github.com/birdnet-team/geomodel/releases/download/v3.0.4/"
        "BirdNET%2B_Geomodel_V3.0.4_Global_14K_FP32.onnx"
    )


def test_a_download_opens_by_name_until_it_is_removed(releases, release_path):
    with pytest.raises(ModelError, match=f"{NAME} is not downloaded"):
        rangescope.load(NAME)
    assert listing.entry(NAME).status == "not downloaded" and not releases.asked
    shares = []
    download_model(releases.release, shares.append)
    assert shares == sorted(shares) and len(shares) > 100 and shares[-1] == 1
    model = rangescope.load(NAME)
    assert (model.card.licence, len(model.species), listing.entry(NAME).status) == ("Apache-2.0", 14_082, "downloaded")
    assert_array_equal(model.predict(50, 12, 22), rangescope.load(release_path).predict(50, 12, 22))
    listing.remove(NAME)
    assert listing.entry(NAME).status == "not downloaded"


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("cut", "connection was cut"), ("corrupt", "published hash"), ("missing", "404"), ("offline", "be reached")],
)
def test_a_failed_download_leaves_nothing_and_can_be_repeated(releases, models_folder, fault, cause):
    releases.fault, release = fault, releases.release
    if fault == "offline":
        with socket.socket() as unused:
            unused.bind(("127.0.0.1", 0))
            address = f"http://127.0.0.1:{unused.getsockname()[1]}/labels.txt"
        release = replace(release, labels=release.labels._replace(url=address))
    with pytest.raises(RangescopeError, match=cause):
        download_model(release)
    assert not any(models_folder.iterdir())
    releases.fault = None
    assert listing.entry(download_model(releases.release)).is_ready


def test_a_copy_that_goes_bad_is_shown_as_damaged(releases):
    catalogue.added_path(NAME).write_bytes(b"\0" * 100)
    assert listing.entry(NAME).status == "damaged"
    assert listing.entry(download_model(releases.release)).status == "downloaded"


def test_importing(releases, release_path, plain_path, mitree):
    assert import_model(release_path) == NAME  # known by its hash, whatever the file is called
    assert import_model(plain_path) == "model" and len(rangescope.load("model").species) == 3
    for name, cause in ((None, "already a model"), ("Starter", "cannot be called"), ("../up", "cannot be called")):
        with pytest.raises(RangescopeError, match=cause):
            import_model(plain_path, name)
    import_model(catalogue.SHIPPED["mitree"], "mine")
    assert_allclose(rangescope.load("mine", "cpu").predict(40, -80, "summer"), mitree.predict(40, -80, "summer"))
    listing.remove("model")
    assert plain_path.exists() and catalogue.added_names() == [NAME, "mine"]
    with pytest.raises(ModelError, match="built in"):
        listing.remove("starter")
