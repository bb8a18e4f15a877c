"""Bytes to text."""

import codecs
import gzip
import io
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import IO, Self, TextIO

from rangescope.errors import InputError

UTF_8 = "utf_8"
# Left to choose among all code pages, charset-normalizer often takes a few Western accents for another script.
_OTHER_ENCODINGS = ["utf_16_le", "utf_16_be", "cp1252", "cp1251"]
_BLOCK_BYTES = 1 << 20
_BLOCKS_EXAMINED = 64


@dataclass(frozen=True)
class TextFile:
    """Text that can be read more than once: a file, a member of an archive, or a sheet that was turned into text."""

    name: str  # as messages call it
    open_bytes: Callable[[], IO[bytes]]
    size: int  # in bytes; an estimate for gzip
    path: Path | None = None  # if it lies on disk as plain text

    @classmethod
    def at(cls, path: Path) -> Self:
        size = path.stat().st_size
        if path.suffix.lower() == ".gz":
            return cls(path.name, lambda: io.BufferedReader(gzip.GzipFile(path)), size * 10)
        return cls(path.name, lambda: path.open("rb"), size, path)

    @classmethod
    def holding(cls, name: str, text: str) -> Self:
        content = text.encode()
        return cls(name, partial(io.BytesIO, content), len(content))

    @cached_property
    def encoding(self) -> str:
        """UTF-8 if it is valid as that, or else what charset-normalizer makes of the first block that is not."""
        decoder = codecs.getincrementaldecoder(UTF_8)()
        with blamed_on_file(self.name), self.open_bytes() as file:
            for _ in range(_BLOCKS_EXAMINED):
                block = file.read(_BLOCK_BYTES)
                try:
                    decoder.decode(block, final=not block)
                except UnicodeDecodeError:
                    return _other_encoding(block)
        return UTF_8

    @contextmanager
    def open(self, errors: str = "replace") -> Iterator[TextIO]:
        """Line ends and any byte-order mark are left as they are."""
        with blamed_on_file(self.name), io.TextIOWrapper(self.open_bytes(), self.encoding, errors, newline="") as file:
            yield file


@contextmanager
def blamed_on_file(name: str) -> Iterator[None]:
    """Turn a failure to read a user's file into an error that names it."""
    try:
        yield
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, UnicodeDecodeError) as error:
        raise InputError(f"{name} is damaged or not whole ({error}). Download or save it again.") from error
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"Cannot open {name}: {error.strerror}.") from error


def _other_encoding(block: bytes) -> str:
    from charset_normalizer import from_bytes

    # A table is mostly digits and punctuation, which the usual threshold can take for noise.
    best = from_bytes(block, cp_isolation=_OTHER_ENCODINGS, threshold=1).best()
    return best.encoding if best else UTF_8
