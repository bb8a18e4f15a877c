"""Rangescope's model file: one safetensors file with its version, configuration, species and card in the header."""

import json
from pathlib import Path
from typing import Any

import msgspec
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from rangescope.errors import ModelError
from rangescope.files import AnyPath, atomic_write, checked_suffix
from rangescope.models.card import Card, Feature, ModelInfo
from rangescope.models.geomodel.config import GeomodelConfig
from rangescope.models.geomodel.evaluator import GeomodelEvaluator
from rangescope.models.mitree.config import MitreeConfig
from rangescope.models.mitree.evaluator import MitreeEvaluator
from rangescope.models.model import Evaluator, Model
from rangescope.models.registry.catalogue import OWN_SUFFIX
from rangescope.models.registry.listing import HEADER_KEY
from rangescope.species import Species, SpeciesList

FORMAT_VERSION = 1


class _Versioned(msgspec.Struct):
    version: int


class _Header(_Versioned):
    kind: str
    config: dict[str, Any]
    card: Card
    features: tuple[Feature, ...]
    species: list[Species]


def check_model_name(path: AnyPath) -> None:
    checked_suffix(path, (OWN_SUFFIX,), "a model")


def save_model(model: Model, path: AnyPath, *, overwrite: bool = False) -> None:
    check_model_name(path)
    with atomic_write(path, overwrite=overwrite) as draft:
        draft.write_bytes(serialised(model))


def serialised(model: Model) -> bytes:
    config, tensors = model.evaluator.stored()
    info = model.info
    header = _Header(FORMAT_VERSION, model.evaluator.kind, config, info.card, info.features, list(info.species))
    compact = {name: _smallest_exact(tensor.cpu().contiguous()) for name, tensor in tensors.items()}
    return save(
        compact,
        {
            HEADER_KEY: json.dumps(
                msgspec.to_builtins(header, enc_hook=_plain), ensure_ascii=False, separators=(",", ":")
            )
        },
    )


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
    if HEADER_KEY not in metadata:
        raise ModelError("It holds weights, but Rangescope did not save it. Open an ONNX export or a checkpoint.")
    try:
        fields = json.loads(metadata[HEADER_KEY])
        if (version := msgspec.convert(fields, _Versioned).version) > FORMAT_VERSION:
            raise ModelError(f"It has format version {version}, from a newer Rangescope. Upgrade to open it.")
        header = msgspec.convert(fields, _Header)
        evaluator, count, traits = _evaluator(header.kind, header.config, tensors, device)
        if len(header.species) != count:
            raise ModelError(f"It has {count:,} species but names {len(header.species):,}. Save or copy it again.")
        return Model(ModelInfo(header.card, SpeciesList(header.species), header.features, **traits), evaluator)
    except (KeyError, RuntimeError, json.JSONDecodeError, msgspec.ValidationError) as error:
        raise ModelError("Its description is damaged or does not fit its weights. Save or copy it again.") from error


def _evaluator(
    kind: str, fields: dict[str, object], tensors: dict[str, torch.Tensor], device: torch.device
) -> tuple[Evaluator, int, dict[str, Any]]:
    """The evaluator, its number of species, and the fields of `ModelInfo` that follow from its configuration."""
    if kind == GeomodelEvaluator.kind:
        config = msgspec.convert(fields, GeomodelConfig)
        heads = filter(None, (config.species_head, config.environment_head, config.habitat_head))
        _check_depth(config.blocks + sum(abs(head.blocks) for head in heads), tensors)
        return (
            GeomodelEvaluator(config, tensors, device),
            config.n_species,
            {"has_habitat_head": bool(config.habitat_head)},
        )
    if kind == MitreeEvaluator.kind:
        shape = msgspec.convert(fields, MitreeConfig)
        _check_depth(shape.layers, tensors)
        return MitreeEvaluator(shape, tensors, device), shape.n_species, {"season": shape.season}
    from rangescope.models.geomodel.graph import GraphEvaluator
    from rangescope.models.geomodel.onnx_import import parse

    if kind != GraphEvaluator.kind:
        raise ModelError(f"It is a model of the kind {kind!r}, from a newer Rangescope. Upgrade to open it.")
    graph = GraphEvaluator(parse(tensors["graph"].numpy().tobytes()).SerializeToString())
    return graph, graph.n_species, {}


def _check_depth(blocks: int, tensors: dict[str, torch.Tensor]) -> None:
    """Building a network of a million blocks would take minutes, only to find that its weights are missing."""
    if not 0 <= blocks <= len(tensors):
        raise RuntimeError("more blocks than weights")


def _plain(number: Any) -> Any:
    """For a numpy scalar."""
    return number.item()


def _smallest_exact(tensor: torch.Tensor) -> torch.Tensor:
    """Half precision where that loses nothing, as for weights that came from it."""
    return tensor.half() if tensor.is_floating_point() and torch.equal(tensor.half().float(), tensor) else tensor
