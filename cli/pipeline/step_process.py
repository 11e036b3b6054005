"""The subprocess that runs one step: `python -m xlcoref.pipeline.step_process JOB STAGE ARGUMENT...`.

`JOB` is a JSON object with the keys `id`, `outputs`, `output_directory` and `force`.
"""

import json
import os
import signal
import sys
import threading
from collections.abc import Collection
from pathlib import Path
from typing import Any

from .records import RecordStore
from .stages import STAGES


def interrupt_when_runner_exits() -> None:
    """Raise SIGINT in this process when the runner's end of the stdin pipe closes, as it does if the runner is killed.

    The pipe moves to a private descriptor and stdin becomes the null device. On Windows, importing numpy queries
    stdin, and would wait forever behind a blocking read of it (https://github.com/numpy/numpy/issues/24290).
    """
    pipe_descriptor = os.dup(sys.stdin.fileno())
    with Path(os.devnull).open("rb") as null_device:
        os.dup2(null_device.fileno(), sys.stdin.fileno())

    def wait_for_eof() -> None:
        os.read(pipe_descriptor, 1)
        signal.raise_signal(signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs inherit it as ignored
    threading.Thread(target=wait_for_eof, daemon=True).start()


def guard_outputs(store: RecordStore, record_id: str, outputs: Collection[Path]) -> None:
    """Intercept the atomic rename of each of `outputs`, to journal it in `store` as `record_id`.

    The rename raises `UserError` if the previous output was edited while the step was running.
    """

    def handle_audit_event(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "os.rename":
            source, destination = (Path(os.fsdecode(path)) for path in arguments[:2])
            store.check_replaceable(path for path in (source, destination) if path in outputs)
            if destination in outputs:
                store.append_to_journal(record_id, source)

    sys.addaudithook(handle_audit_event)


if __name__ == "__main__":
    interrupt_when_runner_exits()
    job, stage = json.loads(sys.argv[1]), STAGES[sys.argv[2]]
    outputs = {Path(path).resolve() for path in job["outputs"]}
    guard_outputs(RecordStore(Path(job["output_directory"]), job["force"]), job["id"], outputs)
    stage.group.main(sys.argv[2:], stage.program)
