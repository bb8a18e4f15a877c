"""Opening a model of any format."""

from pathlib import Path

import torch

from rangescope.errors import ModelError
from rangescope.files import AnyPath
from rangescope.models import storage
from rangescope.models.card import Feature, ModelInfo
from rangescope.models.devices import choose_device
from rangescope.models.geomodel.config import Film
from rangescope.models.geomodel.evaluator import GeomodelEvaluator
from rangescope.models.labels import find_labels, read_labels
from rangescope.models.mitree.evaluator import MitreeEvaluator
from rangescope.models.model import Evaluator, Model
from rangescope.models.registry import catalogue
from rangescope.species import SpeciesList

MAX_BYTES = 2_000_000_000
_LARGEST_WEIGHT = 1e8  # far beyond any trained one; larger ones overflow, which would show as "not covered"


def open_model(
    source: AnyPath = catalogue.STARTER, device: str = "auto", film: Film | None = None, inputs: AnyPath | None = None
) -> Model:
    """Open a model by name, or a file. `film` overrides the form of gamma assumed for a checkpoint.

    A MiTREE reads the `inputs` described in a .toml file; by default, the one of its own name.
    """
    path, chosen_device = catalogue.path_of(source), choose_device(device)
    if source in catalogue.RELEASES and not path.exists():
        raise ModelError(f"{source} is not downloaded. Use Model > Models, or run: rangescope models download {source}")
    try:
        _check_file(path)
        stored = path.suffix.lower() == catalogue.OWN_SUFFIX
        model = storage.open_stored(path, chosen_device) if stored else _import(path, chosen_device, film)
        # NaN passes no comparison.
        extremes = (
            one.aminmax() for one in model.evaluator.stored()[1].values() if one.is_floating_point() and one.numel()
        )
        if not all(abs(value) < _LARGEST_WEIGHT for pair in extremes for value in pair):
            raise ModelError("Some of its weights are not numbers, or are absurdly large. Train or download it again.")
    except ModelError as error:
        raise ModelError(f"Cannot open the model {path}. {error}") from error
    except OSError as error:
        raise ModelError(f"Cannot open the model {path}: {error.strerror or error}.") from error
    if isinstance(model.evaluator, MitreeEvaluator) and (inputs := inputs or _inputs_beside(path)):
        from rangescope.models.rasters.sources import Inputs

        model.evaluator.source = Inputs.fitting(inputs, model.evaluator.config)
    return model


def _inputs_beside(path: Path) -> Path | None:
    description, link = path.with_suffix(".toml"), path.with_suffix(catalogue.INPUTS_LINK)
    return description if description.is_file() else Path(link.read_text("utf-8")) if link.is_file() else None


def _check_file(path: Path) -> None:
    if not path.is_file():
        names = ", ".join([*catalogue.SHIPPED, *catalogue.added_names()])
        raise ModelError(f"There is no such file. Give a model's path, or one of: {names}.")
    if path.suffix.lower() not in catalogue.SUFFIXES:
        raise ModelError(f"Rangescope opens these kinds of file: {', '.join(catalogue.SUFFIXES)}.")
    if not path.stat().st_size:
        raise ModelError("The file is empty. Download or copy it again.")
    if path.stat().st_size > MAX_BYTES:
        raise ModelError(f"It is larger than the limit of {MAX_BYTES // 10**9} GB.")


def _import(path: Path, device: torch.device, film: Film | None) -> Model:
    content = path.read_bytes()
    evaluator: Evaluator
    ids: list[str] = []
    if path.suffix.lower() == ".onnx":
        from rangescope.models.geomodel.onnx_import import open_onnx

        evaluator, count = open_onnx(content, device)
    else:
        from rangescope.models.geomodel.checkpoint_import import open_checkpoint

        evaluator, ids = open_checkpoint(content, device, film)
        count = evaluator.network.config.n_species
    species = SpeciesList(read_labels(find_labels(path), count, ids))
    card = catalogue.card_for(path, content)
    if not isinstance(evaluator, GeomodelEvaluator):
        return Model(ModelInfo(card, species), evaluator)
    config = evaluator.network.config
    # Upstream saves neither the names nor the units of its environment features.
    features = tuple(Feature(f"Feature {number + 1}") for number in range(config.n_features))
    return Model(ModelInfo(card, species, features, config.habitat_head is not None), evaluator)
