"""The models that Rangescope knows: those that ship, by name, and published ones, by hash."""

import hashlib
from dataclasses import replace
from pathlib import Path

from rangescope.models.card import Card
from rangescope_resources import FOLDER

STARTER = "starter"
SHIPPED = {STARTER: FOLDER / "starter.safetensors", "mitree": FOLDER / "mitree/mitree.safetensors"}
SUFFIXES = (".safetensors", ".onnx", ".pt", ".pth")

SHARE_ALIKE = "CC BY-SA 4.0; no use for poaching or for military purposes"
_BIRDNET = Card(
    name="BirdNET Geomodel",
    meaning="The chance that the species is reported near this place in this week. Values fall where few people "
    "report wildlife, and are not comparable between birds and other animals.",
    data="Trained by the BirdNET team on public occurrence records.",
    resolution="Trained on cells tens of kilometres wide or more. Finer pixels add smoothness, not information.",
    licence=SHARE_ALIKE,
    credit="Powered by BirdNET",
)
_MARCH_FAULT = " Its week 48 is mixed with a list for the whole year, so summer birds reappear in late December."
# By hash, since file names have been seen to mislead.
_PUBLISHED = {
    "da14da06dbe8192b0339e975c54ddb96cb75748dccc943a769deec6f7d05d5ad": ("2026-03-10", SHARE_ALIKE),
    "5dfb07063315b1083879f3bf2175bdcd00e3bc0e7a5adbdc29dfe5ec65750960": ("2026-03-09", SHARE_ALIKE),
    "b151f680a47de5371f39b3df129aea5946ac6baa039582274f833b42eaf992ea": ("v3.0.2 FP32", SHARE_ALIKE),
    "2bc5a9b1e7c24115730015a97dbb688e9e8cd49c02c34a011439182c65ef0017": ("v3.0.2 FP16", SHARE_ALIKE),
    "fecfcdfe90acfe3d033aa6eae58f028656793cfa206efc41b9c7473a2a83caf6": ("v3.0.3 FP16", SHARE_ALIKE),
    "0de81d222c23dcb6fa428e958b4dac978783191357e01b7268a103fc6f08e61a": ("v3.0.4 FP32", "Apache-2.0"),
    "80e410f811bf4455e6cb1a2d48e394737d3828fe943a444646778495b67e7bab": ("v3.0.4 FP16", "Apache-2.0"),
}


def card_for(path: Path, content: bytes) -> Card:
    """The card of a model in one of upstream's formats, which carry none."""
    if published := _PUBLISHED.get(hashlib.sha256(content).hexdigest()):
        version, licence = published
        meaning = _BIRDNET.meaning + _MARCH_FAULT * version.startswith("2026-03")
        return replace(_BIRDNET, name=f"{_BIRDNET.name} {version}", meaning=meaning, licence=licence)
    return Card(name=path.stem, licence="Not stated in the file; ask its publisher")
