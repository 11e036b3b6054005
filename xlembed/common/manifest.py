"""Versioned directory formats: a JSON manifest beside the files that it lists."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from xlembed.common.errors import UserError
from xlembed.common.files import (
    PathName,
    check_output,
    check_output_directory,
    commit_staging_path,
    create_staging_path,
)

MANIFEST = "manifest.json"


@dataclass(frozen=True)
class DirectoryFormat:
    """One kind of stored directory, with the format version that this release writes."""

    kind: str
    version: int
    command: str
    """The command that writes the format, for error messages."""

    def read(self, directory: PathName) -> dict[str, Any]:
        """Return the manifest of `directory`.

        Raises `UserError` if the manifest is invalid, of another kind or of a newer version, or if a listed file is
        missing or has the wrong size.
        """
        manifest = self._load_manifest(Path(directory))
        if manifest is None:
            raise UserError(f"expected a directory written by `{self.command}`, with a valid {MANIFEST}", directory)
        if manifest["format_version"] > self.version:
            raise UserError(
                f"format version {manifest['format_version']} is newer than the latest supported version, "
                f"{self.version}; upgrade xlcoref",
                directory,
            )
        for name, size in manifest["files"].items():
            path = Path(directory, name)
            if not path.is_file() or path.stat().st_size != size:
                raise UserError(f"expected {size} bytes, but the file is missing or truncated; copy it again", path)
        return manifest

    def check_replaceable(self, directory: PathName, inputs: Iterable[PathName] = ()) -> None:
        """Check that `write` can create or replace `directory`. Creates nothing.

        Raises `UserError` if `directory` is not writable or is the working directory, or if it contains one of
        `inputs`, a read-only file or a file that its manifest does not list.
        """
        check_output_directory(directory, inputs)
        directory = Path(directory)
        if not directory.exists():
            return
        if directory.resolve() == Path.cwd():
            raise UserError("output is the working directory; name a subdirectory", directory)
        manifest = self._load_manifest(directory)
        listed_names = {MANIFEST, *manifest["files"]} if manifest else set()
        for path in sorted(directory.iterdir()):
            if path.name not in listed_names:
                raise UserError(
                    f"output directory holds {path.name}, which `{self.command}` did not write; name a new directory",
                    directory,
                )
            check_output(path)

    @contextmanager
    def write(
        self, directory: PathName, manifest: Mapping[str, Any], inputs: Iterable[PathName] = ()
    ) -> Iterator[Path]:
        """Yield an empty directory that replaces `directory` if the block exits without an exception.

        `manifest` is saved with the kind, version and file sizes. Raises `UserError` as `check_replaceable` does for
        `directory` and `inputs`, or if the disk fills up.
        """
        self.check_replaceable(directory, inputs)
        target = Path(directory).resolve()
        with create_staging_path(target) as staging_path:
            staging_path.mkdir()
            yield staging_path
            sizes = {path.name: path.stat().st_size for path in sorted(staging_path.iterdir())}
            content = {"kind": self.kind, "format_version": self.version, **manifest, "files": sizes}
            text = json.dumps(content, indent=1, ensure_ascii=False) + "\n"
            (staging_path / MANIFEST).write_text(text, encoding="utf-8")
            commit_staging_path(staging_path, target, backup_path=staging_path.with_name("replaced"))

    def _load_manifest(self, directory: Path) -> dict[str, Any] | None:
        try:
            manifest = json.loads((directory / MANIFEST).read_bytes())
        except FileNotFoundError, NotADirectoryError, ValueError:
            return None
        match manifest:
            case {"kind": self.kind, "format_version": int(), "files": dict()}:
                return dict(manifest)
        return None
