"""The steps of a pipeline file, with validated keys, resolved paths and dependencies."""

import hashlib
import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import click

from coref.training.config import Table
from xlembed.common.config import make_unknown_name_error
from xlembed.common.errors import UserError
from xlembed.common.files import check_not_input
lazy from coref.models import serialization

from ..console import OUTPUT_PATH
from .arguments import Argument, build_command_line, get_parameters, parse_values
from .file import PipelineFile, resolve_relative_path
from .stages import STAGES, Stage, StepOptions

_PATH_PREFIXES = ("@", "{data}", "{output}", "./", "../", "/", "~/")
_MODEL_KEYS = ("init", "model", "teacher")
"""Keys whose string value is a model directory unless it names a shipped model."""


@dataclass(eq=False)
class Step:
    """One command to run."""

    stage: Stage
    name: str
    tag: str = ""
    """In a grid, a hash of the step's definition, which distinguishes its files from those of other variants."""
    values: dict[str, Any] = field(default_factory=dict)
    config: dict[str, Any] | None = None
    """The training settings, if `config` is an inline table."""
    output: Path = Path()
    """The main output, which `@NAME` refers to."""
    dependencies: list[Step] = field(default_factory=list)
    inputs: list[Path] = field(default_factory=list)
    outputs_by_key: dict[str, Path] = field(default_factory=dict)
    """Every path that it writes, `output` included."""

    @property
    def id(self) -> str:
        return f"{self.stage.name}.{self.name}{self.tag}"

    @property
    def options(self) -> StepOptions:
        """The keyword arguments that the command's callback receives."""
        command = self.stage.command
        context = command.make_context(command.name, [], resilient_parsing=True)
        options = dict(context.params)
        for key, parameter in get_parameters(command).items():
            if key in self.values:
                options[str(parameter.name)] = _convert_value(parameter, self.values[key])
        return options if self.config is None else options | {"config": self.config}

    @property
    def outputs(self) -> list[Path]:
        return list(self.outputs_by_key.values())

    def get_output(self, key: str) -> Path:
        """Return the path that `@NAME.KEY` refers to. Raises `UserError` if `key` sets no output of this step."""
        if key not in self.outputs_by_key:
            raise make_unknown_name_error(f"output of step {self.name}", key, self.outputs_by_key)
        return self.outputs_by_key[key]

    def build_arguments(self) -> list[Argument]:
        """Return the arguments after the command's name, without `--output` and an inline `config`."""
        return build_command_line(self.stage.command, self.values)


def _convert_value(parameter: click.Parameter, value: Any) -> Any:
    if isinstance(value, bool):
        return value
    if isinstance(parameter.type, click.Tuple):
        return tuple(map(tuple, value))
    items = [item if isinstance(item, Path) else parameter.type.convert(item, None, None) for (item,) in value]
    return tuple(items) if parameter.multiple or parameter.nargs == -1 else items[0]


class StepError(UserError):
    """An error whose message already names the step. Its `__cause__` is the original error."""


@contextmanager
def add_step_context(step: Step, file: PipelineFile) -> Iterator[None]:
    """Prefix the message of a `UserError` raised in the block with the path of `file` and the name of `step`."""
    try:
        yield
    except StepError:
        raise
    except UserError as error:
        raise StepError(f"[{step.stage.name}.{step.name}] {error}", file.path) from error


