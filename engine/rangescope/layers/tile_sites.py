"""What local habitat measured on a map's tiles, kept within a fixed budget. It serves every species and week.

It is kept in half precision, which is enough for colours.
"""

from typing import TYPE_CHECKING

import numpy as np
import torch

from rangescope.habitat.sites import Sites
from rangescope.layers.pieces import Piece, joined
from rangescope.layers.store import Store
from rangescope.models.model import Model

if TYPE_CHECKING:
    from rangescope.habitat.local import LocalHabitat


class TileSites:
    def __init__(self, budget_bytes: int) -> None:
        self._store = Store(budget_bytes)  # an array [here or around, cells, features] for each piece

    def unmeasured(self, model: Model, pieces: list[Piece]) -> list[Piece]:
        """Empty while local habitat is off."""
        if model.habitat is None:
            return []
        return [piece for piece in pieces if (model.habitat, piece.key) not in self._store]

    def of_cells(self, model: Model, batch: list[Piece], job: int) -> Sites | None:
        """In the order of the batch's cells. None while local habitat is off."""
        if model.habitat is None:
            return None
        # Each species cuts pieces down in its own way, so only whole ones are worth keeping.
        sites = self._of_whole_pieces(model.habitat, [piece.whole for piece in batch], job)
        if not any(piece.cut_from for piece in batch):
            return sites
        chosen = [piece.cut_from[1] if piece.cut_from else np.ones(len(piece.positions), bool) for piece in batch]
        return sites[np.flatnonzero(np.concatenate(chosen))]

    def _of_whole_pieces(self, habitat: "LocalHabitat", batch: list[Piece], job: int) -> Sites:
        kept = [piece for piece in batch if (habitat, piece.key) in self._store]
        tables = {piece.key: self._store.use((habitat, piece.key), job) for piece in kept}
        missing = [piece for piece in batch if piece.key not in tables]
        if missing:
            _, footprints = joined(missing)
            measured = habitat.measure(footprints)
            here, around = measured.here.half().numpy(), measured.around.half().numpy()
            start = 0
            for piece in missing:
                cells = slice(start, start + len(piece.positions))
                tables[piece.key] = np.array([here[cells], around[cells]])
                if self._store.make_room(tables[piece.key].nbytes, job):
                    self._store.add((habitat, piece.key), tables[piece.key], job)
                start = cells.stop
            if not kept:
                return measured
        both = torch.from_numpy(np.concatenate([tables[piece.key] for piece in batch], axis=1)).float()
        _, footprints = joined(batch)
        return Sites.at(footprints, both[0], both[1])
