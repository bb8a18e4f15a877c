"""Whole files, fetched once."""

from collections.abc import Callable
from pathlib import Path
from urllib.parse import unquote, urlsplit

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


class _Reporter:
    """What pooch takes for a progress bar."""

    def __init__(self, on_bytes: Callable[[int], None]) -> None:
        self._on_bytes, self._done, self.total = on_bytes, 0, 0

    def update(self, size: int) -> None:
        self._done += size
        self._on_bytes(min(self._done, self.total))

    def reset(self) -> None:
        self._done = 0

    def close(self) -> None:
        """Nothing is left open."""


def fetch(
    url: str, folder: Path, name: str, sha256: str | None = None, on_bytes: Callable[[int], None] = lambda _: None
) -> Path:
    """It takes its name only when whole, so a file that is there needs no second download."""
    pooch.get_logger().setLevel("WARNING")
    downloader, host = pooch.HTTPDownloader(_Reporter(on_bytes), chunk_size=1 << 16), urlsplit(url).hostname
    try:
        return Path(pooch.retrieve(url, sha256, name, folder, downloader=downloader))
    except requests.HTTPError as error:
        cause = f"{error}. Try again later."
    except requests.RequestException:
        cause = f"{host} could not be reached, or the connection was cut. Check your network, and try again."
    except ValueError:
        cause = "what arrived does not have the published hash, and was thrown away. Try again."
    except OSError as error:
        cause = f"{error.strerror or error}. Check that {folder} is writable and has room."
    raise DownloadError(f"Could not download {unquote(url.rpartition('/')[2])}: {cause}")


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
