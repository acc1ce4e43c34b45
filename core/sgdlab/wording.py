"""Numbers and phrases shared by reports and messages."""

import difflib
import math
from collections.abc import Collection, Sequence
from itertools import islice

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def number(value: float) -> str:
    """Three digits, as 0.0123, 4,190 or 1.23×10⁻⁵."""
    if not math.isfinite(value):
        return "∞" if value > 0 else "−∞" if value < 0 else "undefined"
    if value == 0 or 0.01 <= abs(value) < 999_500:
        return f"{float(f'{value:.3g}'):,g}".replace("-", "−")
    mantissa, exponent = f"{value:.2e}".split("e")
    factor = f"{float(mantissa):g}×".replace("-", "−")
    return f"{'' if factor == '1×' else factor}10{superscript(int(exponent))}"


def whole(count: float) -> str:
    """A count with every digit, unless it is vast or infinite."""
    return f"{count:,}" if count < 1e9 else number(count)


def superscript(exponent: int) -> str:
    return str(exponent).translate(_SUPERSCRIPTS)


def latex_number(value: float, digits: int = 3) -> str:
    mantissa, _, exponent = f"{value:.{digits}g}".partition("e")
    return rf"{mantissa} \times 10^{{{int(exponent)}}}" if exponent else mantissa


def brief(value: object) -> str:
    """A value as an error message quotes it."""
    text = repr(value) if isinstance(value, str) else str(value)
    return text if len(text) <= 60 else text[:57] + "..."


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def printable(text: str) -> str:
    """With spaces for control characters, so that users' text steers no terminal and breaks no line."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def encodable(text: str) -> str:
    """A file's name, or a JSON string, may hold half a character."""
    return text.encode(errors="replace").decode()


def suggest(word: str, known: Sequence[str]) -> str:
    close = difflib.get_close_matches(word[:60], known, n=1)
    return f" Did you mean {close[0]!r}?" if close else ""


def listed(items: Collection[object], most: int = 8) -> str:
    shown = ", ".join(brief(item) for item in islice(items, most))
    return shown + (f" and {len(items) - most:,} more" if len(items) > most else "")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def on_lines(lines: Collection[object]) -> str:
    return f"line{'' if len(lines) == 1 else 's'} {listed(lines, 5)}"


def label(value: object) -> str:
    """A class or a cell as text, with whole numbers written without a point."""
    return repr(float(value) + 0.0).removesuffix(".0") if isinstance(value, float) else str(value)
