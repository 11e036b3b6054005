"""Parsing of pipeline files."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from coref.training.config import Table, merge_tables
from xlembed.common.config import make_unknown_name_error, parse_config, read_toml
from xlembed.common.errors import UserError
from xlembed.common.files import PathName

from .stages import STAGES

_NAME_PATTERN = re.compile(r"\w[\w-]*")


@dataclass(frozen=True)
class Grid:
    """The `[grid]` table; docs/pipelines.md explains each key."""

    changes: dict[str, Any] = field(default_factory=dict)
    variants: tuple[str, ...] = ()
    seeds: tuple[int, ...] = (0,)
    scores: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Header:
    data: str = "."
    output: str | None = None
    grid: Grid | None = None


@dataclass(frozen=True)
class PipelineFile:
    """A parsed pipeline file, with absolute data and output directories."""

    path: Path
    data_directory: Path
    output_directory: Path
    steps: Table
    """The table of each step, by stage and then by name."""
    grid: Grid | None

    @classmethod
    def read(cls, path: PathName, output_directory: PathName | None = None) -> Self:
        """Parse the file at `path`, merged with the files that it extends.

        `output_directory` overrides its `output` key, and `XLCOREF_DATA` its `data` key.
        Raises `UserError` for invalid TOML, an unknown key or an invalid step name.
        """
        return cls.from_table(_read_with_bases(Path(path)), Path(path), output_directory)

    @classmethod
    def from_table(cls, table: Table, path: Path, output_directory: PathName | None = None) -> Self:
        """Parse `table` as `read` would if it were the content of `path`, which need not exist."""
        for key in table.keys() - {*STAGES, *_Header.__match_args__}:
            raise make_unknown_name_error("key", key, [*STAGES, *_Header.__match_args__, "extends"], path)
        steps = {stage: table[stage] for stage in STAGES if stage in table}
        validate_step_tables(steps, path)
        header = parse_config(_Header, {key: table[key] for key in table.keys() - steps.keys()}, path)
        data_directory = os.environ.get("XLCOREF_DATA") or resolve_relative_path(path, header.data)
        output_directory = output_directory or resolve_relative_path(path, header.output or f"runs/{path.stem}")
        return cls(path, Path(data_directory).resolve(), Path(output_directory).resolve(), steps, header.grid)


def resolve_relative_path(file: Path, name: str) -> Path:
    """Return the absolute path of `name`, relative to the directory of `file`."""
    return Path(os.path.normpath(file.resolve().parent / Path(name).expanduser()))


def validate_name(name: str, path: Path) -> None:
    """Raise `UserError` for the file `path` unless `name` is safe as a file name and as a table cell."""
    if not _NAME_PATTERN.fullmatch(name):
        raise UserError(f"invalid name {name!r}; use letters, digits, _ and -, with no leading hyphen", path)


def validate_step_tables(steps: Any, path: Path) -> None:
    """Raise `UserError` for the file `path` unless `steps` maps stages to tables of uniquely named steps."""
    if not isinstance(steps, dict):
        raise UserError(f"expected tables such as [train.NAME], not {steps!r}", path)
    seen_names: set[str] = set()
    for stage, tables in steps.items():
        if stage not in STAGES:
            raise make_unknown_name_error("stage", stage, STAGES, path)
        if not isinstance(tables, dict) or not all(isinstance(table, dict) for table in tables.values()):
            raise UserError(f"each {stage} step needs a name; use the table header [{stage}.NAME]", path)
        for name in tables:
            validate_name(name, path)
            if name.lower() in seen_names:
                raise UserError(f"duplicate step name {name!r}; rename one of the steps", path)
            seen_names.add(name.lower())


def _read_with_bases(path: Path, derived_paths: tuple[Path, ...] = ()) -> dict[str, Any]:
    """Return the table in `path`, merged over that of the file that it extends."""
    table = read_toml(path)
    if (name := table.pop("extends", None)) is None:
        return table
    if not isinstance(name, str) or Path(name).name != name or not (path.parent / name).is_file():
        raise UserError(f"extends must name a file in the same directory, not {name!r}", path)
    if (base_path := path.parent / name) in (*derived_paths, path):
        raise UserError(f"circular `extends` through {name}; remove one `extends`", path)
    return merge_tables(_read_with_bases(base_path, (*derived_paths, path)), table)
