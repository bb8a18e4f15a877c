"""Writing an atlas tile by tile.

Tiles are computed and compressed on this computer's cores or on a Dask cluster, and this process alone writes them, so
workers need no shared disk. The tiles that are in the unfinished store are all the record that resuming needs.
"""

import hashlib
import os
import shutil
from contextlib import AbstractContextManager
from importlib.util import find_spec
from pathlib import Path

from rangescope.errors import InputError, MissingPackageError, OutputError
from rangescope.exports.atlas.store import Layout, foreign_file, is_atlas, plan_of
from rangescope.exports.atlas.tiles import ComputeTiles, TileMaker, on_threads
from rangescope.exports.base import Estimate, Export, Progress
from rangescope.exports.coverage import Coverage, GridWindow, no_cell_covered
from rangescope.exports.wording import counted
from rangescope.files import (
    SCRATCH_PREFIX,
    AnyPath,
    atomic_write,
    blamed_on,
    check_writable,
    exclusive,
    followed,
    replace_folder,
)
from rangescope.models.storage import serialised

MAX_TILES = 1_000_000
# Measured on ranges.
_BYTES_A_VALUE = 0.01
_BYTES_A_VALUE_ABOVE_ZERO = 1.9
_VALUES_WRITTEN_A_SECOND = 2e8


class AtlasExport(Export):
    def __init__(
        self, coverage: Coverage, path: AnyPath, scheduler: str | None, worker_device: str, overwrite: bool
    ) -> None:
        if not coverage.selection.species:
            message = f"An atlas is of species, which the {coverage.selection.layer.name} layer is not."
            raise InputError(message, options=["layer"])
        if scheduler and not find_spec("distributed"):
            raise MissingPackageError.needed_for("An atlas on a cluster", "distributed")
        super().__init__([path], overwrite, folder=True)
        self._coverage = coverage
        self._scheduler = scheduler
        self._worker_device = worker_device
        self._layout = Layout.of(coverage)
        if coverage.grid.size / self._layout.side**2 > MAX_TILES:
            message = f"That is over {MAX_TILES:,} tiles. Choose a coarser resolution or fewer species."
            raise InputError(message, options=["resolution"])
        real = followed(self.paths[0])
        self._draft = real.with_name(f"{real.name}.unfinished")
        self._plan = self._fingerprint()
        self._check_target()
        self._check_draft()

    @property
    def description(self) -> str:
        grid = self._coverage.grid
        selection = self._coverage.selection
        periods = counted(len(selection.bands), "week") if selection.by_week else selection.bands[0].name.lower()
        return f"An atlas of {len(selection.layers):,} species, {periods}, {grid.columns:,} × {grid.rows:,} cells"

    def estimate(self) -> Estimate:
        sample = self._coverage.sample()
        values = self._coverage.value_count
        above_zero_a_cell = (abs(sample.values) >= self._layout.STEP / 2).sum() / max(sample.values.shape[2], 1)
        size = _BYTES_A_VALUE * values + _BYTES_A_VALUE_ABOVE_ZERO * above_zero_a_cell * sample.cells
        return Estimate(size, 1 + sample.seconds + values / _VALUES_WRITTEN_A_SECOND)

    def write(self, progress: Progress) -> None:
        windows = [window for window in self._coverage.windows(self._layout.side, progress) if window.wanted_cells]
        target = self.paths[0]
        with exclusive(target), blamed_on(self._draft):
            self._check_draft()  # another run may have come and gone since
            with self._workers() as compute:
                if plan_of(self._draft) != self._plan:
                    self._layout.describe(self._draft, self._coverage, self._plan, keep_tiles=False)
                tiles = self._write_missing(windows, compute, progress)
            if not tiles:
                shutil.rmtree(self._draft)
                raise no_cell_covered()
            self._complete_draft(tiles)
            self._check_target()
            replace_folder(self._draft, target)

    def _check_target(self) -> None:
        _check_replaceable(check_writable(self.paths[0], overwrite=self.overwrite, folder=True))

    def _check_draft(self) -> None:
        _check_replaceable(self._draft)
        if plan_of(self._draft) not in (None, self._plan) and not self.overwrite:
            raise OutputError(
                f"{self._draft} is an unfinished atlas of another model or other settings. "
                "Repeat those settings to finish it, or allow it to be replaced.",
                options=["overwrite"],
            )

    def _complete_draft(self, tiles: list[Path]) -> None:
        """Anything may have been deleted from a draft that lay about for hours, and a missing tile reads as nodata."""
        self._layout.describe(self._draft, self._coverage, self._plan, keep_tiles=True)
        if lost := sum(not tile.is_file() for tile in tiles):
            raise OutputError(
                f"{self._draft} lost {counted(lost, 'tile')} while it was written. Repeat the same export to go on."
            )
        for left_by_a_kill in list(self._draft.rglob(f"{SCRATCH_PREFIX}*")):
            shutil.rmtree(left_by_a_kill)

    def _workers(self) -> AbstractContextManager[ComputeTiles]:
        maker = TileMaker(self._coverage.selection, self._coverage.land_only, self._layout)
        if not self._scheduler:
            return on_threads(self._coverage.model, maker)
        from rangescope.exports.atlas.cluster import on_cluster

        return on_cluster(self._scheduler, self._coverage.model, maker, self._worker_device)

    def _write_missing(self, windows: list[GridWindow], compute: ComputeTiles, progress: Progress) -> list[Path]:
        """Gives every tile that the draft should now hold. A window without any value has none."""
        done = {path for path in map(self._tile_path, windows) if path.exists()}
        missing = [window for window in windows if self._tile_path(window) not in done]
        if done:
            self.notes.append(f"Resumed: {len(done):,} of {len(windows):,} tiles were already done.")
        all_cells = sum(window.wanted_cells for window in windows)
        cells_left = sum(window.wanted_cells for window in missing)
        for finished in compute(missing):
            for window, content in finished:
                cells_left -= window.wanted_cells
                if content:
                    self._write_tile(window, content)
                    done.add(self._tile_path(window))
            progress(1 - cells_left / all_cells)
        return list(done)

    def _write_tile(self, window: GridWindow, content: bytes) -> None:
        path = self._tile_path(window)
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path, overwrite=True) as draft:
            draft.write_bytes(content)

    def _tile_path(self, window: GridWindow) -> Path:
        return self._draft / self._layout.tile_key(window.row, window.column)

    def _fingerprint(self) -> str:
        """Of all that decides the values, so that only the same job resumes."""
        coverage = self._coverage
        model = coverage.model
        settings = (
            [(layer.name, layer.species, layer.threshold) for layer in coverage.selection.layers],
            coverage.selection.weeks,
            coverage.selection.summary,
            coverage.grid,
            coverage.land_only.tolist(),
            self._layout,
            model.info.local_habitat,
            model.inputs_path and os.fspath(model.inputs_path.resolve()),
        )
        area = coverage.area.geometry.wkb if coverage.area else b""
        return hashlib.sha256(serialised(model) + repr(settings).encode() + area).hexdigest()


def _check_replaceable(folder: Path) -> None:
    if folder.exists() and not is_atlas(folder) and (folder.is_file() or any(folder.iterdir())):
        raise OutputError(f"{folder} is not an atlas of Rangescope's, so it is never replaced. Move it away.")
    if folder.is_dir() and (foreign := foreign_file(folder)):
        raise OutputError(f"Rangescope did not write {foreign}, so its atlas is not replaced. Move that file away.")
