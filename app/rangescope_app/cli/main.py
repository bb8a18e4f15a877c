"""The `rangescope` command."""

import io
import logging
import multiprocessing
import signal
import sys

import typer

from rangescope.errors import RangescopeError
from rangescope_app.cli import (
    annotate,
    atlas,
    evaluate,
    export,
    figure,
    inputs,
    listing,
    models,
    site_lists,
    statistics,
    train_geomodel,
    train_mitree,
    view,
)

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command("view")(view.view)
app.command("list")(listing.list_species)
app.command("export")(export.export)
app.command("statistics")(statistics.statistics)
app.command("figure")(figure.figure)
app.command("atlas")(atlas.atlas)
app.command("site-lists")(site_lists.site_lists)
app.command("annotate")(annotate.annotate)
app.command("evaluate")(evaluate.evaluate)
app.command("inputs")(inputs.inputs)
train = typer.Typer(help="Train a model.", no_args_is_help=True)
train.command("geomodel")(train_geomodel.geomodel)
train.command("mitree")(train_mitree.mitree)
app.add_typer(train, name="train")
app.add_typer(models.app, name="models")


@app.callback(invoke_without_command=True)
def _root(context: typer.Context) -> None:
    """Explore species distribution models. With no command, open the window."""
    if context.invoked_subcommand is None:
        view.view()


def main() -> None:
    multiprocessing.freeze_support()
    handler = logging.StreamHandler()
    handler.setLevel(logging.WARNING)  # Dask lowers its own loggers' level, and narrates every connection
    logging.basicConfig(format="%(message)s", handlers=[handler])
    # Leaving through an exception removes any half-written file.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        app(prog_name="rangescope")
    except RangescopeError as error:
        sys.exit(f"Error: {error}")
    except MemoryError:
        sys.exit("Error: There is not enough memory. Close other programs, or ask for less at once.")
