"""Whole files, fetched once."""

from pathlib import Path

import platformdirs
import pooch
import requests
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor

from rangescope.errors import DownloadError, ModelError

RESNET_NOTICE = "ResNet-18 (timm/resnet18.a1_in1k): 47 MB, Apache-2.0, from huggingface.co, fetched once"
_RESNET_URL = "https://huggingface.co/timm/resnet18.a1_in1k/resolve/main/model.safetensors"
_RESNET_SHA256 = "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612"


def fetch(url: str, folder: Path, name: str, sha256: str | None = None) -> Path:
    """It takes its name only when whole, so a file that is there needs no second download."""
    pooch.get_logger().setLevel("WARNING")
    try:
        return Path(pooch.retrieve(url, sha256, name, folder))
    except (requests.RequestException, ValueError, OSError) as error:
        raise DownloadError(f"Could not download {url}: {error}. Run the command again to go on.") from error


def resnet_weights(source: str = "download") -> dict[str, Tensor] | None:
    """From "download", a .safetensors file, or "random" for none."""
    if source == "random":
        return None
    cache = platformdirs.user_cache_path("rangescope")
    path = fetch(_RESNET_URL, cache, "resnet18.safetensors", _RESNET_SHA256) if source == "download" else Path(source)
    try:
        weights = load_file(path)
    except (SafetensorError, OSError) as error:
        raise ModelError(f"Cannot read {path} as safetensors: {error}") from error
    if "layer4.1.bn2.weight" not in weights or {"layer1.2.conv1.weight", "layer1.0.conv3.weight"} & weights.keys():
        raise ModelError(f"{path} does not hold a ResNet-18.")
    return weights
