"""The errors that users are meant to see."""

from collections.abc import Iterable
from typing import Any


class InputError(ValueError):
    """Bad settings or data. The message names the cause and the way out, and is safe to show."""


class MissingFile(InputError):
    """The settings name a file of the user's own, and it has not been supplied."""


class Slip(InputError):
    """A mistake in a user's own code. The message names it, and the line."""


class Doubt(InputError):
    """A file can be read in more than one way. Each answer is a short label and the settings that settle it."""

    def __init__(self, message: str, answers: Iterable[tuple[str, dict[str, Any]]] = ()) -> None:
        super().__init__(message)
        self.answers = list(answers)
