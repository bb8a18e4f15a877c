"""Carrying an open model to another process or machine."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from rangescope.models.card import LocalHabitatInfo
from rangescope.models.evaluator import ReadsRasters
from rangescope.models.model import Model
from rangescope.models.opening import open_model
from rangescope.models.rasters.chips import require_source
from rangescope.models.registry.catalogue import OWN_SUFFIX
from rangescope.models.storage import serialised
from rangescope_resources import FOLDER


@dataclass(frozen=True)
class PackedModel:
    """It can be pickled. Rasters stay where they are, so the other side must see them at the same paths."""

    content: bytes
    inputs: str | None  # those that ship are named within the package, which the other side has too
    local_habitat: LocalHabitatInfo | None
    repairs_week_48: bool

    @classmethod
    def of(cls, model: Model) -> Self:
        return cls(serialised(model), _inputs_name(model), model.info.local_habitat, model.info.repairs_week_48)

    def open(self, device: str) -> Model:
        rasters = self.local_habitat or LocalHabitatInfo()
        with TemporaryDirectory(prefix="rangescope-", ignore_cleanup_errors=True) as folder:
            path = Path(folder) / f"model{OWN_SUFFIX}"
            path.write_bytes(self.content)
            return open_model(
                path,
                device,
                inputs=FOLDER / self.inputs if self.inputs else None,
                local_habitat=self.local_habitat is not None,
                elevation=rasters.elevation,
                land_cover=rasters.land_cover,
                repair_week_48=self.repairs_week_48,
            )


def _inputs_name(model: Model) -> str | None:
    if not isinstance(model.evaluator, ReadsRasters):
        return None
    path = require_source(model.evaluator.source).path.resolve()
    shipped = FOLDER.resolve()
    return path.relative_to(shipped).as_posix() if path.is_relative_to(shipped) else str(path)
