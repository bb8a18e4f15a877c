"""Giving a command the options that the engine's dataclasses declare."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from typing import Annotated, Any, get_args, get_origin

import typer

from rangescope.options import REQUIRED, Option, from_values, options_of
from rangescope_app.flags import flag_of, negated


def expanded(command: Callable[..., None]) -> Callable[..., None]:
    """A command for typer, in which each parameter that is a dataclass has become that class's options.

    An option that two of the classes declare is asked for once, and given to both.
    """
    own = inspect.signature(command).parameters
    declarations: dict[str, Any] = {name: one.annotation for name, one in own.items() if is_dataclass(one.annotation)}
    parameters: dict[str, inspect.Parameter] = {}
    for name, parameter in own.items():
        if name in declarations:
            for declared in options_of(declarations[name]):
                parameters.setdefault(declared.name, _parameter(declared))
        else:
            parameters[name] = parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)

    @functools.wraps(command)
    def run(**values: Any) -> None:
        for name, parameter in parameters.items():
            if isinstance(parameter.default, tuple):  # a repeated option, which typer gives as a list
                values[name] = tuple(values[name] or ())
        built = {name: from_values(declaration, values) for name, declaration in declarations.items()}
        command(**built, **{name: values[name] for name in own if name not in declarations})

    run.__signature__ = inspect.Signature(list(parameters.values()))  # type: ignore[attr-defined]
    run.__annotations__ = {name: parameter.annotation for name, parameter in parameters.items()}
    return run


def like(declaration: type, name: str) -> Any:
    """For a command of its own making: the flag and help of one declared option, to put in `Annotated`."""
    return _typer_details(next(one for one in options_of(declaration) if one.name == name))


def _parameter(declared: Option) -> inspect.Parameter:
    return inspect.Parameter(
        declared.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=inspect.Parameter.empty if declared.default is REQUIRED else declared.default,
        annotation=Annotated[declared.typed_as, _typer_details(declared)],
    )


def _typer_details(declared: Option) -> Any:
    if declared.positional:
        return typer.Argument(help=declared.help)
    types = (declared.typed_as, *get_args(declared.typed_as))
    flag = flag_of(declared.name)
    if bool in types and declared.default is not False:
        flag = f"{flag}/{negated(flag)}"
    is_repeated = any(get_origin(one) is list for one in types)
    text = f"{declared.help} Repeat it for more." if is_repeated else declared.help
    return typer.Option(flag, help=text, metavar=declared.metavar)
