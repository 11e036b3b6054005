"""The output directory: the output path of each input, and the completion records that let a run resume."""

import json
import logging
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from coref.cluster.job import FileStatistics, Task
from xlembed.common.errors import UserError
from xlembed.common.files import (
    PathName,
    check_not_input,
    check_writable_directory,
    compute_sha256,
    is_stdout,
    write_atomically,
)

logger = logging.getLogger(__name__)

RECORD_DIRECTORY = ".finished"


@dataclass(frozen=True)
class CompletionRecord:
    """How an output was produced. The field names are stored keys.

    It is written after the output, so a kill between the two writes leaves the task incomplete.
    """

    source: str
    """The input's path, relative to the output directory."""
    fingerprint: str
    """A hash of the input, the settings and the model."""
    written: str | None
    """The output's SHA-256; None if the input was skipped."""
    tally: FileStatistics
    warnings: list[str]


def build_task[Item](
    item: Item, input_path: Path, root: Path, output_directory: Path, suffixes: Sequence[str]
) -> Task[Item]:
    """Return the task for `item`, whose file `input_path` is `root` or lies under it.

    The output has the same relative path in `output_directory`, with the first of `suffixes` unless it already ends
    in one of them. Raises `UserError` if `input_path` is not a regular file.
    """
    if not input_path.is_file():
        raise UserError("--scheduler reads only files, not standard input or a pipe; save it to a file", input_path)
    relative_path = Path(input_path.name) if input_path == root else input_path.relative_to(root)
    if not _has_suffix(relative_path, suffixes):
        relative_path = relative_path.with_suffix(suffixes[0])
    return Task(item, input_path, output_directory, relative_path)


def check_task_directory(directory: Path, inputs: Sequence[PathName], file_suffixes: Iterable[str]) -> None:
    """Raise `UserError` unless `directory` is writable and outside `inputs`.

    A new directory must not end in one of `file_suffixes`, since that name was meant for a single file.
    """
    is_file = not directory.is_dir() and (directory.exists() or _has_suffix(directory, file_suffixes))
    if is_file or is_stdout(directory):
        raise UserError("--scheduler writes one file for each input; pass a directory to --output", directory)
    check_not_input(directory, inputs)
    check_writable_directory(directory)
    for path in inputs:
        if directory.resolve().is_relative_to(Path(path).resolve()):
            hint = "pass another directory to --output"
            raise UserError(f"output directory is inside the input {path}, so a rerun would read it; {hint}", directory)


def check_distinct_outputs(tasks: Sequence[Task[Any]]) -> None:
    """Raise `UserError` if two `tasks` need the same path, as a file or a directory, ignoring case."""
    task_by_path: dict[str, Task[Any]] = {}
    for task in tasks:
        for parent in task.relative_path.parents:
            task_by_path.setdefault(str(parent).casefold(), task)
    for task in tasks:
        if (other := task_by_path.setdefault(str(task.relative_path).casefold(), task)) is not task:
            hint = "rename one, or pass a directory that contains both"
            raise UserError(f"output path of both {other.input_path} and {task.input_path}; {hint}", task.output_path)


def read_current_record(task: Task[Any], fingerprint: str) -> CompletionRecord | None:
    """Return the record of `task` if its output has this `fingerprint` and is unmodified, else None.

    Raises `UserError` if the output was produced from another input that still exists.
    """
    try:
        record = CompletionRecord(**json.loads(_get_record_path(task).read_bytes()))
    except FileNotFoundError, ValueError, TypeError:
        return None
    if not task.output_path.is_file():
        return None
    if record.fingerprint == fingerprint:
        return record if record.written == compute_sha256(task.output_path) else None
    recorded_input = (task.output_directory / record.source).resolve()
    if recorded_input.exists() and not recorded_input.samefile(task.input_path):
        hint = "delete it, or pass another directory to --output"
        message = f"file is the output of {recorded_input}, and {task.input_path} would replace it; {hint}"
        raise UserError(message, task.output_path)
    return None


def write_record(
    task: Task[Any], fingerprint: str, statistics: FileStatistics, warnings: list[str]
) -> CompletionRecord:
    """Write and return the record of the output that `task` has just produced."""
    source = os.path.relpath(task.input_path.resolve(), task.output_directory.resolve())
    output_hash = compute_sha256(task.output_path) if task.output_path.exists() else None
    record = CompletionRecord(source, fingerprint, output_hash, statistics, warnings)
    with write_atomically(_get_record_path(task)) as temporary_path:
        temporary_path.write_text(json.dumps(vars(record), indent=1) + "\n", encoding="utf-8")
    return record


def warn_of_stale_outputs(directory: Path, tasks: Iterable[Task[Any]]) -> None:
    """Log a warning if `directory` contains recorded outputs that belong to none of `tasks`."""
    current_outputs = {task.output_path for task in tasks}
    record_directory = directory / RECORD_DIRECTORY
    outputs = (
        directory / path.relative_to(record_directory).with_suffix("") for path in record_directory.rglob("*.json")
    )
    if stale := sorted(path for path in outputs if path not in current_outputs and path.is_file()):
        logger.warning("%s: also contains outputs of other runs (%d), such as %s.", directory, len(stale), stale[0])


def _get_record_path(task: Task[Any]) -> Path:
    return task.output_directory / RECORD_DIRECTORY / f"{task.relative_path}.json"


def _has_suffix(path: Path, suffixes: Iterable[str]) -> bool:
    return path.name.lower().endswith(tuple(suffixes))
