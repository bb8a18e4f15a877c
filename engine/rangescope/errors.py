"""The errors that Rangescope raises. Each message names the cause and the way out, and is fit to show to a user."""


class RangescopeError(Exception):
    """The root of them all."""


class InputError(RangescopeError, ValueError):
    """A place, week, name, table or setting that cannot be used."""


class ModelError(RangescopeError, ValueError):
    """A model that cannot be opened, or cannot do what was asked of it."""


class OutputError(RangescopeError, OSError):
    """A file that cannot be written."""


class DownloadError(RangescopeError, OSError):
    """Something that could not be fetched."""
