"""Opening the user's files, whatever their kind. The view changes only once a file has proved good."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from rangescope.errors import RangescopeError
from rangescope.geo import vector_copies
from rangescope.layers.catalogue import RANGE, layer_kinds
from rangescope.models.registry import archives, catalogue
from rangescope.overlays.overlay import RASTER_SUFFIXES, Overlay
from rangescope_app.window import storage
from rangescope_app.window.jobs import Query
from rangescope_app.window.migration import Remarks
from rangescope_app.window.navigation import Navigator
from rangescope_app.window.overlay_adder import OverlayAdder
from rangescope_app.window.season.dropping import season_in
from rangescope_app.window.session import Session
from rangescope_app.window.side import model_ref
from rangescope_app.worker import messages as m

FILE_KINDS = {
    "Models": (*catalogue.SUFFIXES, archives.SUFFIX),
    "Areas": vector_copies.SUFFIXES,
    "Rasters": RASTER_SUFFIXES,
    "Observations": (
        ".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet", ".gpx", ".shp", ".zip", ".gz",
    ),
    "Views": (storage.VIEW_SUFFIX,),
}  # fmt: skip
LAYER_KINDS = ("Rasters", "Areas", "Observations")
_SIDECARS = (".shx", ".dbf", ".prj", ".cpg", ".qix", ".qmd", ".sbn", ".sbx", ".xml", ".ovr", ".tfw", ".qml")


class Opener(QObject):
    problem = Signal(str)
    notice = Signal(str)  # something that the user should read
    news = Signal(str)  # something that the user may miss
    recent_changed = Signal()
    season_chosen = Signal(object)
    opened = Signal()  # a file has proved good, so that an earlier problem is out of date

    def __init__(self, session: Session, navigator: Navigator, recent: list[str]) -> None:
        super().__init__(session)
        self.recent = recent
        self._session = session
        self._navigator = navigator
        self.trials: dict[str, Query[Any]] = {kind: Query(session.jobs, f"trying {kind}") for kind in FILE_KINDS}
        self._on_success: dict[str, Callable[[Any], None]] = {}
        for kind, trial in self.trials.items():
            trial.answered.connect(partial(self._on_trial, kind))
        self.trials["Layers"] = Query(session.jobs, "trying a layer")
        self._layers = OverlayAdder(session, self.trials["Layers"])
        self._layers.problem.connect(self.problem)
        self._layers.news.connect(self.news)
        self._layers.added.connect(self.remember)
        self._layers.finished.connect(self._on_layers_added)

    @property
    def models(self) -> list[str]:
        """Those that ship, then the user's."""
        state = self._session.state
        own = {path for path in self.recent if _is_model_file(Path(path))}
        own.add(state.model)
        if state.comparison:
            own.add(state.comparison.model)
        return list(dict.fromkeys([*catalogue.SHIPPED, *catalogue.added_names(), *sorted(own)]))

    def open(self, source: str, kind: str | None = None) -> None:
        """`kind` is one of `FILE_KINDS`. By default the suffix decides, and a vector file becomes a layer."""
        path = source if catalogue.is_name(source) else str(Path(source).resolve())
        if kind is None and not catalogue.is_name(source) and self.open_season([path]):
            return
        match kind or kind_of(path):
            case "Models":
                self.open_model(path)
            case "Areas" if kind is None:
                self._layers.add(Overlay(path, "vector"))
            case "Areas":
                request = m.OpenArea(m.AreaRef(path))
                self._try("Areas", f"Opening {Path(path).name}…", request, partial(self._use_area, path))
            case "Observations":
                self._layers.add(Overlay(path, "records"))
            case "Rasters":
                self._layers.add(Overlay(path, "raster"))
            case "Views":
                self._open_view(path)
            case _:
                known = "; ".join(f"{kind.lower()} ({' '.join(suffixes)})" for kind, suffixes in FILE_KINDS.items())
                self.problem.emit(f"{Path(path).name} is not a kind of file that Rangescope opens: {known}.")

    def open_season(self, paths: list[str]) -> bool:
        """False if they are not a classifier's results."""
        season = season_in(paths)
        if season:
            self.opened.emit()
            self.season_chosen.emit(season)
            if len(paths) == 1:
                self.remember(paths[0])
        return season is not None

    def open_all(self, paths: list[str]) -> None:
        """Files that came together. Those that only accompany another are read with it."""
        kinds = {path: kind_of(path) for path in paths}
        companions = {path for path in paths if _is_companion(Path(path), kinds[path], "Models" in kinds.values())}
        # Layers are stacked as they are opened, and the map goes to each, so the closest comes last.
        chosen = sorted(set(paths) - companions, key=lambda path: (kinds[path] != "Rasters", paths.index(path)))
        for path in chosen or paths[:1]:
            self.open(path)

    def open_model(self, path: str, **changes: Any) -> None:
        """Other `changes` to the view are made in the same step."""
        self._change_model(f"Opening {Path(path).name}…", model=path, **changes)

    def set_local_habitat(self, on: bool) -> None:
        self._change_model(f"Switching local habitat {'on' if on else 'off'}…", local_habitat=on)

    def use_raster(self, field: str, path: str) -> None:
        """Switch local habitat on, with the user's own raster as this field of the view."""
        self._change_model(f"Opening {Path(path).name}…", local_habitat=True, **{field: str(Path(path).resolve())})

    def pass_on(self, remarks: Remarks) -> None:
        """Tell the user what changed in the file that is now shown. Word of its species follows from the worker."""
        for note in remarks.notes:
            self.notice.emit(note)
        for side in self._session.sides:
            side.old_names = set(remarks.old_names)
        self._session.resolve()

    def remember(self, path: str) -> None:
        if not catalogue.is_name(path):
            self.recent = list(dict.fromkeys([path, *self.recent]))[: storage.RECENT_FILES]
            self.recent_changed.emit()

    def _try(self, kind: str, news: str, request: m.Request, on_success: Callable[[Any], None]) -> None:
        self._on_success[kind] = on_success
        self.news.emit(news)
        self.trials[kind].ask(None)
        self.trials[kind].ask(request)

    def _on_trial(self, kind: str, result: object) -> None:
        self.news.emit("")
        self.opened.emit()
        self._on_success[kind](result)

    def _on_layers_added(self, notes: str) -> None:
        self.opened.emit()
        if notes:
            self.notice.emit(notes)

    def _open_view(self, path: str) -> None:
        try:
            view, remarks = storage.read_view(Path(path))
        except RangescopeError as error:
            self.problem.emit(str(error))
            return
        self.opened.emit()
        self._session.store.replace(view)
        self.remember(path)
        self.pass_on(remarks)

    def _change_model(self, news: str, **changes: Any) -> None:
        """`changes` are fields of the view that decide which model is open, or how."""
        request = m.OpenModel(model_ref(self._session.state.but(**changes)))
        self._try("Models", news, request, partial(self._use_model, changes))

    def _use_model(self, changes: dict[str, Any], opened: m.OpenedModel) -> None:
        session = self._session
        layer = session.state.layer if session.state.layer in layer_kinds(opened.info) else RANGE
        session.main.reopen()
        session.store.update(**changes, layer=layer)
        session.resolve()
        self._navigator.seek_coverage()
        self.remember(session.state.model)

    def _use_area(self, path: str, _: m.OpenedArea) -> None:
        self._session.here.forget()  # the same path may now hold another shape
        self._navigator.show_area(m.AreaRef(path))
        self._session.resolve()
        self.remember(path)


def kind_of(source: str) -> str | None:
    """A key of `FILE_KINDS`, for a file or a model's name. A file that could be either is taken for an area."""
    if catalogue.is_name(source) or _is_model_file(Path(source)):
        return "Models"
    if vector_copies.is_area_file(Path(source)):
        return "Areas"
    suffix = Path(source).suffix.lower()
    return next((kind for kind in ("Rasters", "Observations", "Views") if suffix in FILE_KINDS[kind]), None)


def _is_companion(path: Path, kind: str | None, has_model: bool) -> bool:
    """A model comes with its labels, a shapefile or raster with its parts, and eBird's data with its sampling file."""
    if kind == "Observations":
        return has_model or "sampling" in path.name
    return kind is None and path.suffix.lower() in _SIDECARS


def _is_model_file(path: Path) -> bool:
    suffix = path.suffix.lower()
    return suffix in catalogue.SUFFIXES or (suffix == archives.SUFFIX and archives.holds_model(path))
