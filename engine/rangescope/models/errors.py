"""Errors about models that a front end may want to add its own hint to."""

from rangescope.errors import InputError, ModelError


class NotCoveredError(InputError):
    """A place or week that the model has no value for."""


class NotDownloadedError(ModelError):
    """An official release that is known by name, but is not on this computer."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.name = name

    def __str__(self) -> str:
        return f"{self.name} is not downloaded. Download it first."


class NotRemovableError(ModelError):
    """A name that is not that of a downloaded or imported model."""


class MissingInputsError(ModelError):
    """A model that reads rasters, and was given no description of them."""


class NoLocalHabitatError(ModelError):
    """Something that needs local habitat, asked of a model that was opened without it."""
