"""Compression and text encodings."""

import bz2
import codecs
import gzip
import io
import lzma
import math
import re
import zipfile
import zlib
from collections.abc import Callable
from typing import IO, Any

import charset_normalizer
import numpy as np

from sgdlab import interrupts
from sgdlab.data.limits import ReadLimits
from sgdlab.errors import InputError
from sgdlab.wording import brief, listed

_CHUNK = 1 << 18
#: In order of preference. A table has too few words for the library's own ranking, or for more code pages.
_ENCODINGS = ["ascii", "utf_8", "utf_32", "utf_16", "cp1252", "latin_1", "utf_16_le", "utf_16_be"]
_COMPRESSED: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b": gzip.open, rb"BZh.1AY&SY": bz2.open, rb"\xfd7zXZ\x00": lzma.open,
}  # fmt: skip
_BESIDE_THE_DATA = re.compile(r"(^|/)(__MACOSX/|\.[^/.]|readme|licen[cs]e)|/$", re.I)
ZIP = b"PK\x03\x04"
ZIP_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError, ValueError)


def read_within(file: IO[bytes], limits: ReadLimits, what: str = "The file") -> bytes:
    content = io.BytesIO()
    while chunk := file.read(_CHUNK):
        limits.check_bytes(content.tell() + len(chunk), what)
        interrupts.check()
        content.write(chunk)
    return content.getvalue()


def unpacked(content: bytes, limits: ReadLimits, notes: list[str]) -> bytes:
    """What a compressed file holds, and then what a zip archive holds. A workbook stays as it is."""
    what = "Once decompressed, the file"
    try:
        for signature, opened in _COMPRESSED.items():
            if re.match(signature, content):
                content = read_within(opened(io.BytesIO(content)), limits, what)
        if not content.startswith(ZIP):
            return content
        archive = zipfile.ZipFile(io.BytesIO(content))
        names = [name for name in archive.namelist() if not _BESIDE_THE_DATA.search(name)]
        if {"xl/workbook.xml", "content.xml"} & set(names):
            return content
        if len(names) != 1:
            raise InputError(f"The zip archive holds {listed(names, 4) or 'no data'}: give one table on its own.")
        notes.append(f"Read {brief(names[0])} from the zip archive.")
        return read_within(archive.open(names[0]), limits, what)
    except InputError:
        raise
    except ZIP_DAMAGE:
        raise InputError("The file is damaged, cut short or has a password: download or save it again.") from None


def count_lines(text: bytes | memoryview) -> int:
    """Several times as fast as bytes.count."""
    codes = np.frombuffer(text, np.uint8)
    breaks = sum(int(np.count_nonzero(codes[i : i + _CHUNK] == ord("\n"))) for i in range(0, len(text), _CHUNK))
    return breaks + (text[-1:] != b"\n")


def as_utf8(content: bytes, notes: list[str]) -> bytes:
    """The text in UTF-8, with every line ending in a line feed."""
    sample = content[:_CHUNK] if content.isascii() else content  # the library decodes all it gets, once a candidate
    matches = charset_normalizer.from_bytes(sample, cp_isolation=_ENCODINGS, threshold=math.inf)
    match = min(matches, key=lambda m: ("\0" in str(m), "\n" not in str(m), _ENCODINGS.index(m.encoding)), default=None)
    if match is None or b"\0" in (text := _recoded(content, match.encoding)):
        raise InputError("The file is not text, a workbook or Parquet (it holds binary data): save it as CSV or xlsx.")
    if match.encoding in ("cp1252", "latin_1"):
        notes.append("Read the text as Western European; if letters look wrong, save the file as UTF-8.")
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return text.removeprefix(codecs.BOM_UTF8).removesuffix(b"\x1a")


def _recoded(content: bytes, encoding: str) -> bytes:
    return content if encoding in ("ascii", "utf_8") else content.decode(encoding, "replace").encode()
