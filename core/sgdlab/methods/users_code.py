"""Points at lines of a user's own code."""

import dis
import linecache
import sysconfig
import traceback
from collections.abc import Iterable
from pathlib import Path
from types import CodeType, FrameType

import numpy as np

from sgdlab.errors import InputError

_FOLDERS = (Path(__file__).parents[1], Path(np.__file__).parents[1], sysconfig.get_path("stdlib"))
_LIBRARIES = (*map(str, _FOLDERS), "<frozen")


def place(file: str, line: int | None) -> str:
    """As "line 7 of lab.py (`w -= g`)". A notebook's cell has no file name worth giving."""
    text = linecache.getline(file, line or 0).partition("  #")[0].strip()
    named = file.endswith(".py") and not Path(file).stem.isdigit()
    return f"line {line}" + (f" of {Path(file).name}" if named else "") + (f" (`{text}`)" if text else "")


def users_line(frames: Iterable[tuple[FrameType, int]], own_file: str) -> str | None:
    """The innermost of these frames that is not in a library."""
    lines = [(frame.f_code.co_filename, line) for frame, line in frames]
    theirs = [(file, line) for file, line in lines if file == own_file or not file.startswith(_LIBRARIES)]
    return place(*theirs[-1]) if theirs else None


def failing_line(error: BaseException, own_file: str) -> str | None:
    return users_line(traceback.walk_tb(error.__traceback__), own_file)


def error_text(error: BaseException) -> str:
    text = str(error).strip().removesuffix(".")
    return text if isinstance(error, InputError) else f"{type(error).__name__}{': ' * bool(text)}{text}"


def head(code: CodeType) -> str:
    """The place of the `def`. Python counts a function's lines from its first decorator."""
    lines = range(code.co_firstlineno, code.co_firstlineno + 20)
    starts = (line for line in lines if linecache.getline(code.co_filename, line).lstrip().startswith("def "))
    return place(code.co_filename, next(starts, code.co_firstlineno))


def yield_lines(code: CodeType) -> list[int]:
    """Python drops the lines that cannot be reached, so a `yield` after an endless loop is not among these."""
    return [step.line_number or 0 for step in dis.get_instructions(code) if step.opname == "YIELD_VALUE"]
