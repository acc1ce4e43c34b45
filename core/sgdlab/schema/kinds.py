"""The kinds of setting. Each checks a value, and reads and writes it as text for links and flags."""

import math
import numbers
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sgdlab.errors import InputError
from sgdlab.wording import brief, suggest

Values = Mapping[str, Any]
#: Given the values of a whole group: why a setting has no effect, or None if it has one.
Reason = Callable[[Values], str | None]


def _always(*_: Any) -> None:
    return None


@dataclass(frozen=True)
class Setting:
    default: Any
    label: str
    help: str
    unless: Reason = _always

    def check(self, name: str, value: Any) -> Any:
        """The value in its proper type, or an InputError."""
        raise NotImplementedError

    def parse(self, name: str, text: str) -> Any:
        return self.check(name, text)

    def write(self, value: Any) -> str:
        return str(value)

    def conflict(self, values: Values, value: Any) -> str | None:
        """Why `value` makes no sense beside the other values."""
        return None if value == self.default else self.unless(values)


@dataclass(frozen=True, kw_only=True)
class Number(Setting):
    low: float
    high: float
    integer: bool = False
    above: bool = False  # `low` itself is not allowed
    below: bool = False  # `high` itself is not allowed
    none: str = ""  # what None means, where it is allowed
    latex: str = ""  # its symbol in formulas
    symbols: tuple[str, ...] = ()  # values, such as 1/n, that become numbers once the problem is known
    #: How a page offers it: a slider with this step, a slider over these ticks, or else a box to type in.
    step: float | None = None
    ticks: tuple[float, ...] = ()

    def check(self, name: str, value: Any) -> Any:
        if (value is None and self.none) or (isinstance(value, str) and value in self.symbols):
            return value
        if isinstance(value, numbers.Real) and not isinstance(value, bool):
            number: Any = value
            inside = self.low <= number <= self.high
            on_open_end = (self.above and number == self.low) or (self.below and number == self.high)
            if inside and not on_open_end and not (self.integer and number != int(number)):
                return int(number) if self.integer else float(number) + 0.0
        raise InputError(f"{name} = {brief(value)} is not allowed: use {self.allowed}.")

    @property
    def slides(self) -> bool:
        return bool(self.step or self.ticks)

    @property
    def allowed(self) -> str:
        kind, spec = ("a whole number", ",.0f") if self.integer else ("a number", "g")
        start = f"{'above' if self.above else 'from'} {self.low:{spec}}"
        end = f"{'to below' if self.below else 'up to'} {self.high:{spec}}"
        others = (*self.symbols, *([f"none ({self.none})"] if self.none else []))
        return f"{kind} {start} {end}" + "".join(f", or {other}" for other in others)

    def parse(self, name: str, text: str) -> Any:
        if self.none and text.strip().lower() in ("none", "", self.none.lower()):
            return None
        try:
            number = float(text)
        except ValueError:
            return self.check(name, text.strip())
        return self.check(name, int(number) if number.is_integer() and abs(number) < 1e15 else number)

    def write(self, value: Any) -> str:
        return "none" if value is None else str(value).removesuffix(".0")


def one_of(name: str, value: Any, options: Collection[str]) -> str:
    """The value if it is among the options, or else an InputError that lists them."""
    if isinstance(value, str) and value in options:
        return value
    known = list(options)
    raise InputError(f"{name} = {brief(value)} is unknown: use {', '.join(known)}.{suggest(str(value), known)}")


@dataclass(frozen=True, kw_only=True)
class Choice(Setting):
    options: Mapping[str, Any]  # value -> its label, or an entry whose str() is the label
    #: Given the group's values and one option: why that option makes no sense, or None.
    refuses: Callable[[Values, Any], str | None] = _always
    functions: bool = False  # Python callers may pass a function instead

    def check(self, name: str, value: Any) -> Any:
        return value if self.functions and callable(value) else one_of(name, value, self.options)

    def conflict(self, values: Values, value: Any) -> str | None:
        return None if value == self.default else self.unless(values) or self.refuses(values, value)


_TRUTH = dict.fromkeys(("true", "1", "yes", "on"), True) | dict.fromkeys(("false", "0", "no", "off"), False)


@dataclass(frozen=True, kw_only=True)
class Flag(Setting):
    none: str = ""  # what None means, where it is allowed

    def check(self, name: str, value: Any) -> Any:
        if value is None and self.none:
            return None
        if isinstance(value, str) or value not in (True, False):
            allowed = f"true, false or none ({self.none})" if self.none else "true or false"
            raise InputError(f"{name} = {brief(value)} is not allowed: use {allowed}.")
        return bool(value)

    def parse(self, name: str, text: str) -> Any:
        word = text.strip().lower()
        return self.check(name, None if self.none and word in ("none", self.none) else _TRUTH.get(word, text))

    def write(self, value: Any) -> str:
        return str(value).lower()


@dataclass(frozen=True, kw_only=True)
class Text(Setting):
    longest: int = 300

    def check(self, name: str, value: Any) -> Any:
        if not isinstance(value, str) or len(value) > self.longest:
            raise InputError(f"{name} = {brief(value)} is not allowed: use text of at most {self.longest} characters.")
        return value


@dataclass(frozen=True, kw_only=True)
class Names(Setting):
    """Several names, written as text with commas between them; %2C stands for a comma inside a name."""

    options: Mapping[str, Any] | None = None  # None: any name
    most: int = 5000

    def check(self, name: str, value: Any) -> Any:
        if not isinstance(value, list | tuple) or len(value) > self.most or not all(isinstance(v, str) for v in value):
            raise InputError(f"{name} = {brief(value)} is not allowed: use a list of at most {self.most} names.")
        if self.options is not None:
            for item in value:
                one_of(name, item, self.options)
        return tuple(dict.fromkeys(value))

    def parse(self, name: str, text: str) -> Any:
        return self.check(name, [part.replace("%2C", ",").replace("%25", "%") for part in text.split(",") if part])

    def write(self, value: Any) -> str:
        return ",".join(part.replace("%", "%25").replace(",", "%2C") for part in value)


@dataclass(frozen=True, kw_only=True)
class Widths(Text):
    """A few whole numbers, written as text with commas between them."""

    most: int
    widest: int

    def check(self, name: str, value: Any) -> Any:
        if isinstance(value, str):  # as typed on a page
            return self.parse(name, value)
        widths = [value] if isinstance(value, numbers.Real) else value
        if not isinstance(widths, list | tuple) or len(widths) > self.most:
            raise InputError(f"{name} = {brief(value)} is not allowed: use at most {self.most} whole numbers.")
        return tuple(self._width.check(name, width) for width in widths)

    def parse(self, name: str, text: str) -> Any:
        parts = text.strip("()[] ").replace(",", " ").split()
        return self.check(name, [self._width.parse(name, part) for part in parts if part != "none"])

    def write(self, value: Any) -> str:
        return ",".join(map(str, value)) or "none"

    @property
    def _width(self) -> Number:
        return Number(None, "", "", low=1, high=self.widest, integer=True)


def log_ticks(low: float, high: float, digits: Sequence[float] = (1, 2, 5)) -> tuple[float, ...]:
    """Round numbers from `low` to `high` for a logarithmic slider."""
    decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    return tuple(tick for power in decades for digit in digits if low <= (tick := float(f"{digit}e{power}")) <= high)
