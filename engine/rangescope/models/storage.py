"""Rangescope's model file: one safetensors file with its version, configuration, species and card in the header."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from rangescope.errors import ModelError
from rangescope.files import AnyPath, atomic_write
from rangescope.models.card import Card, Feature, ModelInfo
from rangescope.models.geomodel.config import GeomodelConfig
from rangescope.models.geomodel.evaluator import GeomodelEvaluator
from rangescope.models.mitree.config import MitreeConfig
from rangescope.models.mitree.evaluator import MitreeEvaluator
from rangescope.models.model import Evaluator, Model
from rangescope.species import Species, SpeciesList

FORMAT_VERSION = 1
SUFFIX = ".safetensors"
_KEY = "rangescope"


def check_model_name(path: AnyPath) -> None:
    if Path(path).suffix.lower() != SUFFIX:
        raise ModelError(f"A model's file name must end in {SUFFIX}, and {Path(path).name} does not.")


def save_model(model: Model, path: AnyPath, *, overwrite: bool = False) -> None:
    check_model_name(path)
    with atomic_write(path, overwrite=overwrite) as draft:
        draft.write_bytes(serialised(model))


def serialised(model: Model) -> bytes:
    config, tensors = model.evaluator.stored()
    header = {
        "version": FORMAT_VERSION,
        "kind": model.evaluator.kind,
        "config": config,
        "card": asdict(model.info.card),
        "features": [asdict(feature) for feature in model.info.features],
        "species": list(model.info.species),
    }
    compact = {name: _smallest_exact(tensor.cpu().contiguous()) for name, tensor in tensors.items()}
    return save(compact, {_KEY: json.dumps(header, ensure_ascii=False, separators=(",", ":"))})


def in_half_precision(model: Model) -> Model:
    """Rounds the weights, which halves the file. Measure the result, not the original."""
    fields, tensors = model.evaluator.stored()
    rounded = {name: tensor.half() if tensor.is_floating_point() else tensor for name, tensor in tensors.items()}
    return Model(model.info, _evaluator(model.evaluator.kind, fields, rounded, model.evaluator.device)[0])


def open_stored(path: Path, device: torch.device) -> Model:
    try:
        with safe_open(path, framework="pt") as file:
            metadata, tensors = file.metadata() or {}, {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except SafetensorError:
        raise ModelError("It is cut short, damaged, or not a safetensors file. Download or copy it again.") from None
    if _KEY not in metadata:
        raise ModelError("It holds weights, but Rangescope did not save it. Open an ONNX export or a checkpoint.")
    try:
        header = json.loads(metadata[_KEY])
        if header["version"] > FORMAT_VERSION:
            raise ModelError(f"It has format version {header['version']}, from a newer Rangescope. Upgrade to open it.")
        evaluator, count, traits = _evaluator(header["kind"], header["config"], tensors, device)
        species = SpeciesList(Species(*names) for names in header["species"])
        if len(species) != count:
            raise ModelError(f"It has {count:,} species but names {len(species):,}. Save or copy it again.")
        features = tuple(Feature(**fields) for fields in header["features"])
        return Model(ModelInfo(Card(**header["card"]), species, features, **traits), evaluator)
    except (KeyError, TypeError, RuntimeError, json.JSONDecodeError) as error:
        raise ModelError("Its description is damaged or does not fit its weights. Save or copy it again.") from error


def _evaluator(
    kind: str, fields: dict[str, object], tensors: dict[str, torch.Tensor], device: torch.device
) -> tuple[Evaluator, int, dict[str, Any]]:
    """The evaluator, its number of species, and the fields of `ModelInfo` that follow from its configuration."""
    if kind == GeomodelEvaluator.kind:
        config = GeomodelConfig.from_dict(fields)
        return (
            GeomodelEvaluator(config, tensors, device),
            config.n_species,
            {"has_habitat_head": bool(config.habitat_head)},
        )
    if kind == MitreeEvaluator.kind:
        shape = MitreeConfig.from_dict(fields)
        return MitreeEvaluator(shape, tensors, device), shape.n_species, {"season": shape.season}
    from rangescope.models.geomodel.graph import GraphEvaluator
    from rangescope.models.geomodel.onnx_import import parse

    if kind != GraphEvaluator.kind:
        raise ModelError(f"It is a model of the kind {kind!r}, from a newer Rangescope. Upgrade to open it.")
    graph = GraphEvaluator(parse(tensors["graph"].numpy().tobytes()).SerializeToString())
    return graph, graph.n_species, {}


def _smallest_exact(tensor: torch.Tensor) -> torch.Tensor:
    """Half precision where that loses nothing, as for weights that came from it."""
    return tensor.half() if tensor.is_floating_point() and torch.equal(tensor.half().float(), tensor) else tensor
