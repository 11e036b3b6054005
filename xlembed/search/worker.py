"""A subprocess that executes function calls, so that faiss never shares a process with torch.

Each wheel bundles an OpenMP runtime, and loading both can crash. `multiprocessing` would re-import the caller's script,
which fails without a `__main__` guard, so the worker is a plain interpreter that communicates over pipes.
"""

import logging
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import IO, Any, Self

from xlembed.common.errors import UserError

_ENTRY_POINT = (
    "import sys; sys.path[:] = sys.argv[1:]; from xlembed.search.worker import serve_requests; serve_requests()"
)


class WorkerProcess:
    """A context manager that executes one call at a time and forwards its exceptions and log records."""

    def __init__(self) -> None:
        command = [sys.executable, "-P", "-c", _ENTRY_POINT, *map(str, sys.path)]
        environment = {"OMP_WAIT_POLICY": "PASSIVE", **os.environ}  # idle threads leave the cores to the parent
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)
        assert self._process.stdin and self._process.stdout
        self._requests, self._replies = self._process.stdin, self._process.stdout

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        self._process.kill()
        self._process.wait()
        self._replies.close()
        with suppress(BrokenPipeError):
            self._requests.close()

    def submit[**P, T](self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> Callable[[], T]:
        """Start `function(*args, **kwargs)` in the worker, and return a function that waits for the result."""
        with suppress(BrokenPipeError):  # waiting for the result reports that the worker exited
            _send_message((function, args, kwargs), self._requests)
        return self._wait_for_result

    def call[**P, T](self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Return `function(*args, **kwargs)`, executed in the worker. Raises `UserError` if the worker exits."""
        return self.submit(function, *args, **kwargs)()

    def _wait_for_result(self) -> Any:
        try:
            result, error, messages = pickle.load(self._replies)
        except EOFError, pickle.UnpicklingError:
            raise UserError(
                f"the search process exited with status {self._process.wait()}; if memory ran out, lower --max-words"
            ) from None
        for name, level, message in messages:
            logging.getLogger(name).log(level, message)
        if error:
            raise error
        return result


def serve_requests() -> None:
    """Execute the parent's requests until it closes the pipe."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    requests, replies = os.fdopen(os.dup(sys.stdin.fileno()), "rb"), os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    # A library that touches a piped stdin can block on it, as numpy's import does on Windows (numpy #24290).
    with Path(os.devnull).open("rb") as null_device:
        os.dup2(null_device.fileno(), sys.stdin.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # keeps library output out of the reply stream
    log_buffer = BufferingHandler(sys.maxsize)
    logging.getLogger().addHandler(log_buffer)
    with suppress(EOFError, pickle.UnpicklingError, BrokenPipeError):
        while True:
            _send_message(_execute_request(log_buffer, *pickle.load(requests)), replies)


def _execute_request(
    log_buffer: BufferingHandler, function: Callable[..., Any], args: Any, kwargs: Any
) -> tuple[Any, ...]:
    log_buffer.flush()
    result, exception = None, None
    try:
        result = function(*args, **kwargs)
    except Exception as error:
        exception = error
    return result, exception, [(record.name, record.levelno, record.getMessage()) for record in log_buffer.buffer]


def _send_message(message: object, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe, protocol=pickle.HIGHEST_PROTOCOL)
    pipe.flush()
