"""Private copies of users' vector files, which GDAL can open only as the format that their names claim.

GDAL chooses a driver by a file's contents, and some of its drivers read other files or the network. It also finds
meanings in paths, such as an archive in a `!`. So it never sees a user's own file or path, only a checked copy.
"""

import json
import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO, Any, NamedTuple
from xml.etree import ElementTree

from rangescope.errors import InputError

_MAX_BYTES = 1_000_000_000
_MAX_TEXT_BYTES = 400_000_000  # these are parsed in memory
_SHAPEFILE_SIGNATURE = b"\x00\x00\x27\x0a"
_SQLITE_SIGNATURE = b"SQLite format 3\x00"
_SHAPEFILE_COMPANIONS = (".shx", ".dbf", ".prj", ".cpg")
_SNIFFED_BYTES = 16_384  # more than any of GDAL's drivers looks at to claim a file
_ARCHIVE_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError)


class Source(NamedTuple):
    name: str  # the user's name for it
    gdal_path: str
    format: str  # the ending of its name, such as ".shp"


class _WrongFormatError(Exception):
    """A file is not what its name says. The message completes "it is ..."."""


@contextmanager
def checked_copies(path: Path) -> Iterator[list[Source]]:
    """The data sets in a file, for pyogrio to read. They last as long as the context."""
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    copier = _COPIERS.get(path.suffix.lower())
    if copier is None:
        raise InputError(f"{path.name} is not a kind of area file that Rangescope opens: {', '.join(SUFFIXES)}.")
    _check_size(path.name, path.stat().st_size, _MAX_BYTES)
    with TemporaryDirectory(prefix="rangescope-") as folder:
        try:
            sources = copier(path, Path(folder))
        except _WrongFormatError as error:
            raise InputError(f"Cannot read {path.name} as an area: it is {error}. Save it again from a GIS.") from None
        except _ARCHIVE_ERRORS as error:
            raise InputError(f"Cannot unpack {path.name}: {error}. Unpack it yourself, or copy it again.") from error
        except OSError as error:
            raise InputError(f"Cannot read {path.name}: {error.strerror or error}.") from error
        yield sources


def is_area_file(path: Path) -> bool:
    """Whether a file is of a kind that holds areas. A zip may hold tables instead."""
    suffix = path.suffix.lower()
    return _holds_shapefile(path) if suffix == ".zip" else suffix in SUFFIXES


def _holds_shapefile(path: Path) -> bool:
    """Whether a zip is an area, and not an archive of tables."""
    try:
        with zipfile.ZipFile(path) as archive:
            return bool(_members(archive, ".shp"))
    except (OSError, zipfile.BadZipFile):
        return False


def _geojson(path: Path, folder: Path) -> list[Source]:
    _check_size(path.name, path.stat().st_size, _MAX_TEXT_BYTES)
    text = path.read_bytes().decode("utf-8-sig", errors="replace")

    def refuse_links(members: list[tuple[str, Any]]) -> set[str]:
        """Reduce an object to the names within it. GDAL would download a coordinate system given as a link."""
        for key, value in members:
            if key.lower().startswith("crs") and isinstance(value, set) and value & {"href", "url"}:
                raise InputError(f"{path.name} gives its coordinate system as a link. Save it with an EPSG code.")
        nested = [value for _, value in members if isinstance(value, set)]
        return {key.lower().partition("\0")[0] for key, _ in members}.union(*nested)

    try:
        # The numbers are not needed, and `len` is the cheapest thing to make of them.
        json.loads(text, object_pairs_hook=refuse_links, parse_float=len, strict=False)
    except (json.JSONDecodeError, RecursionError) as error:
        raise _WrongFormatError(f"not GeoJSON ({error})") from None
    copy = folder / "area.geojson"
    copy.write_text(text, encoding="utf-8")
    return [Source(path.name, f"GeoJSON:{copy}", ".geojson")]  # the prefix allows that driver alone


def _geopackage(path: Path, folder: Path) -> list[Source]:
    copy = folder / "area.gpkg"
    shutil.copyfile(path, copy)
    _check_signature(copy, _SQLITE_SIGNATURE, "not a GeoPackage")
    journal = Path(f"{path.resolve()}-wal")  # holds the latest edits while a GIS has the file open
    if journal.is_file():
        shutil.copyfile(journal, f"{copy}-wal")
    return [Source(path.name, str(copy), ".gpkg")]


