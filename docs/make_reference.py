"""Write reference.md from the docstrings of the library's public names.

    python docs/make_reference.py

A class's method is public if its docstring has an Args or a Returns section.
"""

import inspect
import re
import textwrap
from dataclasses import is_dataclass
from pathlib import Path

import rangescope
from rangescope.options import options_of

PAGE = Path(__file__).with_name("reference.md")
INTRODUCTION = """\
# Library reference

Every name here is imported from `rangescope`. [The library](library.md) has examples and the conventions.
This page is written by `python docs/make_reference.py`, from the docstrings.
"""
WIDTH = 120
_SECTION = re.compile(r"^(Args|Returns|Yields|Raises|Attributes):\n", re.MULTILINE)
_ENTRY = re.compile(r"^(\S[^:]*): ", re.MULTILINE)


def parse(thing):
    """A docstring's description, and its sections by title."""
    description, *parts = _SECTION.split(inspect.cleandoc(thing.__doc__ or ""))
    return description.strip(), dict(zip(parts[::2], map(textwrap.dedent, parts[1::2]), strict=True))


def entries(section):
    """The names in a section, and what is said of each."""
    _, *parts = _ENTRY.split(section)
    return {name: " ".join(text.split()) for name, text in zip(parts[::2], parts[1::2], strict=True)}


def parameters(function):
    return [one for one in inspect.signature(function).parameters.values() if one.name not in ("self", "cls")]


def methods(cls):
    found = {name: getattr(cls, name) for name in vars(cls) if not name.startswith("_")}
    routines = {name: member for name, member in found.items() if inspect.isroutine(member)}
    return {name: routine for name, routine in routines.items() if {"Args", "Returns"} & parse(routine)[1].keys()}


def reference():
    blocks = [INTRODUCTION.strip()]
    for name in rangescope.__all__:
        thing = getattr(rangescope, name)
        blocks += _class(name, thing) if inspect.isclass(thing) else _function("##", name, thing)
    return "\n\n".join(blocks) + "\n"


def _class(name, cls):
    description, sections = parse(cls)
    if issubclass(cls, Exception):
        bases = " and ".join(f"`{base.__name__}`" for base in cls.__bases__)
        description += f" It derives from {bases}."
    blocks = [f"## {name}", *_paragraphs(description)]
    if "Attributes" in sections:
        blocks += _list("Attributes", entries(sections["Attributes"]))
    if is_dataclass(cls) and (options := options_of(cls)):
        blocks += _list("Parameters", {f"{one.name}={_literal(one.default)}": one.help for one in options})
    for method_name, method in methods(cls).items():
        blocks += _function("###", f"{name}.{method_name}", method)
    return blocks


def _function(level, name, function):
    description, sections = parse(function)
    blocks = [f"{level} {name}", _signature(name.rpartition(".")[2], function), *_paragraphs(description)]
    if "Args" in sections:
        described = entries(sections["Args"])
        in_order = {one.name: described[one.name] for one in parameters(function) if one.name in described}
        blocks += _list("Parameters", in_order)
    for title in ("Returns", "Yields"):
        if title in sections:
            blocks += _paragraphs(f"**{title}.** {sections[title]}")
    if "Raises" in sections:
        blocks += _list("Raises", entries(sections["Raises"]))
    return blocks


def _signature(name, function):
    shown = []
    for parameter in parameters(function):
        if parameter.kind is parameter.KEYWORD_ONLY and "*" not in shown:
            shown.append("*")
        has_default = parameter.default is not parameter.empty
        shown.append(f"{parameter.name}={_literal(parameter.default)}" if has_default else parameter.name)
    return _wrapped(f"{name}({', '.join(shown)})", "    ", " " * (5 + len(name)))


def _literal(value):
    if callable(value):
        return "..."
    return f'"{value}"' if isinstance(value, str) else repr(value)


def _list(title, described):
    items = [_wrapped(f"`{name}`: {text}", "- ", "  ") for name, text in described.items()]
    return [f"**{title}**", "\n".join(items)]


def _paragraphs(text):
    return [_wrapped(" ".join(paragraph.split())) for paragraph in text.strip().split("\n\n")]


def _wrapped(text, first="", rest=""):
    return textwrap.fill(text, WIDTH, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False)


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
