"""Starting the window, or drawing it to a file."""

import os
import signal
import sys
import traceback
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rangescope import taxonomy
from rangescope.errors import InputError
from rangescope.files import atomic_write
from rangescope.layers.catalogue import KINDS, RANGE
from rangescope.models.registry.catalogue import STARTER, is_name
from rangescope_app.window.requirements import check_qt
from rangescope_app.worker.memory import keep_returning_memory, making_lasting_objects
from rangescope_app.worker.messages import unexpected_fault
from rangescope_app.worker.process import WorkerProcess
from rangescope_resources import FOLDER

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

    from rangescope_app.window.main_window import MainWindow
    from rangescope_app.window.state import ViewState

_POLL_MS = 100
_FIRST_PAINT_MS = 200


def run(
    worker: WorkerProcess, saved_view: Path | None, changes: dict[str, Any], screenshot: Path | None, overwrite: bool
) -> None:
    """`changes` are fields of the view that the command line gave. One that proves bad ends the run with its error."""
    with making_lasting_objects():
        app, window = _start(worker, saved_view, changes, screenshot)
    sys.excepthook = lambda _, error, __: window.banner.tell(
        unexpected_fault(error), "".join(traceback.format_exception(error))
    )
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: window.close())
    window.show()
    _prepare_for_the_model(window)
    try:
        _wait(window, lambda: not (window.session.main.opening.busy or window.session.main.finding.busy))
        _check_start(window, changes)
        _wait(window, lambda: bool(screenshot) and window.finished_drawing)
        if screenshot:
            _save_picture(window, screenshot, overwrite)
    finally:
        sys.excepthook = sys.__excepthook__
        window.close()
        app.processEvents()


def _start(
    worker: WorkerProcess, saved_view: Path | None, changes: dict[str, Any], screenshot: Path | None
) -> tuple["QApplication", "MainWindow"]:
    if screenshot:
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        os.environ.setdefault("QT_LOGGING_RULES", "default.warning=false")  # it complains of having no window manager
    check_qt()
    from PySide6.QtGui import QIcon
    from PySide6.QtWidgets import QApplication

    from rangescope_app.window import storage
    from rangescope_app.window.main_window import FULL_SIZE, MainWindow
    from rangescope_app.window.migration import Remarks

    # The basemap's thread then gives way within a millisecond whenever the interface needs Python.
    sys.setswitchinterval(0.001)
    keep_returning_memory()
    app = QApplication(["rangescope"])
    app.setWindowIcon(QIcon(str(FOLDER / "icon.png")))
    settings_path = None if screenshot else storage.settings_path()
    settings, remarks = storage.read_settings(settings_path) if settings_path else (storage.WindowSettings(), Remarks())
    if saved_view:
        settings.view, on_view = storage.read_view(saved_view)
        remarks = Remarks(remarks.notes + on_view.notes, on_view.old_names)
    if "species" in changes:  # as typed, it too may be from an old script
        remarks = remarks._replace(old_names=(changes["species"],))
    settings.view = _changed(settings.view, changes)
    window = MainWindow(worker, settings, settings_path)
    if screenshot:  # a picture is the same on every screen
        window.resize(FULL_SIZE)
    window.opener.pass_on(remarks)
    if settings_path and not remarks.notes:
        window.mention_the_official_model()
    return app, window


def _prepare_for_the_model(window: "MainWindow") -> None:
    """Load what the first range needs of the window, which is idle for as long as the worker imports torch."""
    from PySide6.QtCore import QTimer

    def load() -> None:
        import_module("numpy.ma")  # or the first search of an array would
        taxonomy.birds()

    QTimer.singleShot(_FIRST_PAINT_MS, window, load)


def _wait(window: "MainWindow", done: Callable[[], bool]) -> None:
    """Run the interface until `done`, or until the window closes. The timer also lets Python see signals."""
    from PySide6.QtCore import QEventLoop, QTimer

    loop = QEventLoop()
    poll = QTimer(loop, interval=_POLL_MS)
    poll.timeout.connect(lambda: loop.quit() if done() or not window.isVisible() else None)
    poll.start()
    loop.exec()
    poll.stop()


def _check_start(window: "MainWindow", changes: dict[str, Any]) -> None:
    """What the user typed must work. A model or raster that only the last view named may have gone, and gives way."""
    main = window.session.main
    if main.opening.failure:
        at_fault = {"model", "local_habitat", "elevation_raster", "land_cover_raster"}
    elif main.species is None:
        at_fault = {"species"}
    else:
        at_fault = {"layer"}
    if main.problem and at_fault & changes.keys():
        window.settings_path = None  # or the mistake would come back at the next launch
        raise InputError(main.problem)
    if main.info and main.species is None and "model" in changes:
        window.session.store.update(species=main.info.species[0].scientific_name)
    if failure := main.opening.failure:
        window.session.store.update(model=STARTER, layer=RANGE, elevation_raster=None, land_cover_raster=None)
        window.banner.tell(f"{failure.message} The starter is open instead.")
        window.history.stack.clear()  # the model that failed is nothing to go back to


def _save_picture(window: "MainWindow", path: Path, overwrite: bool) -> None:
    for problem in (*(side.problem for side in window.session.active_sides), window.banner.problem):
        if problem:
            raise InputError(problem)
    if not window.isVisible():
        raise InputError("The window was closed too soon.")
    with atomic_write(path, overwrite=overwrite) as draft:
        if not window.grab().save(str(draft)):
            raise OSError("the picture could not be saved")


def _changed(view: "ViewState", changes: dict[str, Any]) -> "ViewState":
    """The view with the command line's options, and with whatever else must change for them to show."""
    fields = dict(changes)
    if "projection" in fields:
        fields["camera"] = replace(view.camera, projection=fields.pop("projection"))
    if "place" in fields:
        camera = fields.get("camera", view.camera)
        may_be_out_of_view = camera.zoom or camera.projection == "globe"
        fields["camera"] = camera.centred(*fields["place"]) if may_be_out_of_view else camera
        fields["area"] = None
    if fields.get("layer", "").lower() in KINDS:
        fields["layer"] = fields["layer"].lower()
    if "model" in fields and not is_name(fields["model"]):
        fields["model"] = str(Path(fields["model"]).expanduser().resolve())
    for field in fields.keys() & {"elevation_raster", "land_cover_raster"}:
        fields[field] = str(Path(fields[field]).expanduser().resolve())
        fields.setdefault("local_habitat", True)
    if fields.keys() & {"model", "species", "local_habitat"}:
        fields.setdefault("layer", RANGE)
    return view.but(**fields)
