"""The engine's errors name no menu. These hints say where in the window the way out is."""

from rangescope.errors import NotDownloadedError, RangescopeError, UnknownModelError

_BY_TYPE: dict[type[RangescopeError], str] = {
    NotDownloadedError: "Model > Use > Models… downloads it.",
    UnknownModelError: "Model > Use > Models… lists those that you have.",
}
_BY_OPTION = {
    "local_habitat": "See Model > Local habitat.",
    "elevation": "See Model > Finer rasters.",
    "land_cover": "See Model > Finer rasters.",
    "inputs": "The window uses the .toml file beside the model, with the same name.",
}


def message_with_hint(error: RangescopeError) -> str:
    hints = [hint for error_type, hint in _BY_TYPE.items() if isinstance(error, error_type)]
    hints += [_BY_OPTION[option] for option in error.options if option in _BY_OPTION]
    return " ".join([str(error), *dict.fromkeys(hints)])
