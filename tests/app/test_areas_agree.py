"""An area has one size and one mean, however they are asked for."""

import csv

import numpy as np
import pytest

from rangescope import Area
from rangescope_app.window.state import ViewState
from rangescope_app.window.storage import WindowSettings
from rangescope_app.worker.messages import AreaRef


def test_a_coastal_box_is_the_same_in_the_sidebar_the_library_and_statistics(open_window, starter, tmp_path):
    corners = ((52, -1), (52, 9), (58, 9), (58, -1))
    box = Area.from_ring("Box", *np.transpose(corners))
    swallow = starter.species.index("Barn Swallow")
    user = open_window(
        WindowSettings(view=ViewState(species="Hirundo rustica", week=22, area=AreaRef(corners=corners)))
    )
    user.wait(lambda: user.session.in_area.result and user.session.occupancy.result)
    starter.export_statistics(tmp_path / "box.csv", swallow, [box], weeks=22)
    with (tmp_path / "box.csv").open(encoding="utf-8-sig") as file:
        (row,) = csv.DictReader(file)

    occupied = starter.occupied_area(swallow, box)[21]
    assert 80_000 < occupied < 95_000  # the land of a box of 425,000 km²
    assert user.session.occupancy.result.km2[21] == pytest.approx(occupied, rel=1e-3)
    assert float(row["occupied_km2"]) == pytest.approx(occupied, rel=1e-3)
    assert f"{float(f'{occupied:.3g}'):,.0f} km²" in user.window.sidebar.summary.detail.text()

    mean = starter.within(box).mean.at(22)[swallow]
    assert user.session.in_area.result.mean.at(22)[swallow] == pytest.approx(mean, abs=1e-4)
    assert float(row["mean"]) == pytest.approx(mean, abs=1e-4)