def _shapefile(path: Path, folder: Path) -> list[Source]:
    copy = folder / "area.shp"
    shutil.copyfile(path, copy)
    for suffix in _SHAPEFILE_COMPANIONS:
        for companion in (path.with_suffix(suffix.upper()), path.with_suffix(suffix)):
            if companion.is_file():
                shutil.copyfile(companion, copy.with_suffix(suffix))
    return [_checked_shapefile(path.name, copy)]


def _zipped_shapefiles(path: Path, folder: Path) -> list[Source]:
    sources = []
    with zipfile.ZipFile(path) as archive:
        parts = {
            member.filename.lower(): member
            for suffix in (".shp", *_SHAPEFILE_COMPANIONS)
            for member in _members(archive, suffix)
        }
        _check_size(f"{path.name}, unpacked,", sum(member.file_size for member in parts.values()), _MAX_BYTES)
        for number, shapes in enumerate(_members(archive, ".shp")):
            copy = folder / f"area-{number}.shp"
            for suffix in (".shp", *_SHAPEFILE_COMPANIONS):
                if member := parts.get(shapes.filename.lower().removesuffix(".shp") + suffix):
                    with archive.open(member) as packed, copy.with_suffix(suffix).open("wb") as unpacked:
                        shutil.copyfileobj(packed, unpacked)
            sources.append(_checked_shapefile(f"{PurePosixPath(shapes.filename).name} in {path.name}", copy))
    if not sources:
        raise InputError(f"{path.name} holds no shapefile. Unpack it, and give the file of the area.")
    return sources


def _checked_shapefile(name: str, copy: Path) -> Source:
    _check_signature(copy, _SHAPEFILE_SIGNATURE, "not a shapefile")
    if not copy.with_suffix(".shx").exists():
        raise InputError(f"{name} needs its .shx file beside it. Copy all of the shapefile's parts.")
    return Source(name, str(copy), ".shp")


def _xml(root_tag: str, path: Path, folder: Path) -> list[Source]:
    _check_size(path.name, path.stat().st_size, _MAX_TEXT_BYTES)
    with path.open("rb") as file:
        return [_rewritten_xml(root_tag, path.name, file, folder / f"area.{root_tag}")]


def _kmz(path: Path, folder: Path) -> list[Source]:
    with zipfile.ZipFile(path) as archive:
        members = _members(archive, ".kml")
        if not members:
            raise _WrongFormatError("an archive without KML")
        _check_size(f"{path.name}, unpacked,", sum(member.file_size for member in members), _MAX_TEXT_BYTES)
        sources = []
        for number, member in enumerate(members):
            with archive.open(member) as file:
                sources.append(_rewritten_xml("kml", path.name, file, folder / f"area-{number}.kml"))
        return sources


def _rewritten_xml(root_tag: str, name: str, file: IO[bytes], copy: Path) -> Source:
    """Write a document again with nothing in its opening bytes but its root, so that no other driver claims it."""
    try:
        document = ElementTree.parse(file).getroot()
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise _WrongFormatError(f"not {root_tag.upper()} ({error})") from None
    for element in document.iter():
        element.tag = element.tag.rpartition("}")[2]
    if document.tag != root_tag:
        raise _WrongFormatError(f"not {root_tag.upper()}")
    document.attrib = {"version": "1.1"} if root_tag == "gpx" else {}
    document.text = " " * _SNIFFED_BYTES
    ElementTree.ElementTree(document).write(copy, encoding="UTF-8", xml_declaration=True)
    return Source(name, str(copy), copy.suffix)


def _members(archive: zipfile.ZipFile, suffix: str) -> list[zipfile.ZipInfo]:
    """Those of one kind, without the shadows that macOS adds."""
    return [
        member
        for member in archive.infolist()
        if member.filename.lower().endswith(suffix) and not PurePosixPath(member.filename).name.startswith("._")
    ]


def _check_signature(copy: Path, signature: bytes, otherwise: str) -> None:
    with copy.open("rb") as file:
        if file.read(len(signature)) != signature:
            raise _WrongFormatError(otherwise)


def _check_size(name: str, size: int, limit: int) -> None:
    if size > limit:
        raise InputError(f"{name} is larger than {limit // 1_000_000:,} MB. Simplify it in a GIS.")


_COPIERS: dict[str, Callable[[Path, Path], list[Source]]] = {
    ".geojson": _geojson,
    ".json": _geojson,
    ".shp": _shapefile,
    ".zip": _zipped_shapefiles,
    ".gpkg": _geopackage,
    ".kml": partial(_xml, "kml"),
    ".kmz": _kmz,
    ".gpx": partial(_xml, "gpx"),
}
SUFFIXES = tuple(_COPIERS)
