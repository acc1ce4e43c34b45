"""`--methods FILE`, which every command takes. The file runs before the other flags are read, for it adds some."""

import argparse

from sgdlab.cli import flags
from sgdlab.errors import InputError
from sgdlab.methods.registry import OFFERED
from sgdlab.settings import SETTINGS
lazy from sgdlab.settings.methods_file import MethodsFile


def add_flag(parser: argparse.ArgumentParser) -> None:
    about = "A Python file of your own optimisers, each marked @sgdlab.optimizer. It is run."
    parser.add_argument("--methods", metavar="FILE", help=about)


def taken_from(arguments: list[str]) -> tuple[MethodsFile | None, list[str]]:
    """The file, loaded, and the other arguments."""
    parser = argparse.ArgumentParser("sgdlab", add_help=False, allow_abbrev=False)
    add_flag(parser)
    found, rest = parser.parse_known_args(arguments)
    return (None, arguments) if found.methods is None else (MethodsFile(found.methods), rest)


def add_flags(parser: argparse.ArgumentParser) -> None:
    """--methods, for the help, and a flag for each setting that only the file's optimisers have."""
    add_flag(parser)
    own = {name: kind for algorithm in OFFERED.values() for name, kind in algorithm.declared.items()}
    try:
        flags.add_settings(parser, "your optimisers", own, without=SETTINGS)
    except argparse.ArgumentError as error:
        raise InputError(f"The command has its own flag {error.argument_name}: rename that argument.") from None
