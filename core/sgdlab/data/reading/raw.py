"""Compression and text encodings."""

import bz2
import codecs
import gzip
import io
import math
import zlib

import charset_normalizer
import numpy as np

from sgdlab.data.limits import ReadLimits
from sgdlab.errors import InputError

_CHUNK = 1 << 18
#: In order of preference. A table has too few words for the library's own ranking, or for more code pages.
_ENCODINGS = ["ascii", "utf_8", "utf_32", "utf_16", "cp1252", "latin_1", "utf_16_le", "utf_16_be"]


def read_within(file: io.BufferedIOBase, limits: ReadLimits, what: str = "The file") -> bytes:
    content = io.BytesIO()
    while chunk := file.read(_CHUNK):
        limits.check_bytes(content.tell() + len(chunk), what)
        content.write(chunk)
    return content.getvalue()


def decompressed(content: bytes, limits: ReadLimits) -> bytes:
    file: io.BufferedIOBase
    if content.startswith(b"\x1f\x8b"):
        file = gzip.GzipFile(fileobj=io.BytesIO(content))
    elif content.startswith(b"BZh") and content[4:10] == b"1AY&SY":
        file = bz2.BZ2File(io.BytesIO(content))
    else:
        return content
    try:
        return read_within(file, limits, "Once decompressed, the file")
    except OSError, EOFError, zlib.error:
        raise InputError("The compressed file is damaged or cut short: download or compress it again.") from None


def count_lines(text: bytes, start: int = 0) -> int:
    """Several times as fast as bytes.count."""
    codes = np.frombuffer(text, np.uint8)
    breaks = sum(int(np.count_nonzero(codes[i : i + _CHUNK] == ord("\n"))) for i in range(start, len(text), _CHUNK))
    return breaks + (not text.endswith(b"\n"))


def as_utf8(content: bytes, notes: list[str]) -> bytes:
    """The text in UTF-8, with every line ending in a line feed."""
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("This is an old .xls workbook, or one with a password: save it as a plain xlsx or as CSV.")
    evidence = content[:_CHUNK] if content.isascii() else content  # the library decodes all it gets, once a candidate
    matches = charset_normalizer.from_bytes(evidence, cp_isolation=_ENCODINGS, threshold=math.inf)
    for match in sorted(matches, key=lambda match: _ENCODINGS.index(match.encoding)):
        text = content if match.encoding in ("ascii", "utf_8") else content.decode(match.encoding, "replace").encode()
        if b"\0" not in text and (b"\n" in text or not match.encoding.startswith("utf_16_")):
            break
    else:
        raise InputError("The file is not text or an xlsx workbook (it holds binary data): save it as CSV or xlsx.")
    if match.encoding in ("cp1252", "latin_1"):
        notes.append("Read the text as Western European; if letters look wrong, save the file as UTF-8.")
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return text.removeprefix(codecs.BOM_UTF8).removesuffix(b"\x1a")
