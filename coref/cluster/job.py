"""The protocols that a command implements to run on a cluster."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from xlembed.common.progress import Progress

type FileStatistics = dict[str, Any]
"""The JSON-serialisable counts for one file."""


@dataclass(frozen=True, slots=True)
class Task[Item]:
    """One input file and its output."""

    item: Item
    """The input, in the form that the job's `FileProcessor` takes."""
    input_path: Path
    output_directory: Path
    relative_path: Path
    """The output's path within `output_directory`."""

    @property
    def output_path(self) -> Path:
        return self.output_directory / self.relative_path


class FileProcessor[Item](Protocol):
    """A loaded model or translator with its settings. It processes one file at a time."""

    def get_identity(self, item: Item, /) -> object:
        """Return, as JSON-serialisable data, everything that the output for `item` depends on except its bytes."""

    def validate_input(self, item: Item, /) -> None:
        """Raise `UserError` if `item` is invalid in a way that must stop the run before any output is written."""

    def write_output(self, item: Item, output_path: Path, progress: Progress, /) -> FileStatistics:
        """Write `output_path` atomically, or leave no file if `item` is skipped, and return its counts.

        Each document must pass through `progress`, which raises when the run is cancelled.
        """

    def is_complete(self, statistics: FileStatistics, /) -> bool:
        """Return whether an output with these `statistics` is complete, so that a rerun can keep it."""


class Job[Item](Protocol):
    """The picklable settings of a run, which are sent to the workers."""

    def open(self) -> AbstractContextManager[FileProcessor[Item]]:
        """Load the `FileProcessor`."""
