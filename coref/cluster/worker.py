"""The worker side of a run. A worker process keeps one run's `FileProcessor` loaded at a time."""

import asyncio
import hashlib
import json
import logging
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, chdir, contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from threading import Lock, get_ident
from typing import Any, override

from coref.cluster.job import FileProcessor, Job, Task
from coref.cluster.output_records import RECORD_DIRECTORY, CompletionRecord, read_current_record, write_record
from xlembed.common.errors import UserError
from xlembed.common.files import PathName, compute_sha256

_task_lock = Lock()
"""Held during each task, since neither a processor nor the working directory is thread-safe."""
_processor_by_run_id: dict[str, FileProcessor[Any]] = {}
_processor_stack = ExitStack()
_ended_run_ids: set[str] = set()
_first_hash_by_path: dict[Path, str] = {}


@dataclass(frozen=True)
class JobRun[Item]:
    """One run of a job. Its methods are called on the workers."""

    id: str
    job: Job[Item]
    working_directory: Path
    """The client's, so that relative paths resolve, and appear in errors, as they do on the client."""

    def check_task(self, task: Task[Item]) -> CompletionRecord | None:
        """Return the record of `task` if it is complete. Otherwise validate its input and return None."""
        with self._acquire_processor() as processor:
            if not (record := _read_complete_record(processor, task, _compute_fingerprint(processor, task))):
                processor.validate_input(task.item)
            return record

    def execute_task(self, task: Task[Item]) -> CompletionRecord:
        """Write the output of `task` and return its record. The output of a worker that died after writing is kept."""
        with self._acquire_processor() as processor:
            _check_shared_directory(task.output_directory / RECORD_DIRECTORY)
            fingerprint = _compute_fingerprint(processor, task)
            if record := _read_complete_record(processor, task, fingerprint):
                return record
            with _collect_warnings() as warnings:
                statistics = processor.write_output(task.item, task.output_path, self._iterate_until_ended)
            return write_record(task, fingerprint, statistics, warnings)

    async def end_run(self) -> None:
        """Cancel the running task at its next document, and unload the processor."""
        _ended_run_ids.add(self.id)
        if self.id in _processor_by_run_id:
            await asyncio.to_thread(self._release_processor)

    def _release_processor(self) -> None:
        with _task_lock:
            if self.id in _processor_by_run_id:
                _unload_processor()

    @contextmanager
    def _acquire_processor(self) -> Iterator[FileProcessor[Item]]:
        _check_shared_directory(self.working_directory)
        with _task_lock, chdir(self.working_directory):
            try:
                self._raise_if_ended()
                if self.id not in _processor_by_run_id:
                    _unload_processor()
                    _processor_by_run_id[self.id] = _processor_stack.enter_context(self.job.open())
                self._raise_if_ended()
                yield _processor_by_run_id[self.id]
            finally:
                if self.id in _ended_run_ids and self.id in _processor_by_run_id:
                    _unload_processor()

    def _iterate_until_ended[T](self, items: Iterable[T], label: str, total: int | None = None) -> Iterator[T]:
        for item in items:
            self._raise_if_ended()
            yield item

    def _raise_if_ended(self) -> None:
        if self.id in _ended_run_ids:
            raise CancelledError


def compute_cached_sha256(path: PathName) -> str:
    """Return the SHA-256 of `path`, whose contents a process loads once and caches.

    Raises `UserError` if the hash differs from that of this process's first call.
    """
    current_hash = compute_sha256(path)
    if _first_hash_by_path.setdefault(Path(path).resolve(), current_hash) != current_hash:
        raise UserError("this has changed since a worker read it; restart the workers", path)
    return current_hash


def _unload_processor() -> None:
    _processor_by_run_id.clear()
    _processor_stack.close()


def _check_shared_directory(directory: Path) -> None:
    if not directory.is_dir():
        raise UserError("directory does not exist on a worker; use a file system that all workers share", directory)


def _compute_fingerprint[Item](processor: FileProcessor[Item], task: Task[Item]) -> str:
    parts = [
        version("xlcoref"),
        processor.get_identity(task.item),
        task.input_path.name,
        compute_sha256(task.input_path),
    ]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def _read_complete_record[Item](
    processor: FileProcessor[Item], task: Task[Item], fingerprint: str
) -> CompletionRecord | None:
    record = read_current_record(task, fingerprint)
    return record if record and processor.is_complete(record.tally) else None


class _WarningCollector(logging.Handler):
    """Collects the warnings logged by the thread that created it."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.messages: list[str] = []
        self._thread_id = get_ident()

    @override
    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread_id:
            self.messages.append(record.getMessage())


@contextmanager
def _collect_warnings() -> Iterator[list[str]]:
    collector = _WarningCollector()
    with ExitStack() as stack:
        for logger in map(logging.getLogger, ("xlembed", "coref", "augment")):
            logger.addHandler(collector)
            stack.callback(logger.removeHandler, collector)
        yield collector.messages
