"""A folder with a species list for each row of a table of sites, and an index of them."""

import csv
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from rangescope.birdnet.sites import Site, read_recorder_sites
from rangescope.errors import InputError, OutputError
from rangescope.exports.birdnet.lists import EMPTY_MEANS_ALL, ClassFilter, ListRules
from rangescope.exports.job import Estimate, Export, Progress, counted, some_of, terms, timed
from rangescope.exports.tables import Row, write_table
from rangescope.files import AnyPath, check_writable, distinct_names, replace_folder, scratch_beside
from rangescope.layers.points import highest_in_spans
from rangescope.models.model import Model
from rangescope.weeks import WEEKS, period_label

INDEX, UNJUDGED = "index.csv", "unjudged.csv"
_SAMPLED_SITES = 40


class SiteListsExport(Export):
    def __init__(self, model: Model, table: AnyPath, rules: ListRules, folder: AnyPath, overwrite: bool) -> None:
        super().__init__([Path(folder).absolute()], overwrite, folder=True)
        _check_ours(self.paths[0])
        self._model, self._sites, self._filter = (
            model,
            read_recorder_sites(table),
            ClassFilter(model.info.species, rules),
        )
        if whole_year := sum(len(site.weeks) == WEEKS for site in self._sites):
            self.notes.append(f"For the whole year: {whole_year:,} of {counted(len(self._sites), 'site')}.")
        self.notes += [self._filter.note] * bool(self._filter.note)

    @property
    def description(self) -> str:
        return f"Lists for {counted(len(self._sites), 'site')}, in the labels of {self._filter.classifier.name}"

    def estimate(self) -> Estimate:
        some, sizes = self._sites[:: 1 + len(self._sites) // _SAMPLED_SITES], list[int]()
        seconds = timed(lambda: sizes.extend(sum(map(len, labels)) for labels in self._lists(some)))
        return Estimate(sum(sizes) * len(self._sites) / len(some), seconds * len(self._sites) / len(some))

    def write(self, progress: Progress) -> None:
        (target,), empty = self.paths, list[str]()
        with scratch_beside(target) as scratch:
            (draft := scratch / "lists").mkdir()
            write_table(draft / INDEX, self._write_lists(draft, empty, progress), {})
            if len(empty) == len(self._sites):
                raise InputError(
                    f"No species reaches {self._filter.rules.threshold:g} at any site, or the model covers none. "
                    f"Check the coordinates and dates, or lower --threshold. {EMPTY_MEANS_ALL}"
                )
            if self._filter.unjudged:
                rows = [{"label": label, "fate": self._filter.rules.unjudged} for label in self._filter.unjudged]
                write_table(draft / UNJUDGED, rows, {})
            _check_ours(check_writable(target, overwrite=self.overwrite, folder=True))
            replace_folder(draft, target)
        if empty:
            sites = f"{counted(len(empty), 'site')} with no species expected, or not covered"
            self.notes.insert(0, f"No list for {sites}: {some_of(empty)}.")

    def _lists(self, sites: list[Site]) -> Iterator[list[str]]:
        info, (lat, lon) = self._model.info, np.array([(site.lat, site.lon) for site in sites]).T
        spans = [info.span(site.weeks) for site in sites]
        return map(
            self._filter.labels_for, highest_in_spans(self._model, lat, lon, spans, self._filter.rules.threshold)
        )

    def _write_lists(self, folder: Path, empty: list[str], progress: Progress) -> Iterator[Row]:
        """Yields each site's row of the index."""
        settings = {"classifier": self._filter.classifier.name, "threshold": self._filter.rules.threshold}
        names = distinct_names(site.name for site in self._sites)
        for done, (site, name, labels) in enumerate(zip(self._sites, names, self._lists(self._sites), strict=True)):
            if done % 64 == 0:
                progress(done / len(names))
            if labels:
                (folder / f"{name}.txt").write_bytes("\n".join([*labels, ""]).encode("utf-8"))
            else:
                empty.append(site.name)
            yield {
                "site": site.name,
                "file": f"{name}.txt" if labels else "",
                "lat": site.lat,
                "lon": site.lon,
                "period": period_label(site.weeks),
                "labels": len(labels),
                **settings,
                **terms(self._model.info),
            }


def _check_ours(folder: Path) -> None:
    """Replacing a folder deletes all that is in it, so it must hold nothing but an earlier run's files."""
    ours = {".DS_Store"}
    if (folder / INDEX).is_file():
        with (folder / INDEX).open(encoding="utf-8", errors="replace", newline="") as index:
            listed = {row["file"] for row in csv.DictReader(index) if row.get("file") and row.get("classifier")}
        ours |= listed | {INDEX, UNJUDGED} if listed else set()
    if others := sorted(path.name for path in folder.glob("*") if path.name not in ours):
        raise OutputError(f"{folder} holds other files, such as {others[0]}, so it is not replaced. Name a new folder.")
