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

from rangescope.downloads.retries import DEFAULT_RETRIES, RetryPolicy
from rangescope.errors import DownloadError, ModelError

RESNET_NOTICE = "ResNet-18 (timm/resnet18.a1_in1k): 47 MB, Apache-2.0, from huggingface.co, fetched once"
_RESNET_URL = "https://huggingface.co/timm/resnet18.a1_in1k/resolve/main/model.safetensors"
_RESNET_SHA256 = "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612"


def fetch(
    url: str,
    folder: Path,
    name: str,
    sha256: str | None = None,
    on_bytes: Callable[[int], None] = lambda _: None,
    *,
    retries: RetryPolicy = DEFAULT_RETRIES,
) -> Path:
    """The file takes its name only when it is whole, so one that is there needs no second download."""

    def download(url: str, draft: str, _pooch: object) -> None:
        # urllib3 asks again only before the body starts, so a body that breaks off is started afresh here.
        for tries_left in range(retries.when_silent, -1, -1):
            with retries.session() as session, session.get(url, stream=True, timeout=retries.timeout_seconds) as reply:
                reply.raise_for_status()
                try:
                    _save(reply, Path(draft), on_bytes)
                except requests.RequestException:
                    if not tries_left:
                        raise
                else:
                    return

    pooch.get_logger().setLevel("WARNING")
    host = urlsplit(url).hostname
    try:
        return Path(pooch.retrieve(url, sha256, name, folder, downloader=download))
    except requests.HTTPError as error:
        cause = f"{error}. Try again later."
    except requests.RequestException:
        cause = f"{host} could not be reached, or the connection was cut. Check your network, and try again."
    except ValueError:
        cause = "what arrived does not have the published hash, and was thrown away. Try again."
    except OSError as error:
        cause = f"{error.strerror or error}. Check that {folder} is writable and has room."
    raise DownloadError(f"Could not download {unquote(url.rpartition('/')[2])}: {cause}")


def _save(reply: requests.Response, path: Path, on_bytes: Callable[[int], None]) -> None:
    with path.open("wb") as file:
        for chunk in reply.iter_content(1 << 16):
            file.write(chunk)
            on_bytes(file.tell())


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
