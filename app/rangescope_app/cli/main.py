"""The `rangescope` command."""

import gc
import io
import logging
import multiprocessing
import signal
import sys
from typing import Annotated

import typer

from rangescope.errors import RangescopeError
from rangescope_app.cli.loading import Entry, group_of, new_program

_COMMANDS = {
    "view": Entry("view", "view", "Open the window, or draw it to a file."),
    "list": Entry("exports", "list_species", "Print the species expected at a place or in an area."),
    "compare": Entry("exports", "compare", "Compare two places or two weeks."),
    "targets": Entry("exports", "targets", "Name the best places and weeks for some species."),
    "export": Entry("exports", "export", "Write a range, or another layer, as GeoTIFFs or as polygons."),
    "statistics": Entry("exports", "statistics", "Write means, extremes and occupied areas by region."),
    "figure": Entry("exports", "figure", "Draw maps, or a film of the year."),
    "report": Entry("exports", "report", "Write a site report, as a PDF or an Excel workbook."),
    "atlas": Entry("exports", "atlas", "Write many species by 48 weeks as a Zarr store."),
    "site-lists": Entry("exports", "site_lists", "Write a BirdNET species list for each recorder site."),
    "annotate": Entry("exports", "annotate", "Check a classifier's detections."),
    # A shell expands `--rasters *.tif` to one flag and many files.
    "fit": Entry("fit", "fit", "Fit a model to your own records.", {"allow_extra_args": True}),
    "evaluate": Entry("evaluate", "evaluate", "Score a model against observations."),
    "inputs": Entry("inputs", "inputs", "Download MiTREE's inputs for sites or an area."),
    "train": Entry("training", "app", "Train a model."),
    "models": Entry("models", "app", "List, download, import and remove models."),
}
_NEW_OBJECTS_A_COLLECTION = 50_000

app = new_program(group_of(_COMMANDS))


@app.callback(invoke_without_command=True)
def _root(
    context: typer.Context,
    show_version: Annotated[bool, typer.Option("--version", help="Print the version and exit.")] = False,
) -> None:
    """Explore species distribution models. With no command, open the window."""
    if show_version:
        from importlib.metadata import version

        typer.echo(f"Rangescope {version('rangescope')}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        from rangescope_app.cli.window import open_window

        open_window()


def main() -> None:
    multiprocessing.freeze_support()
    # Importing torch makes very many lasting objects, which the default would search again and again.
    gc.set_threshold(_NEW_OBJECTS_A_COLLECTION)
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
        from rangescope_app.cli.hints import explained

        sys.exit(f"Error: {explained(error, typer.main.get_command(app), sys.argv[1:])}")
    except MemoryError:
        sys.exit("Error: There is not enough memory. Close other programs, or ask for less at once.")
    finally:
        gc.freeze()  # so that leaving does not search them either
