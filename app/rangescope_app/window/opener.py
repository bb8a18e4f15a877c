"""Opening the user's files, whatever their kind. The view changes only once a file has proved good."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from rangescope.errors import RangescopeError
from rangescope.geo import vector_files
from rangescope.layers.catalogue import layer_kinds
from rangescope.models.registry import catalogue
from rangescope_app.window import storage
from rangescope_app.window.jobs import Query
from rangescope_app.window.navigation import Navigator
from rangescope_app.window.session import Session, model_ref
from rangescope_app.worker import messages as m

KINDS = {
    "Models": catalogue.SUFFIXES,
    "Areas": vector_files.SUFFIXES,
    "Observations": (".csv", ".tsv", ".txt", ".zip", ".parquet"),
    "Views": (storage.VIEW_SUFFIX,),
}


class Opener(QObject):
    problem = Signal(str)
    news = Signal(str)
    recent_changed = Signal()

    def __init__(self, session: Session, navigator: Navigator, recent: list[str]) -> None:
        super().__init__(session)
        self._session, self._navigator, self.recent = session, navigator, recent
        self.trials: dict[str, Query[object]] = {kind: Query(session.jobs, f"trying {kind}") for kind in KINDS}
        self._then: dict[str, Callable[[object], None]] = {}
        for kind, trial in self.trials.items():
            trial.answered.connect(lambda result, kind=kind: self._then[kind](result))

    @property
    def models(self) -> list[str]:
        """Those that ship, then the user's."""
        state = self._session.state
        in_use = [state.model, *([state.comparison.model] if state.comparison else [])]
        recent = [path for path in self.recent if kind_of(path) == "Models"]
        return list(dict.fromkeys([*catalogue.SHIPPED, *catalogue.added_names(), *sorted({*in_use, *recent})]))

    def open(self, source: str) -> None:
        path = source if catalogue.is_name(source) else str(Path(source).resolve())
        match kind := kind_of(path):
            case "Models":
                self._try(kind, path, m.OpenModel(model_ref(path)), self._use_model)
            case "Areas":
                self._try(kind, path, m.OpenArea(m.AreaRef(path)), self._use_area)
            case "Observations":
                self._try(kind, path, m.FindRecords(path, self._session.main.chosen), self._use_records)
            case "Views":
                try:
                    self._session.store.replace(storage.read_view(Path(path)))
                except RangescopeError as error:
                    self.problem.emit(str(error))
                else:
                    self.remember(path)
            case _:
                known = "; ".join(f"{kind.lower()} ({' '.join(suffixes)})" for kind, suffixes in KINDS.items())
                self.problem.emit(f"{Path(path).name} is not a kind of file that Rangescope opens: {known}.")

    def remember(self, path: str) -> None:
        if not catalogue.is_name(path):
            self.recent = list(dict.fromkeys([path, *self.recent]))[: storage.RECENT_FILES]
            self.recent_changed.emit()

    def _try(self, kind: str, path: str, request: m.Request, use: Callable[[str, object], None]) -> None:
        def then(result: object) -> None:
            self.news.emit("")
            use(path, result)
            self.remember(path)

        self._then[kind] = then
        self.news.emit(f"Opening {Path(path).name}…")
        self.trials[kind].ask(None)
        self.trials[kind].ask(request)

    def _use_model(self, path: str, opened: object) -> None:
        assert isinstance(opened, m.OpenedModel)
        session, layer = self._session, self._session.state.layer
        session.main.ref = None  # the same path may now hold other weights
        session.store.update(model=path, layer=layer if layer in layer_kinds(opened.info) else "range")
        session.resolve()

    def _use_area(self, path: str, _: object) -> None:
        self._session.store.update(area=None)  # the same path may now hold another shape
        self._navigator.show_area(m.AreaRef(path))

    def _use_records(self, path: str, records: object) -> None:
        assert isinstance(records, m.Records)
        session, info = self._session, self._session.main.info
        session.records.ask(None)
        session.store.update(records=path)
        # With none of the mapped species in it, the file would seem to have done nothing.
        row = info.species.match(*records.commonest[1:]) if info and not len(records.lat) else None
        if info and row is not None:
            session.choose_species(info.species[row])
        session.resolve()
        self.news.emit(records.report)


def kind_of(source: str) -> str | None:
    suffix = Path(source).suffix.lower()
    return "Models" if catalogue.is_name(source) else next((kind for kind in KINDS if suffix in KINDS[kind]), None)
