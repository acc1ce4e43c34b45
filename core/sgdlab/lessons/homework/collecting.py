"""The files that a class handed in: a folder or a zip, with folders and students' own zips inside it."""

import io
import zipfile
from collections.abc import Iterator
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import NamedTuple

from sgdlab.errors import InputError
from sgdlab.lessons.homework.submission import MOST_BYTES

MOST_FILES = 5000
_DEEPEST = 8
_LITTER = ("__macosx", "thumbs.db", "desktop.ini")


class HandedIn(NamedTuple):
    name: str  # its path within the folder or the zip
    content: bytes  # cut off just past the largest submission
    fault: str = ""


def collect(path: Path, without: frozenset[Path] = frozenset()) -> list[HandedIn]:
    """`without` holds the resolved paths of files that no student wrote."""
    try:
        if path.is_dir():
            found = _walk(path, "", without)
        elif path.stat() and zipfile.is_zipfile(path):
            found = _walk(zipfile.Path(path), "", without)
        elif path.suffix.lower() == ".zip":
            raise zipfile.BadZipFile("it is not a whole zip, so download it again")
        else:
            found = _read(path, path.name, without)
        files = [file for file, _ in zip(found, range(MOST_FILES + 1), strict=False)]
    except (OSError, zipfile.BadZipFile) as error:
        raise InputError(f"Cannot read {str(path)!r}: {getattr(error, 'strerror', error)}.") from None
    if not 1 <= len(files) <= MOST_FILES:
        raise InputError(f"{str(path)!r} must hold from 1 to {MOST_FILES:,} files of submissions.")
    return files


def _walk(folder: Traversable, prefix: str, without: frozenset[Path]) -> Iterator[HandedIn]:
    for entry in sorted(folder.iterdir(), key=lambda entry: entry.name):
        own = isinstance(entry, Path) and entry.resolve() in without
        if not (own or entry.name.startswith(".") or entry.name.lower() in _LITTER):
            yield from _read(entry, prefix + entry.name, without)


def _read(entry: Traversable, name: str, without: frozenset[Path]) -> Iterator[HandedIn]:
    try:
        if name.count("/") > _DEEPEST:
            yield HandedIn(name, b"", f"It lies more than {_DEEPEST} folders deep.")
        elif entry.is_dir():
            yield from _walk(entry, f"{name}/", without)
        elif not entry.is_file():
            yield HandedIn(name, b"", "It is not an ordinary file.")
        else:
            with entry.open("rb") as file:
                content = file.read(MOST_BYTES + 1)
            if name.lower().endswith(".zip") and len(content) <= MOST_BYTES:
                yield from _walk(zipfile.Path(io.BytesIO(content)), f"{name}/", without)
            else:
                yield HandedIn(name, content)
    except Exception as error:  # each kind of compression has errors of its own, and none may stop the class
        yield HandedIn(name, b"", f"It cannot be read: {getattr(error, 'strerror', None) or error}.")
