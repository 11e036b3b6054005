import os
import stat
import subprocess
import sys

import pytest

from xlembed.common.errors import UserError
from xlembed.search.worker import WorkerProcess
from xlembed.vectors import read_vectors


def test_worker_forwards_exceptions_and_warnings_and_keeps_running(tmp_path, caplog):
    (tmp_path / "es.vec").write_text("5 2\ncasa 1 2\n")
    with WorkerProcess() as worker:
        with pytest.raises(FileNotFoundError):
            worker.call(read_vectors, tmp_path / "absent.vec")
        worker.call(print, "noise on stdout", flush=True)
        assert worker.call(read_vectors, tmp_path / "es.vec").words == ["casa"]
    assert "declares 5 words" in caplog.text


def test_worker_exit_raises_user_error():
    with WorkerProcess() as worker, pytest.raises(UserError, match="exited with status 3"):
        worker.call(os._exit, 3)


def test_script_without_main_guard_runs_once_and_never_imports_faiss(synthetic, tmp_path):
    (tmp_path / "script.py").write_text(
        "import sys, xlembed\n"
        "print('numpy' in sys.modules)\n"
        "alignment = xlembed.align(*sys.argv[1:3], dictionary=sys.argv[3])\n"
        "print(alignment.translate('bcd')[0][0], {'faiss', 'torch'} & set(sys.modules))\n"
    )
    command = [sys.executable, tmp_path / "script.py", *synthetic.files, synthetic.directory / "train.txt"]
    assert subprocess.check_output(command, text=True) == "False\nlmn set()\n"


def test_worker_stdin_is_not_the_request_pipe():
    with WorkerProcess() as worker:
        assert not stat.S_ISFIFO(worker.call(os.fstat, 0).st_mode)
        assert worker.call(os.read, 0, 1) == b""
