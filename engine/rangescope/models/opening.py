"""Opening a model of any format."""

from pathlib import Path

import torch

from rangescope.errors import ModelError
from rangescope.files import AnyPath
from rangescope.models import catalogue, storage
from rangescope.models.card import Feature, ModelInfo
from rangescope.models.devices import choose_device
from rangescope.models.geomodel.config import Film
from rangescope.models.geomodel.evaluator import GeomodelEvaluator
from rangescope.models.labels import find_labels, read_labels
from rangescope.models.mitree.evaluator import MitreeEvaluator
from rangescope.models.model import Evaluator, Model
from rangescope.species import SpeciesList

MAX_BYTES = 2_000_000_000


def open_model(
    source: AnyPath = catalogue.STARTER, device: str = "auto", film: Film | None = None, inputs: AnyPath | None = None
) -> Model:
    """Open a shipped model by name, or a file. `film` overrides the form of gamma assumed for a checkpoint.

    A MiTREE reads the `inputs` described in a .toml file; by default, the one of its own name.
    """
    path, chosen_device = catalogue.SHIPPED.get(str(source), Path(source).expanduser()), choose_device(device)
    try:
        _check_file(path)
        stored = path.suffix.lower() == storage.SUFFIX
        model = storage.open_stored(path, chosen_device) if stored else _import(path, chosen_device, film)
        # A sum is finite only if every term is, and takes a fraction of the time.
        if not all(weights.sum().isfinite() for weights in model.evaluator.stored()[1].values()):
            raise ModelError("Some of its weights are not numbers. Train or download it again.")
    except ModelError as error:
        raise ModelError(f"Cannot open the model {path}. {error}") from error
    except OSError as error:
        raise ModelError(f"Cannot open the model {path}: {error.strerror or error}.") from error
    if isinstance(model.evaluator, MitreeEvaluator) and (inputs or path.with_suffix(".toml").is_file()):
        from rangescope.models.mitree.inputs import Inputs

        model.evaluator.source = Inputs.fitting(inputs or path.with_suffix(".toml"), model.evaluator.config)
    return model


def _check_file(path: Path) -> None:
    if not path.is_file():
        raise ModelError(f"There is no such file. Give a model's path, or one of: {', '.join(catalogue.SHIPPED)}.")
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
