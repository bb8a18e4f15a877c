"""The models that can be chosen by name, described without opening them. Nothing here imports torch."""

import json
from typing import Literal, NamedTuple

from safetensors import SafetensorError, safe_open

from rangescope.errors import ModelError, UnknownModelError
from rangescope.files import blamed_on
from rangescope.models.card import Card
from rangescope.models.registry import catalogue

HEADER_KEY = "rangescope"
Status = Literal["built in", "downloaded", "imported", "not downloaded", "damaged"]


class Entry(NamedTuple):
    name: str
    status: Status
    card: Card
    species: int
    size: int  # on disk, or to download

    @property
    def is_ready(self) -> bool:
        return self.status not in ("not downloaded", "damaged")

    @property
    def is_removable(self) -> bool:
        return self.status not in ("not downloaded", "built in")


def entries() -> list[Entry]:
    names = dict.fromkeys([*catalogue.SHIPPED, *catalogue.RELEASES, *catalogue.added_names()])
    return [entry(name) for name in names]


def entry(name: str) -> Entry:
    path = catalogue.path_of(name)
    release = catalogue.RELEASES.get(name)
    if release and not path.exists():
        return Entry(name, "not downloaded", release.card, release.species, release.size)
    try:
        with safe_open(path, framework="numpy") as file:
            header = json.loads(file.metadata()[HEADER_KEY])
        return Entry(name, _origin(name), Card(**header["card"]), len(header["species"]), path.stat().st_size)
    except (SafetensorError, OSError, ValueError, KeyError, TypeError):
        if release:
            return Entry(name, "damaged", release.card, 0, release.size)
        return Entry(name, "damaged", Card(name), 0, 0)


def _origin(name: str) -> Status:
    if name in catalogue.SHIPPED:
        return "built in"
    return "downloaded" if name in catalogue.RELEASES else "imported"


def remove(name: str) -> None:
    """Only Rangescope's own copy is deleted, never the file that it was imported from."""
    if name in catalogue.SHIPPED:
        raise ModelError(f"{name} is built in, and stays.")
    if name not in catalogue.added_names():
        raise UnknownModelError(f"{name} is not a downloaded or imported model.")
    path = catalogue.added_path(name)
    with blamed_on(path):
        path.unlink(missing_ok=True)
        path.with_suffix(catalogue.INPUTS_LINK).unlink(missing_ok=True)
