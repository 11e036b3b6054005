"""Shared CLI support: common options, one-line errors, progress bars and result printing."""

import codecs
import logging
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any, override
lazy import json

import click
lazy from tqdm import tqdm

from xlembed.common.errors import UserError

INPUT_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
INPUT_PATH = click.Path(exists=True, path_type=Path)
OUTPUT_PATH = click.Path(path_type=Path)


def _parse_encoding(context: click.Context, parameter: click.Parameter, name: str) -> str:
    try:
        return codecs.lookup(name).name
    except LookupError:
        raise click.BadParameter(f"unknown encoding {name!r}; try utf-8, utf-16, cp1252 or latin-1") from None


json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as one JSON object.")
encoding_option = click.option(
    "--encoding", default="utf-8", callback=_parse_encoding, help="The encoding of the input files."
)


class Program(click.Group):
    """A command group that reports `UserError`, `OSError` and usage errors as one line on stderr."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        settings = {"help_option_names": ["-h", "--help"], "show_default": True, "max_content_width": 110}
        super().__init__(*args, context_settings=settings, **kwargs)

    @override
    def invoke(self, ctx: click.Context) -> Any:
        os.environ.setdefault("HF_HUB_VERBOSITY", "error")
        os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
        logging.basicConfig(format="%(message)s")
        for package in ("xlembed", "coref", "augment", "xlcoref"):
            logging.getLogger(package).setLevel(logging.INFO)
        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            error.ctx = None  # without it click prints the message alone, not the usage too
            raise
        except UserError as error:
            raise click.ClickException(str(error)) from None
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(str(UserError(error.strerror or str(error), error.filename))) from None


def show_progress[T](items: Iterable[T], label: str, total: int | None = None) -> Iterable[T]:
    """Wrap `items` in a progress bar named `label` with `total` steps, if stderr is a terminal."""
    if not sys.stderr.isatty():
        return items
    progress_bar: Iterable[T] = tqdm(items, desc=label, total=total, leave=False, delay=0.5)
    return progress_bar


def print_json(result: Mapping[str, Any], *, err: bool = False) -> None:
    """Print `result` as one JSON object, to stderr if `err` is true."""
    click.echo(json.dumps(result, ensure_ascii=False), err=err)


def print_table(rows: Iterable[Sequence[object]], *, err: bool = False) -> None:
    """Print `rows` as a table, to stderr if `err` is true.

    The first column is left-aligned and the others are right-aligned. Floats have two decimal places.
    """
    cells = [[f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip_longest(*cells, fillvalue="")]
    for first, *rest in cells:
        padded = (cell.rjust(width) for cell, width in zip(rest, widths[1:], strict=False))
        click.echo("  ".join([first.ljust(widths[0]), *padded]).rstrip(), err=err)
