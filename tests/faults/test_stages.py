"""Fault injection for each stage's command: a kill, a full disk, and a concurrent run.

`XLCOREF_FAULT_ROUNDS` is the number of seeded kill points and file size limits for each stage.
"""

import multiprocessing
import os
import random
import runpy
import signal
import sqlite3
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pytest

pytest.importorskip("resource")

ROUNDS = range(int(os.environ.get("XLCOREF_FAULT_ROUNDS", 2)))
TESTS = Path(__file__).parents[1]
SAMPLE, FIXTURES = TESTS.parent / "cli" / "sample", TESTS / "coref" / "fixtures"
STORIES = FIXTURES / "stories.conllu"
COMMANDS = {
    "align": [
        *("xlembed", "align", SAMPLE / "es.vec.gz", SAMPLE / "pt.vec.gz", "-o", "out"),
        *("--max-words", 800, "--refinements", 0),
    ],
    "translate": [
        *("augment", "translate", SAMPLE / "train.es.conllu", "--from", "es", "--to", "pt", "-o", "out.conllu"),
        *("--translator", "lexicon", "--vectors", TESTS / "xlembed" / "fixtures" / "aligned-v1"),
        *("--report", "out.html"),
    ],
    "train": [
        *("coref", "train", "--train", "pt", STORIES, "--dev", "pt", STORIES, "-o", "out", "--resume"),
        *("--encoder", FIXTURES / "encoder", "--config", Path(__file__).with_name("training.toml")),
    ],
    "predict": [
        *("coref", "predict", STORIES, "--lang", "pt", "-o", "out.jsonl"),
        *("--model", FIXTURES / "models-v1" / "end-to-end"),
    ],
}
FORKSERVER = multiprocessing.get_context("forkserver")
FORKSERVER.set_forkserver_preload(["coref.training.run", "torch._dynamo", "transformers.models.bert.modeling_bert"])


@dataclass
class CommandResult:
    exit_code: int
    stderr: str
    write_count: int
    """How many times it created, opened for writing, renamed or removed a path."""


def start_command(stage, directory, **fault):
    """Start the command of `stage` in `directory`, and return a function that waits for its `CommandResult`."""
    readers, writers = zip(*(FORKSERVER.Pipe(duplex=False) for _ in range(2)), strict=True)
    job = {"directory": directory, "command": COMMANDS[stage], "pipes": writers, **fault}
    process = FORKSERVER.Process(target=runpy.run_path, args=(str(Path(__file__).with_name("launch.py")), {"job": job}))
    process.start()
    for writer in writers:
        writer.close()

    def wait_for_result():
        stderr, events = (b"".join(iter(lambda pipe=pipe: os.read(pipe.fileno(), 4096), b"")) for pipe in readers)
        process.join()
        return CommandResult(process.exitcode, stderr.decode(), len(events))

    return wait_for_result


def run_command(stage, directory, **fault):
    return start_command(stage, directory, **fault)()


def read_contents(path):
    """Return the translation cache's rows, a file's bytes, or a directory's entries except hidden empty ones."""
    if path.name == "translations.sqlite":
        with closing(sqlite3.connect(path)) as connection:
            assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            return sorted(connection.execute("SELECT * FROM translations"))
    if path.is_file():
        return path.read_bytes()
    entries = {child.name: read_contents(child) for child in path.iterdir()}
    return {name: contents for name, contents in entries.items() if contents or not name.startswith(".")}


@dataclass
class ReferenceRun:
    """What a stage writes when no fault is injected."""

    stage: str
    files: dict
    write_count: int
    max_file_size: int

    def check_outputs(self, directory):
        """Assert that every output in `directory` is complete."""
        for path in directory.glob("out*"):
            assert path.suffix == ".checkpoint" or read_contents(path) == self.files[path.name]

    def check_rerun(self, directory):
        """Assert that a rerun leaves the reference outputs and cache, and no temporary file."""
        result = run_command(self.stage, directory)
        assert result.exit_code == 0, result.stderr
        assert read_contents(directory) == self.files


@pytest.fixture(scope="module", params=COMMANDS)
def reference(request, tmp_path_factory):
    if request.param == "train":
        pytest.importorskip("transformers")
    directory = tmp_path_factory.mktemp(request.param)
    result = run_command(request.param, directory)
    assert result.exit_code == 0, result.stderr
    max_file_size = max(path.stat().st_size for path in directory.rglob("*") if path.is_file())
    return ReferenceRun(request.param, read_contents(directory), result.write_count, max_file_size)


def sample_integer(seed, limit):
    """Return a seeded integer below `limit`, stratified so that the rounds cover that range evenly."""
    return int(limit * (seed + random.Random(seed).random()) / len(ROUNDS))


@pytest.mark.parametrize("seed", ROUNDS)
def test_a_kill_between_any_two_writes_leaves_complete_outputs_and_a_rerun_succeeds(reference, tmp_path, seed):
    result = run_command(reference.stage, tmp_path, kill_index=sample_integer(seed, reference.write_count))
    assert result.exit_code == -signal.SIGKILL
    reference.check_outputs(tmp_path)
    reference.check_rerun(tmp_path)


@pytest.mark.parametrize("seed", ROUNDS)
def test_a_full_disk_is_a_one_line_error_and_a_kill_during_a_write_corrupts_nothing(reference, tmp_path, seed):
    max_file_size = sample_integer(seed, reference.max_file_size)
    result = run_command(reference.stage, tmp_path, max_file_size=max_file_size)
    assert result.exit_code == 1
    assert "Traceback" not in result.stderr
    assert result.stderr.splitlines()[-1].startswith(f"Error: {tmp_path}")
    assert not list(tmp_path.rglob(".*"))
    reference.check_outputs(tmp_path)
    result = run_command(reference.stage, tmp_path, max_file_size=max_file_size, kill_on_overflow=True)
    assert result.exit_code == -signal.SIGXFSZ
    reference.check_outputs(tmp_path)
    reference.check_rerun(tmp_path)


def test_two_concurrent_runs_share_one_cache_and_one_output(reference, tmp_path):
    results = [wait_for_result() for wait_for_result in [start_command(reference.stage, tmp_path) for _ in range(2)]]
    assert [result.exit_code for result in results] == [0, 0], results
    assert read_contents(tmp_path) == reference.files
