"""`rangescope site-lists`"""

from pathlib import Path
from typing import Annotated

import typer

from rangescope.birdnet.classifier import BIRDNET
from rangescope.layers.catalogue import DEFAULT_THRESHOLD
from rangescope.models.registry.catalogue import STARTER
from rangescope_app.cli import list_options as lists
from rangescope_app.cli import options
from rangescope_app.cli.host import host_of


def site_lists(
    context: typer.Context,
    sites: Annotated[Path, typer.Argument(help="A table with site, latitude, longitude, and date or start and end.")],
    out: Annotated[Path, typer.Option(help="The folder to create.")],
    threshold: options.ThresholdOption = DEFAULT_THRESHOLD,
    classifier: lists.ClassifierOption = BIRDNET,
    include: lists.IncludeOption = None,
    exclude: lists.ExcludeOption = None,
    unjudged: lists.UnjudgedOption = "keep",
    overwrite: options.OverwriteOption = False,
    dry_run: options.DryRunOption = False,
    model: options.ModelOption = STARTER,
    inputs: options.InputsOption = None,
    device: options.DeviceOption = "auto",
) -> None:
    """Write a BirdNET species list for each recorder site in a table."""
    host = host_of(context)
    with host.progress(out.name) as progress:
        report = host.load(model, device, inputs).export_site_lists(
            out, sites, overwrite=overwrite, progress=progress, dry_run=dry_run,
            classifier=classifier, threshold=threshold, include=include or (), exclude=exclude or (), unjudged=unjudged,
        )  # fmt: skip
    host.report(report)
