"""What commands share on the way out: text, JSON, files and the progress bar."""

import argparse
import json
import math
import sys
import threading
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

lazy from tqdm import tqdm

from sgdlab.errors import InputError
from sgdlab.jobs.tasks import CORES, Task
from sgdlab.wording import printable
from sgdlab.writing import try_writing, write_whole

_SLICE = 0.1  # seconds between looks at the bar, and at Ctrl-C


class StdoutError(Exception):
    """Standard output took no more. The cause is the OSError."""


def add_outputs(parser: argparse.ArgumentParser, out_help: str) -> None:
    parser.add_argument("--json", action="store_true", help="Print JSON instead of the summary.")
    parser.add_argument("--out", metavar="FILE", action="append", default=[], help=f"{out_help} May be repeated.")


def check_outputs(args: argparse.Namespace, suffixes: Collection[str]) -> None:
    """Before the work, so that none is lost."""
    inputs = [Path(name).expanduser() for name in (args.data, args.experiment) if name]
    for name in args.out:
        path = Path(name).expanduser()
        if path.suffix.lower() not in suffixes:
            raise InputError(f"--out {name} has no known format: end its name with one of {', '.join(suffixes)}.")
        try:
            if path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
                raise InputError(f"--out {name} would overwrite the input: choose another name.")
            try_writing(path)
        except OSError as error:
            raise _unwritable(name, error) from None


def write_outputs(args: argparse.Namespace, writers: Mapping[str, Callable[[], str | bytes]]) -> None:
    """`writers` makes the content for each suffix."""
    for name in args.out:
        path = Path(name).expanduser()
        try:
            content = writers[path.suffix.lower()]()
            write_whole(path, content if isinstance(content, bytes) else content.encode(errors="replace"))
        except OSError as error:
            raise _unwritable(name, error) from None


def written(args: argparse.Namespace) -> list[str]:
    return [f"Wrote {name}." for name in args.out]


def _unwritable(name: str, error: OSError) -> InputError:
    return InputError(f"Cannot write {name!r}: {error.strerror}. Choose another --out.")


def finish(task: Task, threads: int = CORES) -> None:
    """Run a task to its end. After a second, a terminal shows a progress bar."""
    tqdm.set_lock(threading.RLock())  # its own lock would start a second Python
    look = "{percentage:3.0f}%|{bar}| {elapsed}, {remaining} left"
    with tqdm(total=1.0, delay=1.0, leave=False, disable=None, miniters=0, bar_format=look) as bar:
        while not task.done:
            task.advance(_SLICE, threads)
            bar.update(task.progress - bar.n)


def say(lines: Iterable[str]) -> None:
    write("".join(f"{printable(line)}\n" for line in lines))


def write(text: str = "") -> None:
    """To standard output, with whatever was waiting there."""
    try:
        print(text, end="", flush=True)
    except OSError as error:
        raise StdoutError(error.strerror) from error


def warn(sentence: str) -> None:
    print(f"sgdlab: {printable(sentence)}", file=sys.stderr)


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["   ".join(map(str.ljust, row, widths, strict=False)).rstrip() for row in rows]


def print_json(document: Any) -> None:
    """Strict JSON: an infinite or undefined number is null."""
    write(json.dumps(_strict(document), indent=2, allow_nan=False) + "\n")


def _strict(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _strict(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(item) for item in value]
    if hasattr(value, "tolist"):
        return _strict(value.tolist())
    return None if isinstance(value, float) and not math.isfinite(value) else value
