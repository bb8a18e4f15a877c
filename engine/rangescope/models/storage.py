"""Rangescope's model file: one safetensors file with its version, configuration, species and card in the header."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import msgspec
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from rangescope.errors import ModelError
from rangescope.files import AnyPath, atomic_write, checked_suffix
from rangescope.models import kinds
from rangescope.models.card import BIRDNET_THRESHOLD, Card, Feature
from rangescope.models.evaluator import Evaluator, ReadsRasters
from rangescope.models.limits import RangeLimits
from rangescope.models.model import Model
from rangescope.models.registry.catalogue import OWN_SUFFIX, value_phrase_for
from rangescope.models.registry.listing import HEADER_KEY
from rangescope.species import Species, SpeciesList

FORMAT_VERSION = 2
_LIMITS_PREFIX = "limits."  # of the names of the range limits' tensors


class _Versioned(msgspec.Struct):
    version: int


class _Header(_Versioned):
    kind: str
    config: dict[str, Any]
    card: Card
    features: tuple[Feature, ...]
    species: list[Species]
    # Version 1 has none of these.
    threshold: float = BIRDNET_THRESHOLD
    value_phrase: str | None = None
    local_habitat: bool = False


def check_model_name(path: AnyPath) -> None:
    checked_suffix(path, (OWN_SUFFIX,), "a model")


def save_model(model: Model, path: AnyPath, *, overwrite: bool = False) -> None:
    check_model_name(path)
    with atomic_write(path, overwrite=overwrite) as draft:
        draft.write_bytes(serialised(model))


def serialised(model: Model) -> bytes:
    config, weights = model.evaluator.stored()
    info = model.info
    header = _Header(
        version=FORMAT_VERSION,
        kind=model.evaluator.kind,
        config=config,
        card=info.card,
        features=info.features,
        species=list(info.species),
        threshold=info.threshold,
        value_phrase=info.value_phrase,
        local_habitat=info.local_habitat is not None,
    )
    tensors = {name: _smallest_exact(weight.cpu().contiguous()) for name, weight in weights.items()}
    if model.limits is not None:
        tensors |= {_LIMITS_PREFIX + name: tensor for name, tensor in model.limits.tensors().items()}
    fields = msgspec.to_builtins(header, enc_hook=_plain_number)
    return save(tensors, {HEADER_KEY: json.dumps(fields, ensure_ascii=False, separators=(",", ":"))})


def in_half_precision(model: Model) -> Model:
    """Rounds the weights, which halves the file. Measure the result, not the original."""
    config, weights = model.evaluator.stored()
    rounded = {name: weight.half() if weight.is_floating_point() else weight for name, weight in weights.items()}
    evaluator = kinds.restore(model.evaluator.kind, config, rounded, model.evaluator.device)
    if isinstance(evaluator, ReadsRasters):
        evaluator.source = model.inputs
    return Model(model.info, evaluator, model.limits, model.habitat)


def open_stored(path: Path, device: torch.device) -> tuple[Model, bool]:
    """The model, and whether it was saved with local habitat on."""
    description, tensors = _read(path)
    limit_tensors = {
        name.removeprefix(_LIMITS_PREFIX): tensors.pop(name)
        for name in list(tensors)
        if name.startswith(_LIMITS_PREFIX)
    }
    # Unpacking the limits takes as long as all the rest, and zlib lets other threads run.
    with ThreadPoolExecutor(1) as other_core:
        limits = other_core.submit(RangeLimits.from_tensors, limit_tensors) if limit_tensors else None
        header, evaluator = _restored(description, tensors, device)
        species = SpeciesList(header.species)
    model = Model.of(
        evaluator,
        header.card,
        species,
        header.features,
        threshold=header.threshold,
        value_phrase=header.value_phrase or value_phrase_for(header.card),
        limits=limits.result() if limits else None,
    )
    return model, header.local_habitat


def _restored(description: str, tensors: dict[str, Tensor], device: torch.device) -> tuple[_Header, Evaluator]:
    try:
        header = _parse_header(description)
        return header, kinds.restore(header.kind, header.config, tensors, device)
    except (KeyError, RuntimeError, json.JSONDecodeError, msgspec.ValidationError) as error:
        raise ModelError("Its description is damaged or does not fit its weights. Save or copy it again.") from error


def _read(path: Path) -> tuple[str, dict[str, Tensor]]:
    try:
        with safe_open(path, framework="pt") as file:
            metadata = file.metadata() or {}
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 - it is not a dict
    except SafetensorError:
        raise ModelError("It is cut short, damaged, or not a safetensors file. Download or copy it again.") from None
    if HEADER_KEY not in metadata:
        raise ModelError("It holds weights, but Rangescope did not save it. Open an ONNX export or a checkpoint.")
    return metadata[HEADER_KEY], tensors


def _parse_header(description: str) -> _Header:
    fields = json.loads(description)
    version = msgspec.convert(fields, _Versioned).version
    if version > FORMAT_VERSION:
        raise ModelError(f"It has format version {version}, from a newer Rangescope. Upgrade to open it.")
    return msgspec.convert(fields, _Header)


def _plain_number(numpy_scalar: Any) -> Any:
    return numpy_scalar.item()


def _smallest_exact(tensor: Tensor) -> Tensor:
    """Half precision where that loses nothing, as for weights that came from it."""
    return tensor.half() if tensor.is_floating_point() and torch.equal(tensor.half().float(), tensor) else tensor
