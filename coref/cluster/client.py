"""The client side of a run: submitting tasks to the workers and collecting their statistics."""

import logging
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

lazy import distributed
lazy from distributed.comm.core import CommClosedError

from coref.cluster.job import FileStatistics, Job, Task
from coref.cluster.output_records import (
    RECORD_DIRECTORY,
    CompletionRecord,
    check_distinct_outputs,
    check_task_directory,
    warn_of_stale_outputs,
)
from coref.cluster.worker import JobRun
from xlembed.common.errors import UserError, require_extra
from xlembed.common.files import PathName
from xlembed.common.progress import Progress

logger = logging.getLogger(__name__)

SUBMIT_BATCH_SIZE = 1000
"""The number of tasks in one message to the scheduler."""


def distribute_tasks[Item](
    job: Job[Item],
    tasks: Sequence[Task[Item]],
    output_directory: Path,
    inputs: Sequence[PathName],
    scheduler: str,
    progress: Progress,
    file_suffixes: Iterable[str],
) -> list[FileStatistics]:
    """Run the incomplete `tasks` of `job` on the cluster at the address `scheduler`; return every task's statistics.

    Warnings and errors are reported in the order of `tasks`, whichever worker encounters them first. Raises
    `UserError` if `output_directory` overlaps `inputs` or ends in one of `file_suffixes`, if an input is invalid, or
    if the scheduler is unreachable.
    """
    require_extra("distributed", "dask")
    check_task_directory(output_directory, inputs, file_suffixes)
    check_distinct_outputs(tasks)
    run = JobRun(uuid.uuid4().hex, job, Path.cwd())
    with _open_client(scheduler, run) as client:
        existing_records = list(progress(_map_tasks(client, run.check_task, tasks), "Checking files", len(tasks)))
        pending_tasks = [task for task, record in zip(tasks, existing_records, strict=True) if record is None]
        logger.info("Files already complete: %d. Pending: %d.", len(tasks) - len(pending_tasks), len(pending_tasks))
        (output_directory / RECORD_DIRECTORY).mkdir(parents=True, exist_ok=True)
        new_records = _map_tasks(client, run.execute_task, pending_tasks)
        statistics = []
        for existing_record in progress(existing_records, "Writing files", len(tasks)):
            record: CompletionRecord = existing_record or next(new_records)
            for warning in record.warnings:
                logger.warning("%s", warning)
            statistics.append(record.tally)
    warn_of_stale_outputs(output_directory, tasks)
    return statistics


def _connect_client(address: str) -> distributed.Client:
    # Constructed in two steps so that a client that fails to connect can be closed. Left open, it raises again at exit.
    client = distributed.Client.__new__(distributed.Client)
    try:
        distributed.Client.__init__(client, address, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        client.close()
        reason = str(error).partition("\n")[0]
        raise UserError(f"cannot connect to a Dask scheduler at {address!r} ({reason}); check --scheduler") from None
    return client


@contextmanager
def _open_client(address: str, run: JobRun[Any]) -> Iterator[distributed.Client]:
    """Connect to the scheduler, and end `run` on every worker at exit."""
    with _connect_client(address) as client:
        try:
            if not client.nthreads():
                logger.info("Waiting for a worker to join %s.", address)
            yield client
        except CancelledError, CommClosedError:
            raise UserError(f"lost the connection to the scheduler at {address}; rerun the command to resume") from None
        finally:
            if client.status == "running":
                with suppress(OSError):
                    client.run(run.end_run, on_error="ignore")


def _map_tasks[Item, Output](
    client: distributed.Client, function: Callable[[Task[Item]], Output], tasks: Sequence[Task[Item]]
) -> Iterator[Output]:
    """Yield `function(task)` for each of `tasks` in order, releasing each future once it has been read."""
    futures = deque(client.map(function, tasks, pure=False, batch_size=SUBMIT_BATCH_SIZE))
    try:
        while futures:
            yield futures[0].result()
            futures.popleft()
    except distributed.KilledWorker:
        hint = "give the workers more memory or split the file, and rerun the command"
        input_path = tasks[-len(futures)].input_path
        raise UserError(f"each worker that was given this file died; {hint}", input_path) from None
    finally:
        futures.clear()  # releasing a future cancels its task, unless it has started
