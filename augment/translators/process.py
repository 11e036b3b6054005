"""A child process that writes one NUL-terminated segment for each one that it reads."""

import contextlib
import os
import selectors
import signal
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Sequence
lazy import fcntl

from xlembed.common.errors import UserError

PIPE_BYTES = 1 << 20
POLL_INTERVAL_SECONDS = 0.01
RESPONSE_TIMEOUT_SECONDS = 120
FLUSH_PADDING = b"[filler" + b" " * 8192 + b"]"
"""An Apertium blank that flushes the programs that buffer their output until more input arrives."""

_EXITED_EARLY = "exited before it responded"


class SegmentFilter:
    """One process of `command` for any number of segments. Errors refer to it as `name`."""

    def __init__(self, name: str, command: Sequence[str]) -> None:
        self._name = name
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115 (closed by `close`)
        self._process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._stderr,
            env=os.environ | {"LC_ALL": "C.UTF-8"},
            process_group=0,
        )
        assert self._process.stdin is not None
        assert self._process.stdout is not None
        self._stdin_fd, self._stdout_fd = self._process.stdin.fileno(), self._process.stdout.fileno()
        for fd in (self._stdin_fd, self._stdout_fd):
            _enlarge_pipe(fd)
        os.set_blocking(self._stdin_fd, False)
        self._write_buffer = bytearray()
        self._read_buffer = b""
        self._responses: deque[bytes] = deque()
        self._pending_is_padding: deque[bool] = deque()
        """For each segment that has no response yet, whether it is `FLUSH_PADDING`."""

    def send(self, segments: Sequence[str]) -> None:
        """Queue `segments` for the process without blocking. Raises `UserError` if it has exited."""
        self._write_buffer += "".join(f"{segment}\0" for segment in segments).encode()
        self._pending_is_padding += [False] * len(segments)
        self._write_input()

    def receive(self, count: int) -> list[str]:
        """Wait for the next `count` responses. Raises `UserError` if the process exits, loses one or times out."""
        last_read_time = time.monotonic()
        while len(self._responses) < count:
            ready_fds = self._poll_pipes()
            if self._stdin_fd in ready_fds:
                self._write_input()
            if self._stdout_fd in ready_fds:
                self._read_output()
                last_read_time = time.monotonic()
            elif time.monotonic() - last_read_time > RESPONSE_TIMEOUT_SECONDS:
                raise self._make_error(f"timed out after {RESPONSE_TIMEOUT_SECONDS} seconds")
            elif not self._write_buffer and not ready_fds:
                self._write_buffer += FLUSH_PADDING + b"\0"
                self._pending_is_padding.append(True)
        return [self._responses.popleft().decode(errors="replace") for _ in range(count)]

    def close(self) -> None:
        """Kill the process group, and close its pipes."""
        if self._process.returncode is None:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        with self._stderr, self._process:
            pass

    def _read_output(self) -> None:
        if not (block := os.read(self._stdout_fd, PIPE_BYTES)):
            raise self._make_error(_EXITED_EARLY)
        *responses, self._read_buffer = (self._read_buffer + block).split(b"\0")
        for response in responses:
            if not self._pending_is_padding:  # Apertium's programs write empty segments when they exit
                raise self._make_error(_EXITED_EARLY)
            is_padding = self._pending_is_padding.popleft()
            if is_padding != (FLUSH_PADDING in response):
                raise self._make_error("lost a sentence")
            if not is_padding:
                self._responses.append(response)

    def _poll_pipes(self) -> set[int]:
        with selectors.PollSelector() as selector:
            selector.register(self._stdout_fd, selectors.EVENT_READ)
            if self._write_buffer:
                selector.register(self._stdin_fd, selectors.EVENT_WRITE)
            return {key.fd for key, _ in selector.select(POLL_INTERVAL_SECONDS)}

    def _write_input(self) -> None:
        try:
            del self._write_buffer[: os.write(self._stdin_fd, self._write_buffer[:PIPE_BYTES])]
        except BlockingIOError:
            pass
        except BrokenPipeError:
            raise self._make_error(_EXITED_EARLY) from None

    def _make_error(self, problem: str) -> UserError:
        self._stderr.seek(0)
        last_line = self._stderr.read().decode(errors="replace").strip().rpartition("\n")[2] or "no message"
        return UserError(f"{self._name} {problem} ({last_line}); check its installation, then run again to resume")


def _enlarge_pipe(fd: int) -> None:
    """Resize the pipe `fd` to `PIPE_BYTES`, or leave it at its default size if that exceeds the user's quota."""
    if sys.platform == "linux":
        with contextlib.suppress(PermissionError):
            fcntl.fcntl(fd, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
