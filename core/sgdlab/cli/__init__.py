"""The `sgdlab` command.

A sub-command is a module with `add_parser(subparsers)` and `execute(args)`. It imports nothing heavy until it
executes, so that help is instant.
"""

import argparse
import io
import os
import re
import sys
from collections.abc import Sequence
lazy from importlib import metadata

from sgdlab.cli import dashboard, grade, lessons, output, own_methods, run, sweep, tune
from sgdlab.errors import InputError
from sgdlab.wording import brief, suggest

_COMMANDS = (run, sweep, tune, grade, lessons)
#: What other libraries call our settings.
_ELSEWHERE = {"--lr": "--step", "--learning-rate": "--step", "--optimizer": "--algorithm"}


def main(argv: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if argv is None else argv)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # not every console has λ
    try:
        file, arguments = own_methods.taken_from(arguments)
        if dashboard.is_meant(arguments):
            dashboard.start(arguments)
        elif file and file.error:
            raise InputError(file.error)
        else:
            try:
                args, unknown = _parser().parse_known_args(arguments)
            finally:
                output.write()  # the help, if it was asked for
            _refuse_unknown(unknown, args.command)
            return args.execute(args) or 0
    except InputError as error:
        output.warn(str(error))
        return 2
    except MemoryError:
        output.warn("There is not enough memory: reduce the data, the seeds or the batch.")
        return 1
    except KeyboardInterrupt:
        output.warn("Interrupted.")
        return 130
    except output.StdoutError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains again on its way out
        if isinstance(error.__cause__, BrokenPipeError):  # as in `sgdlab run | head`
            return 141
        output.warn(f"Cannot write to standard output: {error}. Send it somewhere else.")
        return 1
    return 0


def _refuse_unknown(words: list[str], command: argparse.ArgumentParser) -> None:
    """argparse would print the usage of `sgdlab` itself, and suggest nothing."""
    for word in words:
        flag = word.partition("=")[0]
        hint = suggest(_ELSEWHERE.get(flag, flag), re.findall(r"--[\w-]+", command.format_help()))
        raise InputError(f"{brief(word)} is not understood.{hint} For the flags, run: {command.prog} --help")


class _Version(argparse.Action):
    """It reads the metadata only when asked, which keeps every other command quick."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object) -> None:
        output.say([f"sgdlab {metadata.version('sgdlab')}"])
        parser.exit()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="sgdlab",
        allow_abbrev=False,
        description="Learn and teach gradient descent, SGD and their relatives. With no command, opens the dashboard.",
        epilog="The dashboard takes Streamlit's own flags, as in: sgdlab --server.port 8600",
    )
    parser.add_argument("--version", action=_Version, nargs=0, default=argparse.SUPPRESS, help="Show the version.")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in _COMMANDS:
        own = command.add_parser(subparsers)
        own.set_defaults(execute=command.execute, command=own)
        own_methods.add_flags(own)
    own_methods.add_flag(parser)
    return parser
