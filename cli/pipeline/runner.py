"""Execution of the steps that are out of date, each in a subprocess."""

import hashlib
import json
import logging
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

import tomli_w
from filelock import FileLock

from xlembed.common.errors import UserError
from xlembed.common.files import compute_sha256, write_atomically

from .arguments import Argument
from .file import PipelineFile
from .records import RecordStore, serialize_json
from .steps import Step, add_step_context, validate_outputs

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class StepResult:
    """The status and the result of one step."""

    step: Step
    status: Literal["ran", "up to date", "to run"]
    """`to run` occurs only in a dry run."""
    seconds: float | None = None
    """The duration of its last execution."""
    result: dict[str, Any] | None = None
    """The object that its command prints with `--json`."""

    @property
    def summary(self) -> str:
        """The step's main metric as text; empty if it has none, as for an alignment that was not evaluated."""
        metrics = {name: value for name, value in (self.result or {}).items() if value is not None}
        try:
            return (self.step.stage.summary_template or "").format_map(metrics)
        except KeyError:
            return ""


class Runner:
    """Runs `steps` in order, and stores a record for each: a fingerprint of its inputs and hashes of its outputs."""

    def __init__(self, file: PipelineFile, steps: Sequence[Step], force: bool = False) -> None:
        self.file, self.steps = file, steps
        self.store = RecordStore(file.output_directory, force)
        self._hashes: dict[Path, str] = {}

    def check_steps(self) -> list[StepResult]:
        """Return each step's status without running it. Raises `UserError` for an invalid setting, input or output."""
        validate_outputs(self.steps, self.file)
        step_outputs = {*step.outputs for step in self.steps}
        results: dict[Step, StepResult] = {}
        for step in self.steps:
            inputs_ready = all(results[dependency].status == "up to date" for dependency in step.dependencies)
            results[step] = (self._get_cached_result(step) if inputs_ready else None) or StepResult(step, "to run")
            if results[step].status == "to run":
                with add_step_context(step, self.file):
                    self._check_outputs(step)
                    step.stage.validate(step.options, step_outputs)
        return list(results.values())

    def run_steps(self) -> list[StepResult]:
        """Run each out-of-date step and return all results. Raises `UserError` if validation or a step fails."""
        self.check_steps()
        self.store.directory.mkdir(parents=True, exist_ok=True)
        results = []
        for number, step in enumerate(self.steps, 1):
            with FileLock(self.store.get_path(step.id, "lock")):  # a concurrent run may be executing the same step
                if not (result := self._get_cached_result(step)):
                    log.info("step %d of %d: %s", number, len(self.steps), step.id)
                    result = self._execute_step(step)
            results.append(result)
        return results

    def _get_cached_result(self, step: Step) -> StepResult | None:
        record = self.store.read_record(step.id)
        if "seconds" not in record or record.get("fingerprint") != self._compute_fingerprint(step):
            return None
        if not all(map(Path.exists, step.outputs)) or record.get("written") != self._hash_outputs(step):
            return None
        return StepResult(step, "up to date", record["seconds"], record["result"])

    def _check_outputs(self, step: Step) -> None:
        # With `scheduler`, the command fills its output directory in place, and keeps its own records to resume.
        if not ("scheduler" in step.values and _is_unfinished(self.store.read_record(step.id))):
            self.store.check_replaceable(step.outputs)

    def _execute_step(self, step: Step) -> StepResult:
        self._check_outputs(step)
        start_time, fingerprint = time.monotonic(), self._compute_fingerprint(step)
        previous = self.store.read_record(step.id)
        resume = _is_unfinished(previous) and previous.get("fingerprint") == fingerprint
        self.store.write_record(step.id, {"fingerprint": fingerprint, "written": previous.get("written", [])})
        stdout = self._run_process(step, self._build_arguments(step, resume))
        result = json.loads(stdout) if step.stage.summary_template else None
        if step.stage.name == "score":
            self.store.write_output(step.id, step.output, serialize_json(result))
        seconds = round(time.monotonic() - start_time, 1)
        record = {"fingerprint": fingerprint, "written": self._hash_outputs(step), "seconds": seconds, "result": result}
        self.store.commit_record(step.id, record)
        return StepResult(step, "ran", seconds, result)

    def _run_process(self, step: Step, arguments: Sequence[Argument]) -> bytes:
        """Run the command of `step` with `arguments`, and return its stdout."""
        job = json.dumps({"id": step.id, "outputs": step.outputs, **asdict(self.store)}, default=str)
        command = [sys.executable, "-P", "-m", f"{__package__}.step_process", job, step.stage.name, *arguments]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            assert process.stdout
            stdout = process.stdout.read()
            process.wait()  # before stdin closes, which would interrupt the process
        if status := process.returncode:
            reason = f"was terminated by signal {-status}" if status < 0 else "failed"
            raise UserError(f"step {step.id} {reason}; rerun the same command to resume", self.file.path)
        return stdout

    def _build_arguments(self, step: Step, resume: bool) -> list[Argument]:
        arguments = step.build_arguments()
        if step.config is not None:
            with write_atomically(config_path := self.store.get_path(step.id, "toml")) as temporary_path:
                temporary_path.write_text(tomli_w.dumps(step.config), encoding="utf-8")
            arguments += ["--config", config_path]
        if step.stage.name != "score":
            arguments += ["--output", step.output]
        if step.stage.summary_template:
            arguments.append("--json")
        if resume and step.stage.trains_model:
            arguments.append("--resume")
        return arguments

    def _compute_fingerprint(self, step: Step) -> str:
        """Hash paths by base name and content only, so that moving a directory invalidates no step."""
        arguments = [
            value.name if isinstance(value, Path) else value for value in (*step.build_arguments(), step.output)
        ]
        parts = [version("xlcoref"), arguments, step.config, list(map(self._hash_path, step.inputs))]
        return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()

    def _hash_path(self, path: Path) -> str:
        if path not in self._hashes:
            self._hashes[path] = compute_sha256(path)
        return self._hashes[path]

    def _hash_outputs(self, step: Step) -> list[str]:
        """Return fresh hashes of the outputs of `step`, and cache them for the steps that depend on it."""
        self._hashes |= {path: compute_sha256(path) for path in step.outputs}
        return [self._hashes[path] for path in step.outputs]


def _is_unfinished(record: dict[str, Any]) -> bool:
    """Return whether `record` belongs to a step that started and did not finish."""
    return bool(record) and "seconds" not in record
