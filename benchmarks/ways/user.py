"""Doing tasks in the real window, by its own dialogs and panels."""

import os
from functools import partial

from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialog
from tests.support.hands import entry
from tests.support.waiting import LEFT, NONE, pump, wait_until

from benchmarks.scenes import STALL
from benchmarks.ways.tasks import TASK_SECONDS, InWindow
from rangescope.choosing import SpeciesChoice
from rangescope.exports.base import Report
from rangescope.options import from_values, values_of
from rangescope_app.window.dialogs.export.dialog import ExportDialog
from rangescope_app.window.state import NamedPlace, ViewState
from rangescope_app.worker.messages import AreaRef

PICTURES = os.environ.get("BENCHMARK_PICTURES")  # a folder for a screenshot of each finished task
_PANS = QPoint(120, 60), QPoint(-120, -60)


class User:
    """Each public method does one kind of task, and returns once its result is on the screen or in its file."""

    def __init__(self, watch):
        self._watch = watch
        self._window = watch.window
        self._session = watch.session
        self._update = watch.session.store.update

    def export(self, task):
        """It waits for the estimate, as a user who reads the dialog does."""
        self._open_model(**task.model)
        self._lay(task.options)
        self._update(birds=from_values(SpeciesChoice, task.options))
        self._choose("export", task.output)
        dialog = self._window.findChild(ExportDialog)
        _fill_in(dialog, task.options)
        self._wait(lambda: dialog.trial.request and not dialog.trial.busy)
        QTest.mouseClick(dialog.start, LEFT)
        self._wait(lambda: not dialog.job.busy)
        assert isinstance(dialog.job.result, Report), dialog.summary.toPlainText()
        done = values_of(dialog.job.request.job)
        assert values_of(from_values(task.job, done | task.options)) == done, f"the dialog did another job: {done}"

    def rank(self, task):
        self._update(birds=from_values(SpeciesChoice, task.options), sort=task.options["sort"])
        if "area" in task.options:
            self._drop(task.options["area"])
        self._wait_for_list(self._window.sidebar.table)

    def compare(self, task):
        self._update(compared_with=NamedPlace("There", area=AreaRef(task.options["other_place"])), tab="compare")
        self._drop(task.options["area"])
        self._wait_for_list(self._window.sidebar.pages["compare"].table)

    def search(self, task):
        area = NamedPlace(task.options["area"], area=AreaRef(task.options["area"]))
        self._update(targets=tuple(task.options["species"]), targets_in=area, tab="targets")
        self._wait_for_list(self._window.targets.chances)

    def lay_and_pan(self, task):
        self._lay(task.options)
        view = self._window.maps.main
        start = view.rect().center()
        for step in _PANS:
            QTest.mousePress(view, LEFT, NONE, start)
            QTest.mouseMove(view, start + step)
            QTest.mouseRelease(view, LEFT, NONE, start + step)
            self._wait_for_layers()

    def open_season(self, task):
        self._drop(task.options["results"], task.options["sites"])
        panel = self._window.season
        self._wait(lambda: panel.table.heard)
        panel.repaint()

    def fit(self, task):
        """As far as the new model's map and scores."""
        fitting = self._window.dialogs.fitting
        self._choose("model menu", "Fit")
        dialog = fitting.fit_dialog
        dialog.form.records.setText(task.options["records"])
        dialog.form.path.setText(task.options["path"])
        QTest.mouseClick(dialog.start, LEFT)
        self._wait(lambda: not dialog.busy)
        assert dialog.fitted, dialog.messages.toPlainText()
        QTest.mouseClick(dialog.start, LEFT)
        self._wait(lambda: fitting.trust_dialog and fitting.trust_dialog.isVisible() and self._watch.shows())

    def _wait(self, is_done):
        banner = self._window.banner
        wait_until(lambda: banner.problem or is_done(), TASK_SECONDS)
        assert not banner.problem, banner.problem

    def _choose(self, menu_name, title):
        menu = self._window.commands.menus[menu_name]
        menu.aboutToShow.emit()
        entry(menu, title).trigger()
        pump(1)

    def _drop(self, *paths):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(path) for path in paths])
        self._window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, LEFT, NONE))

    def _open_model(self, model=None, elevation=None):
        side = self._session.main
        before = side.info
        if model:
            self._drop(model)
        elif elevation:
            self._window.opener.use_raster("elevation_raster", elevation)
        else:
            return
        self._wait(lambda: side.info not in (None, before) and side.subject and self._session.picture_ready)

    def _lay(self, options):
        if paths := [*options.get("overlays", ()), *options.get("records", ())]:
            self._drop(*paths)
            self._wait(lambda: len(self._session.state.overlays) == len(paths))
            self._wait_for_layers()

    def _wait_for_layers(self):
        overlays = self._session.overlays
        self._wait(lambda: self._watch.shows() and not any(query.busy for query in overlays.queries))
        self._window.maps.repaint()

    def _wait_for_list(self, table):
        self._wait(lambda: table.rows.listing and self._session.lists.ready)
        self._window.sidebar.repaint()


def _fill_in(dialog, options):
    dialog.path.setText(options["path"])
    for name in dialog.output.fields:
        field = dialog.form.fields[name]
        wanted = {option: options[option] for option in field.options if option in options}
        if not (wanted and field.widget.isVisible()):
            continue
        if field.line:
            (value,) = wanted.values()
            field.text = " ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
        else:
            _pick(field, wanted)
        pump(1)


def _pick(field, wanted):
    for number in range(field.box.count()):
        field.box.setCurrentIndex(number)
        pump(1)
        if field.values() == wanted:
            return
    raise AssertionError(f"{field.name} does not offer {wanted}")


def _start_afresh(watch, view):
    window = watch.window
    for dialog in window.findChildren(QDialog):
        dialog.reject()  # which only cancels one that is busy
        dialog.reject()
    window.banner.withdraw_problem()
    watch.session.store.replace(ViewState(area_measure="highest").but(**view))
    pump(50)
    wait_until(lambda: window.finished_drawing)


def timed(watch, task, number):
    _start_afresh(watch, task.view)
    task.clear_outputs()
    name = str(number)
    watch.time(partial(getattr(User(watch), task.steps), task), {name: lambda: True})
    if PICTURES:
        wait_until(lambda: watch.window.finished_drawing)
        pump(200)
        watch.window.screen().grabWindow(0).save(f"{PICTURES}/{number:02}-{task.steps}.png")
    return InWindow(watch.samples[name][-1], watch.samples[STALL][-1])
