"""Runs one command in a subprocess with an injected fault. `runpy` provides the global `job`."""

import importlib
import os
import resource
import signal
import sys
import threading
from itertools import count

WRITE_EVENTS = ("os.mkdir", "os.rename", "os.remove", "os.rmdir", "shutil.rmtree", "sqlite3.connect")


def run_command(directory, command, pipes, kill_index=None, max_file_size=None, kill_on_overflow=False):
    """Run `command` in `directory`, with SIGKILL just before write number `kill_index` to that directory.

    A write beyond `max_file_size` bytes fails or, with `kill_on_overflow`, kills the process.
    """
    os.chdir(directory)
    os.environ["XLCOREF_CACHE"] = str(directory / "cache")
    stderr_pipe, event_pipe = pipes
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    os.dup2(stderr_pipe.fileno(), 2)
    main = importlib.import_module(f"xlcoref.{command[0]}").main
    write_indices = count()

    def handle_audit_event(event, arguments):
        is_write = event in WRITE_EVENTS or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR))
        if is_write and str(arguments[0]).startswith(str(directory)):
            if next(write_indices) == kill_index:
                signal.pthread_kill(threading.get_ident(), signal.SIGKILL)
            os.write(event_pipe.fileno(), b".")

    sys.addaudithook(handle_audit_event)
    sys.dont_write_bytecode = True
    if max_file_size is not None:
        resource.setrlimit(resource.RLIMIT_FSIZE, (max_file_size, max_file_size))
    if kill_on_overflow:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    main(list(map(str, command[1:])))


run_command(**globals()["job"])
