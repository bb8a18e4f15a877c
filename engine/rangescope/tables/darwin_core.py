"""Darwin Core archives, whose meta.xml says what each file and column is."""

from collections.abc import Iterator, Mapping
from xml.etree import ElementTree

from rangescope.errors import InputError
from rangescope.tables.delimited import Dialect, TextTable
from rangescope.tables.headings import Header
from rangescope.tables.rows import Row, Table
from rangescope.tables.text_files import TextFile

_MAX_META_BYTES = 10_000_000


class ArchiveTable(Table):
    """One file of an archive. A term that meta.xml gives a default for has it wherever its cell is blank."""

    def __init__(self, text: TextTable, defaults: Mapping[str, str], link: int | None) -> None:
        self.text = text
        self.core: ArchiveTable | None = None  # the events that these occurrences belong to
        self.link = link
        self.defaults = defaults
        own = text.header.headings
        super().__init__(text.name, Header([*own, *(term for term in defaults if term not in own)]))

    def raw_rows(self) -> Iterator[Row]:
        width = len(self.text.header)
        added = [""] * (len(self.header) - width)
        defaults = [self.defaults.get(heading, "") for heading in self.header.headings]
        for line, cells in self.text.raw_rows():
            if self.defaults and len(cells) == width:
                cells = [cell or default for cell, default in zip(cells + added, defaults, strict=True)]
            elif len(cells) > width:
                cells += added
            yield line, cells


def occurrences(name: str, members: Mapping[str, TextFile], meta_name: str) -> ArchiveTable:
    """The core of an archive, or else its occurrence extension, tied to the core."""
    folder = meta_name.removesuffix("meta.xml")
    try:
        with members[meta_name].open_bytes() as meta:
            root = ElementTree.fromstring(meta.read(_MAX_META_BYTES))
        (core_element,) = root.iterfind("{*}core")
        core = _table(core_element, members, folder)
        extensions = [one for one in root.iterfind("{*}extension") if _is_occurrences(one)]
        if _is_occurrences(core_element) or not extensions:
            return core
        extension = _table(extensions[0], members, folder)
        if core.link is None or extension.link is None:
            raise ValueError("meta.xml does not tie the occurrences to their events")
    except (KeyError, ValueError, ElementTree.ParseError) as error:
        raise InputError(f"{name} is not a whole archive of records ({error}). Download it again.") from error
    extension.core = core
    return extension


def _is_occurrences(element: ElementTree.Element) -> bool:
    return element.get("rowType", "").endswith("/Occurrence")


def _table(element: ElementTree.Element, members: Mapping[str, TextFile], folder: str) -> ArchiveTable:
    """With the defaults of the Darwin Core text guide."""
    locations = [(location.text or "").strip() for location in element.iterfind("{*}files/{*}location")]
    if len(locations) != 1:
        raise ValueError(f"meta.xml names {len(locations)} files for one table")
    file = members[folder + locations[0]]
    dialect = Dialect(
        separator=element.get("fieldsTerminatedBy", ",").replace("\\t", "\t"),
        quote=element.get("fieldsEnclosedBy", '"'),
        title_lines=0,
        header_lines=int(element.get("ignoreHeaderLines", "0")),
    )
    terms = {}
    defaults = {}
    for field in element.iterfind("{*}field"):
        term = field.attrib["term"].rpartition("/")[2]
        if "index" in field.attrib:
            terms[int(field.attrib["index"])] = term
        if field.get("default"):
            defaults[term] = field.attrib["default"]
    links = [int(one.attrib["index"]) for tag in ("id", "coreid") for one in element.iterfind(f"{{*}}{tag}[@index]")]

    # meta.xml need not list every column, so the first line tells how many there are.
    listed = [terms.get(column, "") for column in range(max([*terms, *links]) + 1)]
    first = next(TextTable(file, dialect, listed).records(0), None)
    unlisted = [""] * (len(first[2]) - len(listed)) if first else []
    return ArchiveTable(TextTable(file, dialect, listed + unlisted), defaults, next(iter(links), None))
