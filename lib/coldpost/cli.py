"""The `coldpost` command."""

import argparse
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path


def main(arguments: Sequence[str] | None = None) -> int:
    """The exit status is 0 for success, 1 if a run failed, 2 for bad input and 130 if interrupted."""
    options = _parser().parse_args(arguments)
    try:
        failures = options.command(options)
    except (ValueError, OSError) as error:
        print(f"coldpost: {error}", file=sys.stderr)
        return 2 if isinstance(error, ValueError) else 1
    except KeyboardInterrupt:
        print("coldpost: interrupted", file=sys.stderr)
        return 130
    for failure in failures:
        print(f"coldpost: {failure}", file=sys.stderr)
    return 1 if failures else 0


def _reproduce(options: argparse.Namespace) -> list[str]:
    from coldpost.run.reproduce import reproduce

    sys.path.append(str(Path.cwd()))  # a reader's own activation is imported from here, as it is in the kernel
    sys.dont_write_bytecode = True
    return reproduce(options.notebooks, options.out, parameters=dict(options.parameter), jobs=options.jobs)


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be a whole number of at least 1, got {text!r}")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="coldpost", description="An executable paper on cold posteriors.")
    parser.add_argument("--version", action="version", version=version("coldpost"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    about = "run the notebooks, and write their figures, tables and verdicts"
    reproduce = commands.add_parser("reproduce", help=about, description=about)
    reproduce.set_defaults(command=_reproduce)
    add = reproduce.add_argument
    add("notebooks", nargs="*", metavar="NOTEBOOK", help="a name or number, such as 02 (default: all)")
    add("--out", type=Path, default=Path("build"), metavar="DIR", help="where everything is written (default: build)")
    add("--profile", choices=("quick", "paper"), default="quick", help="both run every notebook at its paper's size")
    add("-p", "--parameter", nargs=2, action="append", default=[], metavar=("NAME", "VALUE"), help="set a parameter")
    add("--jobs", type=_count, metavar="N", help="notebooks at a time (default: one for each core)")
    return parser
