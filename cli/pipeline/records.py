"""The records of what the runner wrote, which tell its own outputs from files that it must not replace."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from xlembed.common.errors import UserError
from xlembed.common.files import check_output, compute_sha256, write_atomically


@dataclass(frozen=True)
class RecordStore:
    """The `.steps` directory in `output_directory`.

    `ID.json` is a record, whose `written` lists the hashes of the outputs. `ID.journal` gets each output's hash before
    that output is renamed into place, so an output is recognised even if the process is killed before the record.
    """

    output_directory: Path
    force: bool = False
    """Whether to replace outputs that no record lists."""

    @property
    def directory(self) -> Path:
        return self.output_directory / ".steps"

    def get_path(self, record_id: str, suffix: str) -> Path:
        """Return the path of the file with `suffix` that belongs to the record `record_id`."""
        return self.directory / f"{record_id}.{suffix}"

    def read_record(self, record_id: str) -> dict[str, Any]:
        """Return the record `record_id`; empty if it is missing or corrupt."""
        try:
            return dict(json.loads(self.get_path(record_id, "json").read_bytes()))
        except FileNotFoundError, ValueError, TypeError:
            return {}

    def write_record(self, record_id: str, record: Mapping[str, Any]) -> None:
        """Store `record` as `record_id`."""
        with write_atomically(self.get_path(record_id, "json")) as temporary_path:
            temporary_path.write_bytes(serialize_json(record))

    def commit_record(self, record_id: str, record: Mapping[str, Any]) -> None:
        """Store the final `record`, which lists all outputs, and delete the journal of `record_id`."""
        self.write_record(record_id, record)
        self.get_path(record_id, "journal").unlink(missing_ok=True)

    def append_to_journal(self, record_id: str, temporary_path: Path) -> None:
        """Record the hash of `temporary_path`, which is about to become an output of `record_id`."""
        self.directory.mkdir(parents=True, exist_ok=True)
        with self.get_path(record_id, "journal").open("a", encoding="ascii") as journal:
            print(compute_sha256(temporary_path), file=journal)

    def write_outputs(self, record_id: str, contents: Mapping[Path, bytes]) -> None:
        """Write each of `contents` to its path, and commit them as `record_id`. Raises as `check_replaceable`."""
        for path, content in contents.items():
            self.write_output(record_id, path, content)
        self.commit_record(record_id, {"written": list(map(compute_sha256, contents))})

    def write_output(self, record_id: str, path: Path, content: bytes) -> None:
        """Write `content` to `path` as a journalled output of `record_id`. Raises as `check_replaceable`."""
        self.check_replaceable([path])
        with write_atomically(path) as temporary_path:
            temporary_path.write_bytes(content)
            self.append_to_journal(record_id, temporary_path)

    def check_replaceable(self, paths: Iterable[Path]) -> None:
        """Raise `UserError` if one of `paths` is not writable or, unless `force`, has content that no record lists."""
        for path in paths:
            check_output(path)
            if not self.force and not self.is_replaceable(path):
                raise UserError(
                    "this output was edited, or was not written by the pipeline; move it elsewhere to keep it, or "
                    "pass --force to replace it",
                    path,
                )

    def is_replaceable(self, path: Path) -> bool:
        """Return whether `path` is absent, an empty directory, or an unmodified output of any step."""
        if not path.exists() or (path.is_dir() and not any(path.iterdir())):
            return True
        content_hash = compute_sha256(path)
        for journal in self.directory.glob("*.journal"):  # first, as a concurrent run moves hashes to a record
            with suppress(FileNotFoundError):
                if content_hash.encode() in journal.read_bytes():
                    return True
        return any(
            content_hash in self.read_record(file.stem).get("written", ()) for file in self.directory.glob("*.json")
        )


def serialize_json(content: object) -> bytes:
    """Return `content` as an indented UTF-8 JSON file."""
    return (json.dumps(content, indent=1, ensure_ascii=False) + "\n").encode()
