"""What the command line adds to the engine's errors, which name no flag or command."""

from collections.abc import Sequence
from typing import Any

from rangescope.errors import NotDownloadedError, RangescopeError, SuffixError, UnknownModelError
from rangescope_app.command_line import COMMANDS
from rangescope_app.flags import flag_of


def explained(error: RangescopeError, program: Any, arguments: Sequence[str]) -> str:
    """The message, with a hint for the command of `program` that the `arguments` ran."""
    command = program
    for argument in arguments:
        if argument not in getattr(command, "commands", ()):
            break
        command = command.commands[argument]
    return f"{error} {_hint(error, command)}".strip()


def _hint(error: RangescopeError, command: Any) -> str:
    if isinstance(error, NotDownloadedError):
        return f"Run: rangescope models download {error.model}"
    if isinstance(error, UnknownModelError):
        return "See: rangescope models list"
    if isinstance(error, SuffixError) and command.name in COMMANDS.values():
        for job, name in COMMANDS.items():
            if error.suffix in job.suffixes:
                return f"For {error.suffix}, use rangescope {name}."
    offered = {flag for parameter in command.params for flag in parameter.opts}
    flags = [flag for flag in map(flag_of, error.options) if flag in offered]
    return f"See {', '.join(flags)}." if flags else ""