class Planner:
    """Builds the steps that `tables` define. Planners with the same `shared_steps` reuse identically defined steps."""

    def __init__(self, file: PipelineFile, tables: Table, shared_steps: dict[str, Step] | None = None) -> None:
        self.file, self.shared_steps = file, shared_steps
        self.definitions = {name: (STAGES[stage], table) for stage in tables for name, table in tables[stage].items()}
        self._steps: dict[str, Step] = {}
        self._stack: list[str] = []

    def get_step(self, name: str) -> Step:
        """Return the step `name`, building it and its dependencies once. Raises `UserError` if one is invalid."""
        if name not in self.definitions:
            raise make_unknown_name_error("step", name, self.definitions, None if self._stack else self.file.path)
        if name in self._stack:
            cycle = " -> ".join([*self._stack[self._stack.index(name) :], name])
            raise UserError(f"circular dependency {cycle}; remove one @ reference")
        if name not in self._steps:
            stage, table = self.definitions[name]
            step = Step(stage, name)
            self._stack.append(name)
            with add_step_context(step, self.file):
                self._populate_step(step, dict(table))
            self._stack.pop()
            self._steps[name] = step if self.shared_steps is None else self.shared_steps.setdefault(step.id, step)
        return self._steps[name]

    def _populate_step(self, step: Step, table: dict[str, Any]) -> None:
        if self.shared_steps is not None:
            definition = json.dumps([self._replace_references(table), step.stage.name], sort_keys=True, default=str)
            step.tag = f"-{hashlib.sha256(definition.encode()).hexdigest()[:8]}"
        resolve = partial(self._resolve_argument, step)
        output = table.pop("output", None)
        if step.stage.trains_model and isinstance(table.get("config"), dict):
            step.config = dict(table.pop("config"))
            if isinstance(step.config.get("encoder"), str):
                step.config["encoder"] = str(resolve("encoder", click.STRING, step.config["encoder"]))
        step.values = parse_values(step.stage.command, table, resolve)
        if output is None:
            output = f"{{output}}/{step.name}{step.stage.get_suffix(step.options)}"
        elif not isinstance(output, str):
            raise UserError(f"output must be a path, not {output!r}")
        step.output = Path(resolve("output", OUTPUT_PATH, output))

    def _replace_references(self, value: Any) -> Any:
        """Return `value` with each `@NAME` replaced by the id of that step."""
        if isinstance(value, Mapping):
            return {key: self._replace_references(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self._replace_references, value))
        if isinstance(value, str) and value.startswith("@"):
            name, separator, output_key = value[1:].partition(".")
            return self.get_step(name).id + separator + output_key
        return value

    def _resolve_argument(self, step: Step, key: str, value_type: click.ParamType[Any], value: str) -> Argument:
        """Return the argument for `value`, and register a path as an input or an output of `step`."""
        if value_type is OUTPUT_PATH:
            path = self._expand_path(value)
            step.outputs_by_key[key] = path.with_stem(path.stem + step.tag)
            return step.outputs_by_key[key]
        if not isinstance(value_type, click.Path) and not _is_path(key, value):
            return value
        if value.startswith("@"):
            name, _, output_key = value[1:].partition(".")
            step.dependencies.append(self.get_step(name))
            step.inputs.append(step.dependencies[-1].get_output(output_key or "output"))
        else:
            step.inputs.append(self._resolve_input(key, value_type, value))
        return step.inputs[-1]

    def _resolve_input(self, key: str, value_type: click.ParamType[Any], value: str) -> Path:
        path = self._expand_path(value)
        if not path.exists():
            hint = "check the path"
            if value.startswith("{data}"):
                hint += ", or set XLCOREF_DATA to the data directory"
            elif Path(value).stem in self.definitions:
                hint = f"for a step's output, write @{Path(value).stem}"
            raise UserError(f"{key}: {path} does not exist; {hint}")
        if isinstance(value_type, click.Path) and not value_type.dir_okay and path.is_dir():
            raise UserError(f"{key}: {path} is a directory; pass a file")
        return path

    def _expand_path(self, value: str) -> Path:
        for prefix, directory in (("{data}", self.file.data_directory), ("{output}", self.file.output_directory)):
            if value.startswith(prefix):
                return resolve_relative_path(self.file.path, f"{directory}{value.removeprefix(prefix)}")
        return resolve_relative_path(self.file.path, value)


def _is_path(key: str, value: str) -> bool:
    """Return whether `value`, for a `key` that also accepts names, is a path."""
    if value.startswith(_PATH_PREFIXES) or value.endswith(".toml"):
        return True
    return key in _MODEL_KEYS and value not in serialization.SHIPPED_MODELS


def plan_steps(file: PipelineFile, names: Sequence[str] = ()) -> list[Step]:
    """Return the steps `names` of `file` (by default all) with their dependencies, in execution order.

    Raises `UserError` if the file has no steps, or if one is unknown or invalid.
    """
    planner = Planner(file, file.steps)
    if not planner.definitions:
        raise UserError("the pipeline has no steps; add a table such as [train.NAME]", file.path)
    return sort_steps(map(planner.get_step, names or planner.definitions))


def sort_steps(targets: Iterable[Step]) -> list[Step]:
    """Return `targets` and their transitive dependencies in topological order, with ties in stage order."""
    visited: dict[Step, None] = {}

    def visit_step(step: Step) -> None:
        if step not in visited:
            for dependency in step.dependencies:
                visit_step(dependency)
            visited[step] = None

    for step in targets:
        visit_step(step)
    steps_by_stage = sorted(visited, key=lambda step: list(STAGES).index(step.stage.name))
    visited.clear()
    for step in steps_by_stage:
        visit_step(step)
    return list(visited)


def get_external_inputs(steps: Iterable[Step]) -> set[Path]:
    """Return the inputs of `steps` that are not `@NAME` references."""
    return {*(set(step.inputs) - {*dependency.outputs for dependency in step.dependencies}) for step in steps}


def validate_outputs(steps: Collection[Step], file: PipelineFile) -> None:
    """Raise `UserError` if an output of `steps` would replace another output, an input or the pipeline `file`."""
    protected_paths = {file.path, *get_external_inputs(steps)}
    owners: dict[Path, Step] = {}
    for step in steps:
        with add_step_context(step, file):
            for path in step.outputs:
                check_not_input(path, protected_paths)
                for other_path, owner in owners.items():
                    if path.is_relative_to(other_path) or other_path.is_relative_to(path):
                        raise UserError(f"{path} overlaps an output of step {owner.name}; choose another path")
                owners[path] = step
