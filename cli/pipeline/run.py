"""The Python API of `xlcoref run`."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from xlembed.common.errors import UserError, require_extra
from xlembed.common.files import PathName, check_not_input

from .file import Grid, PipelineFile
from .grid import expand_grid
from .runner import Runner, StepResult
from .steps import plan_steps, sort_steps
lazy from .comparison import GridRow, compute_rows
lazy from .figure import render_plot
lazy from .tables import TABLE_FORMATTERS


@dataclass(frozen=True)
class Report:
    """The result of each step and, for a grid, the rows of its table and the files that hold it."""

    outcomes: list[StepResult]
    rows: list[GridRow] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)


def run(
    pipeline: PathName,
    steps: Sequence[str] = (),
    *,
    output: PathName | None = None,
    variants: Sequence[str] = (),
    seeds: Sequence[int] = (),
    dry_run: bool = False,
    force: bool = False,
) -> Report:
    """Run the out-of-date steps of the file `pipeline`, and return their results.

    Args:
        pipeline: The path of the pipeline file.
        steps: The names of the steps to run, with their dependencies; by default all. In a grid, score steps.
        output: Overrides the file's output directory.
        variants: Overrides the grid's variants.
        seeds: Overrides the grid's seeds.
        dry_run: Only validate the file and its inputs, and report which steps would run.
        force: Replace outputs that were edited or that the pipeline did not write.

    Raises:
        UserError: The file or an input is invalid, an output cannot be replaced, or a step failed.
    """
    file = PipelineFile.read(pipeline, output)
    if file.grid:
        grid = replace(
            file.grid,
            scores=tuple(steps or file.grid.scores),
            variants=tuple(variants or file.grid.variants),
            seeds=tuple(seeds or file.grid.seeds),
        )
        return _run_grid(file, grid, dry_run, force)
    if variants or seeds:
        raise UserError("--variant and --seed require a grid; add a [grid] table", file.path)
    runner = Runner(file, plan_steps(file, steps), force)
    return Report(runner.check_steps() if dry_run else runner.run_steps())


def _run_grid(file: PipelineFile, grid: Grid, dry_run: bool, force: bool) -> Report:
    cells = expand_grid(file, grid)
    steps = sort_steps(*cell.steps for cell in cells)
    require_extra("matplotlib", "plot")
    paths = {suffix: file.output_directory / f"{file.path.stem}.{suffix}" for suffix in (*TABLE_FORMATTERS, "png")}
    for path in paths.values():
        check_not_input(path, (*step.inputs for step in steps))
    runner = Runner(file, steps, force)
    runner.store.check_replaceable(paths.values())
    if dry_run:
        return Report(runner.check_steps())
    results = runner.run_steps()
    rows = compute_rows(cells)
    contents = {paths[suffix]: format_table(rows).encode() for suffix, format_table in TABLE_FORMATTERS.items()}
    runner.store.write_outputs(f"grid.{file.path.stem}", contents | {paths["png"]: render_plot(rows)})
    return Report(results, rows, list(paths.values()))
