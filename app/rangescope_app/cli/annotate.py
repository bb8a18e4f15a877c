"""`rangescope annotate`"""

from pathlib import Path
from typing import Annotated

import typer

from rangescope.layers.catalogue import DEFAULT_THRESHOLD
from rangescope.models.registry.catalogue import STARTER
from rangescope_app.cli import list_options as lists
from rangescope_app.cli import options
from rangescope_app.cli.host import host_of


def annotate(
    context: typer.Context,
    results: Annotated[Path, typer.Argument(help="A CSV, Raven, Kaleidoscope or Audacity table, or BirdDB.txt.")],
    out: Annotated[Path, typer.Option(help="The copy to write.")],
    lat: lists.LatitudeOption = None,
    lon: lists.LongitudeOption = None,
    sites: Annotated[Path | None, typer.Option(help="A table of recorders' names and places.")] = None,
    week: lists.WeekOption = None,
    date: lists.DateOption = None,
    threshold: options.ThresholdOption = DEFAULT_THRESHOLD,
    overwrite: options.OverwriteOption = False,
    dry_run: options.DryRunOption = False,
    model: options.ModelOption = STARTER,
    inputs: options.InputsOption = None,
    device: options.DeviceOption = "auto",
) -> None:
    """Mark each of BirdNET's detections as expected, unlikely or not in model.

    A place or time given here is for every row. Otherwise they come from columns or from the recordings' names.
    """
    host, when = host_of(context), lists.week_or_date(week, date)
    with host.progress(out.name) as progress:
        report = host.load(model, device, inputs).annotate(
            results, out, lat=lat, lon=lon, when=when, sites=sites, threshold=threshold,
            overwrite=overwrite, progress=progress, dry_run=dry_run,
        )  # fmt: skip
    host.report(report)
